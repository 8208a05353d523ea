#include "gate/holds.h"

#include "base/hash.h"

enum queue { PACED, LIMITED, STORMED, QUEUES, NO_QUEUE = -1 };
enum { MOST_SOURCES = 100000, MOST_ALARMS = 1000000 };

struct held_alarm {
    uint64_t key;
    uint64_t waiting[QUEUES];
    uint64_t superseded[QUEUES]; /* the first so many of those */
};

struct held_source {
    uint64_t key;
    uint64_t waiting[QUEUES];
    uint64_t bytes[QUEUES];
    GHashTable *alarms; /* NULL until it has one */
    char name[];
};

struct holds {
    uint64_t secret;
    bool defers;
    bool has_room;
    bool paces;
    struct weir *pacer; /* an engine of its own, whose only limit is the pace as a quota */
    GHashTable *sources;
    uint64_t count;
    size_t alarm_count;
};

static enum queue queue_of(enum weir_reason reason) {
    return (int)reason - WEIR_PRIORITY_PACED;
}

static void free_source(void *data) {
    struct held_source *source = data;
    g_clear_pointer(&source->alarms, g_hash_table_unref);
    g_free(source);
}

struct holds *holds_new(uint64_t secret) {
    struct holds *holds = g_new0(struct holds, 1);
    holds->secret = secret;
    holds->has_room = true;
    holds->sources = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_source);
    return holds;
}

void holds_free(struct holds *holds) {
    g_hash_table_unref(holds->sources);
    weir_free(holds->pacer);
    g_free(holds);
}

void holds_configure(struct holds *holds, const struct gate_settings *settings) {
    struct weir_policy policy = weir_default_policy();
    policy.adaptive.enabled = false;
    policy.quota = settings->priority_pace;
    struct weir_settings pacing = {.policies = &policy,
                                   .policy_count = 1,
                                   .max_sources = MOST_SOURCES,
                                   .max_idle = WEIR_SECOND,
                                   .secret = holds->secret};
    holds->defers = settings->defers && !settings->shadow;
    holds->paces = policy.quota.rate > 0 && !settings->shadow;
    if (holds->paces && !(holds->pacer ? weir_reconfigure(holds->pacer, &pacing)
                                       : (holds->pacer = weir_new(&pacing)) != NULL))
        g_error("out of memory");
}

void holds_set_room(struct holds *holds, bool has_room) {
    holds->has_room = has_room;
}

uint64_t holds_count(const struct holds *holds) {
    return holds->count;
}

void holds_tick(struct holds *holds, weir_time now) {
    if (holds->pacer)
        weir_tick(holds->pacer, now, NULL, NULL);
}

bool holds_concern_any(const struct holds *holds) {
    return holds->defers || holds->paces || holds->count;
}

bool holds_concern(const struct holds *holds, const struct weir_event *question) {
    return holds->defers || question->severity > WEIR_MINOR || question->alarm;
}

/* ---- The books ---- */

static struct held_source *find_source(const struct holds *holds, struct text name) {
    if (!holds->count)
        return NULL;
    return g_hash_table_lookup(holds->sources, &(uint64_t){hash_text(name, holds->secret)});
}

static struct held_alarm *find_alarm(const struct held_source *source, uint64_t key) {
    return key && source && source->alarms ? g_hash_table_lookup(source->alarms, &key) : NULL;
}

static bool is_any(const uint64_t counts[QUEUES], enum queue before) {
    for (enum queue queue = PACED; queue < before; queue++)
        if (counts[queue])
            return true;
    return false;
}

