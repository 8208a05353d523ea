/* Times libweir alone, on calm sources in random order, and weighs them.
 *
 *   decisions SOURCES
 *
 * Prints decisions per CPU-second, and bytes for each source beside its name. */
#include "base/clock.h"

#include <err.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { BATCH = 256, NAME_SIZE = 20, DECISIONS = 30000000, EVENTS_PER_SECOND = 10 };

static double resident_bytes(void) {
    g_autofree char *statm = NULL;
    if (!g_file_get_contents("/proc/self/statm", &statm, NULL, NULL))
        err(1, "statm");
    return g_ascii_strtod(strchr(statm, ' '), NULL) * (double)sysconf(_SC_PAGESIZE);
}

/* Names are spelled out as they are needed, as they would arrive in a receive buffer. */
static void spell(char name[NAME_SIZE], uint32_t source) {
    memcpy(name, "10.200.30.4/host-", NAME_SIZE - 3);
    memcpy(name + NAME_SIZE - sizeof source, &source, sizeof source);
}

static void decide(struct weir *engine, size_t sources, size_t first, size_t count, bool in_order) {
    char names[BATCH][NAME_SIZE];
    struct weir_event events[BATCH];
    struct weir_verdict verdicts[BATCH];
    uint64_t random = 1;
    for (size_t done = first; done < first + count; done += BATCH) {
        weir_time now =
            (weir_time)((double)done * WEIR_SECOND / EVENTS_PER_SECOND / (double)sources);
        for (size_t i = 0; i < BATCH; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            spell(names[i], in_order ? (done + i) % sources : (random >> 32) * sources >> 32);
            events[i] = (struct weir_event){.time = now,
                                            .source = names[i],
                                            .source_size = NAME_SIZE,
                                            .kind = random >> 29 & 7};
        }
        weir_decide(engine, events, BATCH, verdicts, NULL);
        if (verdicts[0].reason != WEIR_ALLOWED)
            errx(1, "a calm source was limited");
    }
}

int main(int argc, char **argv) {
    size_t sources = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (!sources)
        errx(2, "usage: decisions SOURCES");
    struct weir_policy policy = weir_default_policy();
    double before = resident_bytes();
    struct weir *engine = weir_new(&(struct weir_settings){
        .policies = &policy, .policy_count = 1, .max_sources = MAX(sources, 1000000), .secret = 1});
    decide(engine, sources, 0, sources, true);
    weir_time start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    decide(engine, sources, sources, DECISIONS, false);
    double elapsed = in_seconds(clock_read(CLOCK_PROCESS_CPUTIME_ID) - start);
    printf("%.0f %.1f\n", DECISIONS / elapsed,
           (resident_bytes() - before) / (double)sources - NAME_SIZE);
    weir_free(engine);
    return 0;
}
