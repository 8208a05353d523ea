/* Notices when many sources rise together, each under its own ceiling. Rates cannot tell that
 * from honest traffic, so it is announced and not held back. */
#include "engine/engine.h"

#include <string.h>

static const float SURGE_RATIO = 3;
static const float SURGE_MIN_RATE = 1000;
static const float SECONDS_TO_SURGE = 10;

static void follow_surge(struct weir *engine, struct window window, float ceiling) {
    struct source *sum = &engine->calm_sum;
    engine->surge_seconds = window.rate > ceiling ? engine->surge_seconds + window.seconds : 0;
    struct storm *surge = storm_of(&engine->storms, sum);
    if (!surge && engine->surge_seconds >= SECONDS_TO_SURGE) {
        surge = storm_start(&engine->storms, sum, WEIR_SCOPE_SURGE, engine->now);
        if (surge)
            strcpy(surge->report.source, "(all sources)");
    }
    if (!surge)
        return;
    surge->report.total.admitted += sum->window_count;
    if (storm_close_window(surge, engine->policies, window, ceiling, engine->now))
        storm_end(&engine->storms, sum);
}

void surge_watch(struct weir *engine) {
    struct source *sum = &engine->calm_sum;
    struct policy policy = *engine->policies;
    struct window window = {.seconds = seconds(engine->now - sum->last)};
    if (!engine->first_events || !policy.adaptive || window.seconds < policy.window / 2)
        return;
    window.rate = (float)sum->window_count / window.seconds;
    if (sum->learned >= LEARNING_SECONDS)
        follow_surge(engine, window, larger(SURGE_MIN_RATE, SURGE_RATIO * sum->baseline));

    /* The sum learns from every window, so that a lasting surge ends by becoming normal. */
    struct source learner = *sum;
    learner.storm = 0;
    policy.adaptive = false;
    baseline_learn(&learner, &policy, window);
    learner.storm = sum->storm;
    *sum = learner;
    sum->window_count = 0;
    sum->last = engine->now;
}