static void enter(struct holds *holds, struct held_source *source, const struct event *event,
                  enum queue queue) {
    if (!source) {
        source = g_malloc0(sizeof *source + event->source.size + 1);
        source->key = hash_text(event->source, holds->secret);
        memcpy(source->name, event->source.data, event->source.size);
        g_hash_table_add(holds->sources, source);
    }
    holds->count++;
    source->waiting[queue]++;
    source->bytes[queue] += event->payload.size;
    if (!event->alarm)
        return;
    if (!source->alarms)
        source->alarms = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct held_alarm *alarm = find_alarm(source, event->alarm);
    if (!alarm) {
        alarm = g_memdup2(&(struct held_alarm){.key = event->alarm}, sizeof *alarm);
        g_hash_table_add(source->alarms, alarm);
        holds->alarm_count++;
    }
    alarm->waiting[queue]++;
}

static void leave(struct holds *holds, struct held_source *source, enum queue queue, uint64_t count,
                  uint64_t bytes) {
    count = MIN(count, source->waiting[queue]);
    holds->count -= count;
    source->waiting[queue] -= count;
    source->bytes[queue] -= MIN(bytes, source->bytes[queue]);
    if (is_any(source->waiting, QUEUES))
        return;
    holds->alarm_count -= source->alarms ? g_hash_table_size(source->alarms) : 0;
    g_hash_table_remove(holds->sources, source);
}

static void leave_alarm(struct holds *holds, const struct held_source *source,
                        struct held_alarm *alarm, enum queue queue) {
    alarm->waiting[queue] -= alarm->waiting[queue] > 0;
    alarm->superseded[queue] -= alarm->superseded[queue] > 0;
    if (!is_any(alarm->waiting, QUEUES))
        holds->alarm_count -= g_hash_table_remove(source->alarms, alarm);
}

/* The last queue in which the alarm has an event that is still to be sent. */
static enum queue last_queue(const struct held_alarm *alarm) {
    enum queue last = NO_QUEUE;
    for (enum queue queue = PACED; alarm && queue < QUEUES; queue++)
        last = alarm->waiting[queue] > alarm->superseded[queue] ? queue : last;
    return last;
}

/* Returns a bit for each queue that it touched. */
static uint8_t supersede(struct held_alarm *alarm) {
    uint8_t touched = 0;
    for (enum queue queue = LIMITED; alarm && queue < QUEUES; queue++) {
        touched |= (alarm->waiting[queue] > alarm->superseded[queue]) << queue;
        alarm->superseded[queue] = alarm->waiting[queue];
    }
    return touched;
}

void holds_restore(struct holds *holds, const struct event *event) {
    struct held_source *source = find_source(holds, event->source);
    struct held_alarm *alarm = find_alarm(source, event->alarm);
    enum queue queue = queue_of(event->reason);
    if (!(event->flags & EVENT_MARK))
        enter(holds, source, event, queue);
    else if (alarm)
        alarm->superseded[queue] = alarm->waiting[queue];
}

void holds_forget(struct holds *holds, struct text source, enum weir_reason reason,
                  uint64_t count) {
    struct held_source *found = find_source(holds, source);
    if (found)
        leave(holds, found, queue_of(reason), count, 0);
}

/* ---- Deciding ---- */

static bool has_room_for(const struct holds *holds, const struct held_source *source) {
    return holds->has_room && holds->alarm_count < MOST_ALARMS &&
           (source || g_hash_table_size(holds->sources) < MOST_SOURCES);
}

static bool is_within_pace(const struct holds *holds, const struct held_source *source,
                           const struct weir_event *question) {
    if (!holds->paces || !has_room_for(holds, source))
        return true;
    struct weir_event ordinary = {.time = question->time,
                                  .source = question->source,
                                  .source_size = question->source_size,
                                  .size = question->size};
    struct weir_verdict verdict;
    weir_decide(holds->pacer, &ordinary, 1, &verdict, NULL);
    return verdict.reason == WEIR_ALLOWED;
}

