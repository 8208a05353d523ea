#include "gate/last_states.h"

#include "engine/alarms.h"
#include "gate/mute_matcher.h"
#include "gate/muted_alarms.h"
#include "gate/state.h"

struct ending {
    struct gate *gate;
    struct mute_matcher *matcher;
    weir_time wall;
    bool all;
    void (*send)(struct event *event, void *context);
    void *context;
    size_t sent;
};

/* It passes as a new event would, behind the last words of its topic that still wait. */
static void send_state(struct gate *gate, struct event *event, const struct ending *ending) {
    struct weir_verdict verdict = {WEIR_ALLOWED, .lane = event->severity > WEIR_MINOR
                                                             ? WEIR_LANE_PRIORITY
                                                             : WEIR_LANE_ORDINARY};
    event->arrival.monotonic = clock_monotonic();
    if (gate_keeps_last_words(gate->settings))
        last_words_note(gate->last_words, event, &verdict, NO_NUMBER);
    struct weir_event question = question_of(event);
    event->lane = weir_forwarded(gate->engine, &question, verdict.lane);
    gate_note_alarm(gate, event, true, false);
    last_words_end_batch(gate->last_words);
    event->flags |= EVENT_ANNOUNCEMENT;
    ending->send(event, ending->context);
}

static bool send_if_due(struct event *event, void *context) {
    struct ending *ending = context;
    struct gate *gate = ending->gate;
    struct weir_event question = question_of(event);
    const struct alarm *alarm = alarms_find(gate->engine, &question, false);
    if (alarm && MAX(alarm->raised, alarm->cleared) > event->arrival.wall)
        return true;
    if (!ending->all && mute_matcher_covers(ending->matcher, event, ending->wall))
        return false;
    send_state(gate, event, ending);
    ending->sent++;
    return true;
}

size_t last_states_send(struct gate *gate, bool all,
                        void (*send)(struct event *event, void *context), void *context) {
    struct moment now = clock_now();
    struct ending ending = {gate, mute_matcher_new(gate->mutes), now.wall, all, send, context, 0};
    gate_lock(gate);
    gate_note_waiting(gate, now.monotonic);
    muted_alarms_offer(mutes_alarms(gate->mutes), send_if_due, &ending);
    gate_unlock(gate);
    mute_matcher_free(ending.matcher);
    return ending.sent;
}

weir_time last_states_oldest(struct gate *gate) {
    gate_lock(gate);
    weir_time oldest = muted_alarms_oldest(mutes_alarms(gate->mutes));
    gate_unlock(gate);
    return oldest;
}

void last_states_restore(struct gate *gate, const struct event *event) {
    struct event copy = *event;
    bool was_forwarded = event->flags & EVENT_MARK;
    gate_lock(gate);
    gate_note_alarm(gate, &copy, was_forwarded, false);
    if (was_forwarded)
        muted_alarms_forget(mutes_alarms(gate->mutes), event);
    else if (event->reason == WEIR_MUTED && muted_alarms_reserve(mutes_alarms(gate->mutes), event))
        muted_alarms_keep(mutes_alarms(gate->mutes), event);
    gate_unlock(gate);
}
