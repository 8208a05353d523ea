#include "format/snmp/usm/clocks.h"

#include "base/files.h"
#include "base/hash.h"

#include <pthread.h>

enum { MOST_CLOCKS = 1 << 17 };

/* A device whose clock went back for good, as after a reset, is believed after this long. */
static const weir_time PATIENCE = 3600 * WEIR_SECOND;

/* The file is this line, then the clocks, little-endian. */
#define FILE_HEAD TEXT("weir snmp clocks 1\n")

struct clock {
    uint64_t engine; /* a hash of its id */
    weir_time seen;
    struct engine_time time;
};

struct clocks {
    pthread_mutex_t lock; /* guards the rest */
    GHashTable *by_engine;
    bool has_changed;
};

struct clocks *clocks_new(void) {
    struct clocks *clocks = g_new0(struct clocks, 1);
    pthread_mutex_init(&clocks->lock, NULL);
    clocks->by_engine = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return clocks;
}

void clocks_free(struct clocks *clocks) {
    g_hash_table_unref(clocks->by_engine);
    g_free(clocks);
}

struct engine_time engine_time_after(struct engine_time time, weir_time elapsed) {
    int64_t seconds = time.seconds + MAX(elapsed, 0) / WEIR_SECOND;
    return (struct engine_time){time.boots, MIN(seconds, MAX(time.seconds, INT32_MAX))};
}

static bool is_before(struct engine_time a, struct engine_time b) {
    return a.boots != b.boots ? a.boots < b.boots : a.seconds < b.seconds;
}

static void add_clock(struct clocks *clocks, const struct clock *clock) {
    if (g_hash_table_size(clocks->by_engine) < MOST_CLOCKS)
        g_hash_table_add(clocks->by_engine, g_memdup2(clock, sizeof *clock));
}

bool clocks_observe(struct clocks *clocks, const struct usm_header *trap, weir_time wall) {
    struct clock observed = {hash_text(trap->engine_id, 0), wall, trap->time};
    bool is_timely = true;
    pthread_mutex_lock(&clocks->lock);
    struct clock *known = g_hash_table_lookup(clocks->by_engine, &observed);
    if (!known)
        add_clock(clocks, &observed);
    else if (!is_before(trap->time, known->time) || wall - known->seen > PATIENCE)
        *known = observed;
    else
        is_timely = !is_before(engine_time_after(trap->time, USM_TIME_WINDOW * WEIR_SECOND),
                               engine_time_after(known->time, wall - known->seen));
    clocks->has_changed = true;
    pthread_mutex_unlock(&clocks->lock);
    return is_timely;
}

struct engine_time clocks_restamp(struct clocks *clocks, const struct usm_header *trap,
                                  weir_time arrival_wall, weir_time wall) {
    /* Some agents keep no clock. Giving them one would put their next trap out of the window. */
    if (!trap->time.boots && !trap->time.seconds)
        return trap->time;
    struct engine_time own = engine_time_after(trap->time, wall - arrival_wall);
    uint64_t engine = hash_text(trap->engine_id, 0);
    pthread_mutex_lock(&clocks->lock);
    const struct clock *known = g_hash_table_lookup(clocks->by_engine, &engine);
    struct engine_time latest = known ? engine_time_after(known->time, wall - known->seen) : own;
    pthread_mutex_unlock(&clocks->lock);
    return latest;
}

/* Either way between memory and the file. */
static struct clock little_endian(struct clock clock) {
    return (struct clock){GUINT64_TO_LE(clock.engine),
                          GINT64_TO_LE(clock.seen),
                          {GUINT32_TO_LE(clock.time.boots), GUINT32_TO_LE(clock.time.seconds)}};
}

void clocks_load(struct clocks *clocks, const char *path) {
    g_autofree char *contents = NULL;
    size_t size;
    if (!g_file_get_contents(path, &contents, &size, NULL) ||
        !text_starts((struct text){contents, size}, FILE_HEAD))
        return;
    struct clock clock;
    for (size_t at = FILE_HEAD.size; at + sizeof clock <= size; at += sizeof clock) {
        memcpy(&clock, contents + at, sizeof clock);
        clock = little_endian(clock);
        if (clock.seen > 0)
            add_clock(clocks, &clock);
    }
}

static void write_clock(void *clock, void *value, void *out) {
    (void)value;
    struct clock stored = little_endian(*(struct clock *)clock);
    buffer_add(out, &stored, sizeof stored);
}

bool clocks_save(struct clocks *clocks, const char *path, GError **error) {
    struct buffer contents = {0};
    buffer_add_text(&contents, FILE_HEAD);
    pthread_mutex_lock(&clocks->lock);
    bool has_changed = clocks->has_changed;
    clocks->has_changed = false;
    if (has_changed)
        g_hash_table_foreach(clocks->by_engine, write_clock, &contents);
    pthread_mutex_unlock(&clocks->lock);
    bool saved = !has_changed || replace_private_file(path, buffer_text(&contents), error);
    buffer_free(&contents);
    if (!saved) {
        pthread_mutex_lock(&clocks->lock);
        clocks->has_changed = true;
        pthread_mutex_unlock(&clocks->lock);
    }
    return saved;
}
