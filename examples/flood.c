/* Two sources send 10 events a second. After two minutes, one of them floods.
 * cc flood.c $(pkg-config --cflags --libs weir) */
#include <stdio.h>
#include <weir.h>

int main(void) {
    struct weir_policy policy = weir_default_policy();
    struct weir *engine = weir_new(&(struct weir_settings){.policies = &policy,
                                                           .policy_count = 1,
                                                           .max_sources = 1000,
                                                           .max_idle = 900 * WEIR_SECOND});
    if (!engine)
        return 1;
    const char *names[] = {"calm", "loud"};
    unsigned sent[2] = {0}, passed[2] = {0};
    for (weir_time ms = 0; ms < 180000; ms++) {
        weir_time now = ms * WEIR_SECOND / 1000;
        for (int i = 0; i < 2; i++) {
            if (ms % 100 && !(i == 1 && ms >= 120000))
                continue;
            struct weir_event event = {.time = now, .source = names[i], .source_size = 4};
            struct weir_verdict verdict;
            weir_decide(engine, &event, 1, &verdict, NULL);
            sent[i]++;
            passed[i] += weir_reason_disposition(verdict.reason) == WEIR_ADMITTED;
        }
        if (ms % 1000 == 0)
            weir_tick(engine, now, NULL, NULL);
    }
    printf("calm: %u of %u passed\nloud: %u of %u passed\n", passed[0], sent[0], passed[1],
           sent[1]);
    weir_free(engine);
}
