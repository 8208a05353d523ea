/* What happens between events: storms and folds end, and settings change. */
#include "gate/state.h"

#include "engine/shadow.h"
#include "gate/leases.h"
#include "gate/mutes.h"

struct tick {
    struct gate *gate;
    weir_time now;
    const struct gate_voice *voice;
};

static void on_notice(enum weir_phase phase, const struct weir_storm *storm, void *context) {
    const struct tick *tick = context;
    announcer_note_storm(tick->gate->announcer, phase, storm);
    if (tick->voice->observe)
        tick->voice->observe(phase, storm, tick->voice->context);
}

static void on_fold(const struct event *final, uint64_t count, void *announcer) {
    announcer_note_fold(announcer, final, count);
}

static void follow_folds(struct gate *gate, weir_time now, bool closes_all) {
    last_words_tick(gate->last_words, now, closes_all);
    fold_counts_report(gate->folds, now, closes_all ? 0 : gate->settings->engine.fold_window,
                       on_fold, gate->announcer);
    if (closes_all)
        announcer_hurry(gate->announcer);
}

static bool imagine_release(struct event *event, void *context) {
    const struct tick *tick = context;
    return gate_release_one(tick->gate, event, tick->now);
}

static void let_format_speak(struct gate *gate, struct moment now, bool last,
                             const struct gate_voice *voice) {
    const struct gate_settings *settings = gate->settings;
    struct weir_totals totals = weir_totals(gate_lock(gate));
    gate_unlock(gate);
    struct situation situation = {
        now, settings->name, last, settings->shadow, totals.learning, totals.pool_overrun};
    settings->format->speak(settings->format_settings, &situation, voice->announce, voice->context);
}

void gate_tick(struct gate *gate, struct moment now, bool last, const struct gate_voice *voice) {
    struct tick tick = {gate, now.monotonic, voice};
    if (gate->settings->format->tick)
        gate->settings->format->tick(gate->settings->format_settings, now, last);
    struct weir *engine = gate_lock(gate);
    weir_set_wall_clock(engine, now.monotonic, now.wall);
    leases_settle_all(gate);
    weir_tick(engine, now.monotonic, on_notice, &tick);
    announcer_note_day(gate->announcer, weir_totals(engine));
    holds_tick(gate->holds, now.monotonic);
    gate_note_waiting(gate, now.monotonic);
    if (!gate->queues.find_oldest)
        holds_imagine(gate->holds, imagine_release, &tick);
    if (last)
        weir_end_storms(engine, on_notice, &tick);
    follow_folds(gate, now.monotonic, last);
    gate_unlock(gate);
    announcer_speak(gate->announcer, now, voice);
    if (gate->settings->format->speak)
        let_format_speak(gate, now, last, voice);
}

bool gate_is_quiet(struct gate *gate) {
    struct weir_storm storm;
    bool quiet = !weir_list_storms(gate_lock(gate), &storm, 1) &&
                 fold_counts_are_empty(gate->folds) && last_words_are_empty(gate->last_words) &&
                 !announcer_has_untold_folds(gate->announcer) && !holds_count(gate->holds);
    gate_unlock(gate);
    return quiet;
}

static void change_mode(struct gate *gate, bool to_shadow) {
    if (!to_shadow)
        shadow_end(gate->engine);
    else if (!shadow_begin(gate->engine))
        g_error("out of memory");
    for (size_t i = 0; i < mutes_count(gate->mutes); i++) {
        struct mute_progress *progress = &mutes_at(gate->mutes, i)->progress;
        if (to_shadow)
            progress->enforced = progress->held;
        progress->passed += progress->held - progress->enforced;
        progress->held = progress->enforced;
    }
}

void gate_change(struct gate *gate, const struct gate_settings *settings) {
    struct weir *engine = gate_lock(gate);
    gate_note_waiting(gate, clock_monotonic());
    follow_folds(gate, clock_monotonic(), true);
    last_words_configure(gate->last_words, settings);
    if (!weir_reconfigure(engine, &settings->engine))
        g_error("out of memory");
    holds_configure(gate->holds, settings);
    if (settings->shadow != gate->settings->shadow)
        change_mode(gate, settings->shadow);
    if (settings->format == gate->settings->format && settings->format->inherit)
        settings->format->inherit(settings->format_settings, gate->settings->format_settings);
    gate->settings = settings;
    gate_unlock(gate);
    announcer_change(gate->announcer, settings);
}