static enum queue queue_for(const struct holds *holds, const struct held_source *source,
                            struct plea plea, enum weir_reason reason, enum weir_limiter limiter) {
    enum queue followed = last_queue(find_alarm(source, plea.event->alarm));
    if (reason == WEIR_PRIORITY_BYPASS || reason == WEIR_ALARM_CLEAR) {
        bool is_behind = source && source->waiting[PACED];
        return is_behind || !is_within_pace(holds, source, plea.question) ? PACED : NO_QUEUE;
    }
    if (limiter == WEIR_NO_LIMITER) {
        const struct held_alarm *alarm = find_alarm(source, plea.event->alarm);
        return alarm && alarm->waiting[PACED] ? PACED : NO_QUEUE;
    }
    if (!holds->defers || !has_room_for(holds, source))
        return NO_QUEUE;
    return MAX(followed, limiter == WEIR_HARD_LIMITER ? LIMITED : STORMED);
}

struct weir_verdict holds_decide(struct holds *holds, struct weir *engine, struct plea plea) {
    struct held_source *source = find_source(holds, plea.event->source);
    struct held_alarm *alarm = find_alarm(source, plea.event->alarm);
    enum weir_turn turn = WEIR_FIRST_IN_LINE;
    if (holds->defers && last_queue(alarm) >= LIMITED)
        turn = WEIR_BEHIND_ITS_ALARM;
    else if (holds->defers && source && source->waiting[LIMITED])
        turn = WEIR_BEHIND_OTHERS;
    struct weir_verdict verdict;
    enum weir_limiter limiter =
        weir_decide_in_turn(engine, plea.question, turn, &verdict, plea.context);
    enum queue queue = queue_for(holds, source, plea, verdict.reason, limiter);
    if (queue < LIMITED)
        plea.event->superseded = supersede(alarm);
    if (queue != NO_QUEUE) {
        enter(holds, source, plea.event, queue);
        verdict.reason = WEIR_PRIORITY_PACED + queue;
    }
    return verdict;
}

static bool has_its_turn(const struct holds *holds, struct weir *engine,
                         const struct held_source *source, struct plea plea) {
    struct event *event = plea.event;
    enum queue queue = queue_of(event->reason);
    if (queue == PACED)
        return is_within_pace(holds, source, plea.question);
    if ((source && is_any(source->waiting, queue)) ||
        !weir_release(engine, plea.question,
                      queue == LIMITED ? WEIR_HARD_LIMITER : WEIR_LEARNED_LIMITER, plea.context))
        return false;
    event->lane = weir_forwarded(engine, plea.question, WEIR_LANE_ORDINARY);
    return true;
}

bool holds_release(struct holds *holds, struct weir *engine, struct plea plea) {
    struct event *event = plea.event;
    enum queue queue = queue_of(event->reason);
    struct held_source *source = find_source(holds, event->source);
    struct held_alarm *alarm = find_alarm(source, event->alarm);
    if (alarm && alarm->superseded[queue])
        event->reason = WEIR_SUPERSEDED;
    else if (has_its_turn(holds, engine, source, plea))
        event->reason = queue == PACED ? WEIR_PRIORITY_BYPASS : WEIR_ALLOWED;
    else
        return false;
    if (alarm)
        leave_alarm(holds, source, alarm, queue);
    if (source)
        leave(holds, source, queue, 1, event->payload.size);
    return true;
}

void holds_imagine(struct holds *holds, bool (*release)(struct event *event, void *context),
                   void *context) {
    const struct sender nobody = sender_named("");
    g_autoptr(GList) sources = g_hash_table_get_keys(holds->sources);
    for (const GList *each = sources; each; each = each->next) {
        /* The source goes with its last event. */
        const struct held_source before = *(struct held_source *)each->data;
        g_autofree char *name = g_strdup(((struct held_source *)each->data)->name);
        for (enum queue queue = PACED; queue < QUEUES; queue++) {
            for (uint64_t left = before.waiting[queue]; left; left--) {
                struct event event = {.payload.size = before.bytes[queue] / before.waiting[queue],
                                      .source = text_of(name),
                                      .host = TEXT(""),
                                      .sender = &nobody,
                                      .reason = WEIR_PRIORITY_PACED + queue};
                if (!release(&event, context))
                    break;
            }
        }
    }
}
