/* Gates with and without leases get the same lines, and must come to the same. */
#include "gate/gate.h"
#include "gate/mutes.h"
#include "gate/stencil.h"
#include "relay/settings.h"

#include "testing.h"

#include <unistd.h>

enum { READERS = 3, MOST_LINES = 400, LINE_ROOM = 256 + TEXT_PADDING };

struct side {
    struct gate *gate;
    struct gate_reader *readers[READERS];
    uint64_t admitted;
    uint64_t rejected;
    uint64_t admitted_of[WEIR_SEVERITIES];
    uint64_t rare; /* lines that were admitted, and whose room ends with a 1 */
    uint64_t muted;
    uint64_t kinds[MOST_LINES]; /* of the last batch */
    bool are_muted[MOST_LINES];
};

struct scene {
    struct settings *settings;
    struct side plain;
    struct side leasing;
    struct moment now;
    size_t batches;
    GRand *random;
};

typedef void line_writer(struct scene *scene, char *line);

static void note(struct event *events, size_t count, void *context) {
    struct side *side = context;
    batch_find_kinds(events, count);
    for (size_t i = 0; i < count; i++) {
        bool is_admitted = event_is_admitted(&events[i]);
        ++*(is_admitted ? &side->admitted : &side->rejected);
        side->admitted_of[events[i].severity] += is_admitted;
        side->rare += is_admitted && events[i].payload.data[LINE_ROOM - 1];
        side->muted += side->are_muted[i] =
            events[i].reason == WEIR_MUTED || events[i].shadow_reason == WEIR_MUTED;
        side->kinds[i] = events[i].kind + g_str_hash(events[i].kind_name.data);
    }
}

static void begin(struct scene *scene, const char *yaml) {
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, yaml, -1, NULL));
    *scene = (struct scene){settings_load(path, NULL, TO_TRY, NULL),
                            .now = {WEIR_SECOND, WEIR_SECOND}, .random = g_rand_new_with_seed(1)};
    unlink(path);
    assert_non_null(scene->settings);
    for (struct side *side = &scene->plain; side <= &scene->leasing; side++) {
        side->gate = gate_new(&scene->settings->pipelines->gate, 1, NULL);
        for (size_t i = 0; i < READERS; i++)
            side->readers[i] = gate_reader_new(side->gate, note, side);
    }
    for (size_t i = 0; i < READERS; i++)
        gate_reader_use_leases(scene->leasing.readers[i]);
}

static void end(struct scene *scene) {
    for (struct side *side = &scene->plain; side <= &scene->leasing; side++) {
        for (size_t i = 0; i < READERS; i++)
            gate_reader_free(side->readers[i]);
        gate_free(side->gate);
    }
    g_rand_free(scene->random);
    settings_free(scene->settings);
}

static void ignore(const struct announcement *announcement, void *context) {
    (void)announcement, (void)context;
}

/* A batch each 4 ms, for each reader in turn. */
static void play(struct scene *scene, int milliseconds, size_t count, line_writer *write) {
    static char lines[MOST_LINES][LINE_ROOM];
    struct message messages[MOST_LINES];
    struct sender sender = sender_named("test");
    for (; milliseconds > 0; milliseconds -= 4, scene->batches++) {
        scene->now.wall = scene->now.monotonic += WEIR_SECOND / 250;
        for (size_t i = 0; i < count; i++) {
            lines[i][LINE_ROOM - 1] = 0;
            write(scene, lines[i]);
            messages[i] = (struct message){text_of(lines[i]), &sender, .flags = MESSAGE_ONE_LINE};
        }
        for (struct side *side = &scene->plain; side <= &scene->leasing; side++) {
            gate_read(side->readers[scene->batches % READERS], messages, count, scene->now);
            gate_flush(side->readers[scene->batches % READERS]);
            if (scene->now.monotonic % WEIR_SECOND == 0)
                gate_tick(side->gate, scene->now, false, &(struct gate_voice){.announce = ignore});
        }
        assert_memory_equal(scene->plain.kinds, scene->leasing.kinds, count * sizeof(uint64_t));
        assert_memory_equal(scene->plain.are_muted, scene->leasing.are_muted, count);
    }
}

static int any(struct scene *scene, int end) {
    return g_rand_int_range(scene->random, 0, end);
}

static void served(struct scene *scene, char *line) {
    sprintf(line, "<30>May  6 07:08:09 web app[%d]: served order %d", any(scene, 999),
            any(scene, 99999));
}

static struct weir_source source_of(struct weir *engine, struct gate *gate) {
    struct weir_source source;
    assert_true(weir_find_source(engine, "web", &source));
    gate_unlock(gate);
    return source;
}

static struct weir_source settled_source(const struct side *side) {
    struct weir_source source = source_of(gate_lock_settled(side->gate), side->gate);
    assert_int_equal(source.counts.admitted, side->admitted);
    assert_int_equal(source.counts.rejected, side->rejected);
    return source;
}

static void assert_near(double actual, double expected, double leeway) {
    assert_float_equal(actual, expected, leeway);
}

TEST(a_calm_source_is_counted_late_but_whole_and_learned_the_same) {
    struct scene scene;
    begin(&scene, "pipelines: {logs: {}}");
    play(&scene, 20500, 20, served);
    struct gate *gate = scene.leasing.gate;
    uint64_t untold = scene.leasing.admitted - source_of(gate_lock(gate), gate).counts.admitted;
    assert_in_range(untold, 1, 20 * 50 / 4);
    assert_int_equal(scene.leasing.rejected, 0);
    assert_true(gate_count_leased(gate) > scene.leasing.admitted / 2);
    double baseline = settled_source(&scene.plain).baseline;
    assert_near(baseline, 5000, 250);
    assert_near(settled_source(&scene.leasing).baseline, baseline, baseline / 50);
    end(&scene);
}

TEST(a_tick_counts_what_an_idle_reader_has_admitted) {
    struct scene scene;
    begin(&scene, "pipelines: {logs: {}}");
    play(&scene, 540, 20, served);
    play(&scene, 500, 0, served);
    struct gate *gate = scene.leasing.gate;
    assert_int_equal(source_of(gate_lock(gate), gate).counts.admitted, scene.leasing.admitted);
    end(&scene);
}

TEST(a_storm_opens_no_wider) {
    struct scene scene;
    begin(&scene, "pipelines: {logs: {}}");
    play(&scene, 70500, 1, served);
    play(&scene, 1000, 400, served);
    assert_true(scene.plain.rejected > 90000);
    assert_near((double)scene.leasing.admitted, (double)scene.plain.admitted, 60);
    assert_true(settled_source(&scene.leasing).storming);
    end(&scene);
}

TEST(what_idle_readers_have_not_used_is_the_sources_to_spend) {
    for (size_t last = 100; last <= 400; last += 300) {
        struct scene scene;
        begin(&scene, "pipelines: {logs: {}}");
        play(&scene, 70100, 0, served);
        for (size_t second = 0; second < 70; second++) {
            play(&scene, 4, 1, served);
            play(&scene, 996, 0, served);
        }
        play(&scene, 4 * READERS, 130, served);
        for (size_t i = 0; i < 4; i++) {
            play(&scene, 4, i ? 400 : 300, served);
            play(&scene, 4 * (READERS - 1), 0, served);
        }
        play(&scene, 4, last, served);
        assert_int_equal(scene.plain.rejected > 0, last == 400);
        assert_near((double)scene.leasing.admitted, (double)scene.plain.admitted,
                    last == 400 ? 2 : 0);
        assert_int_equal(settled_source(&scene.leasing).storming, last == 400);
        end(&scene);
    }
}

static void of_any_worth(struct scene *scene, char *line) {
    static const int priorities[] = {31, 31, 30, 30, 30, 30, 28, 26};
    sprintf(line, "<%d>May  6 07:08:09 web app: order %d", priorities[any(scene, 8)],
            any(scene, 1 << 30));
}

TEST(a_quota_admits_as_many_and_of_the_same_worth) {
    static const char *const quotas[] = {"rate: 100, burst: 100", "rate: 3000, burst: 50",
                                         "rate: 1000, burst: 1"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(quotas); i++) {
        g_autofree char *yaml =
            g_strdup_printf("pipelines: {logs: {adaptive: false, quota: {%s}}}", quotas[i / 2]);
        struct scene scene;
        begin(&scene, yaml);
        play(&scene, 1500, 200, i % 2 ? served : of_any_worth);
        assert_true(scene.plain.rejected > 50000);
        assert_memory_equal(scene.leasing.admitted_of, scene.plain.admitted_of,
                            sizeof scene.plain.admitted_of);
        settled_source(&scene.leasing);
        assert_int_equal(gate_count_leased(scene.leasing.gate) > 10000, i < 4);
        end(&scene);
    }
}

/* Two floods. The rare lines differ from one of them in a single word, or in the severity. */
static void scanned(struct scene *scene, char *line) {
    int rarity = any(scene, 12000);
    int id = any(scene, 1 << 30);
    if (rarity > 8000)
        sprintf(line, "<30>1 2026-05-06T07:08:09Z web db %d - - slow query %x took %d ms",
                any(scene, 999), id, any(scene, 999));
    else
        sprintf(line, "<%d>May  6 07:08:09 web nginx[%d]: 192.0.2.%d \"GET /%x\" %d %s",
                rarity == 0 ? 28 : 30, any(scene, 999), rarity == 1 ? 10 + any(scene, 200) : 9, id,
                rarity == 2 ? 200 : 404, rarity == 3 ? "corrupt" : "3ms");
    line[LINE_ROOM - 1] = (char)(rarity < 4);
}

static struct weir_storm storm_of(const struct side *side) {
    struct weir_storm storm;
    assert_true(weir_find_storm(gate_lock(side->gate), "web", &storm));
    gate_unlock(side->gate);
    return storm;
}

TEST(a_flood_is_shed_and_counted_the_same_and_what_differs_passes) {
    struct scene scene;
    begin(&scene, "pipelines: {logs: {}}");
    play(&scene, 70000, 1, served);
    play(&scene, 3000, 400, scanned);
    assert_true(scene.plain.rare > 60);
    assert_near((double)scene.leasing.rare, (double)scene.plain.rare, 2);
    assert_near((double)scene.leasing.admitted, (double)scene.plain.admitted, 100);
    settled_source(&scene.leasing);
    assert_true(gate_count_leased(scene.leasing.gate) > scene.leasing.rejected / 2);
    struct weir_storm plain = storm_of(&scene.plain);
    struct weir_storm leasing = storm_of(&scene.leasing);
    assert_int_equal(leasing.total.rejected, scene.leasing.rejected);
    assert_near((double)leasing.rejected_bytes, (double)plain.rejected_bytes, 10000);
    assert_near(leasing.rate, plain.rate, plain.rate / 100);
    assert_string_equal(leasing.signature, plain.signature);
    assert_string_equal(leasing.kinds[1].name, plain.kinds[1].name);
    assert_near((double)leasing.kinds[1].count, (double)plain.kinds[1].count, 100);
    end(&scene);
}

static void of_all_sorts(struct scene *scene, char *line) {
    static const char *const hosts[] = {"web", "web", "web", "lab"};
    static const char *const texts[] = {"served order", "served order", "served order",
                                        "cache miss",   "slow query",   "cache miss in slow query"};
    sprintf(line, "<%d>May  6 07:08:09 %s app[%d]: %s %d",
            any(scene, 200) ? 28 + any(scene, 4) : 26, hosts[any(scene, 4)], any(scene, 999),
            texts[any(scene, 6)], any(scene, 99999));
}

static const struct mute_terms MUTES[] = {
    {.source = "lab", .until = INT64_MAX},
    {.text = "cache miss", .holds_priority = true, .until = INT64_MAX},
    {.kind = "*slow*", .rate = 100, .from = 4 * WEIR_SECOND, .until = 5 * WEIR_SECOND}};

/* They begin while leases are held. */
static void play_with_mutes(struct scene *scene) {
    play(scene, 2020, 20, of_all_sorts);
    for (struct side *side = &scene->plain; side <= &scene->leasing; side++)
        for (size_t i = 0; i < G_N_ELEMENTS(MUTES); i++)
            mutes_add(gate_mutes(side->gate), mute_new(&MUTES[i], NULL));
    uint64_t leased = gate_count_leased(scene->leasing.gate);
    play(scene, 3000, 20, of_all_sorts);
    assert_true(gate_count_leased(scene->leasing.gate) > leased + 3000);
    assert_true(scene->plain.muted > 7000);
    for (size_t i = 0; i < G_N_ELEMENTS(MUTES); i++) {
        struct mute_progress plain = mutes_at(gate_mutes(scene->plain.gate), i)->progress;
        struct mute_progress leasing = mutes_at(gate_mutes(scene->leasing.gate), i)->progress;
        assert_true(plain.held > 500);
        assert_int_equal(leasing.held, plain.held);
        assert_int_equal(leasing.passed, plain.passed);
    }
}

TEST(mutes_hold_and_count_the_very_same_events) {
    struct scene scene;
    begin(&scene, "pipelines: {logs: {}}");
    play_with_mutes(&scene);
    assert_int_equal(scene.leasing.rejected, scene.plain.muted);
    assert_int_equal(scene.leasing.admitted_of[WEIR_CRITICAL],
                     scene.plain.admitted_of[WEIR_CRITICAL]);
    end(&scene);
}

TEST(in_shadow_mode_mutes_only_count) {
    struct scene scene;
    begin(&scene, "pipelines: {logs: {mode: shadow}}");
    play_with_mutes(&scene);
    assert_int_equal(scene.leasing.rejected, 0);
    end(&scene);
}

static bool fits(struct stencil *stencil, const char *line) {
    g_autofree char *copy = padded_copy(text_of(line));
    return stencil_fits(stencil, &(struct body){{copy, strlen(line)}, 0});
}

TEST(a_stencil_has_holes_only_for_numbers_and_ids_that_are_no_marks) {
    char line[100 + TEXT_PADDING] = "su[12]: eth0=up from 10.0.0.9 id 7a3 took 5";
    struct event event = {.payload = text_of(line)};
    struct weir_field marks[WEIR_FIELDS_MAX];
    assert_int_equal(fields_read(&event, marks, NULL), 8);
    g_autofree struct stencil *stencil = g_new(struct stencil, 1);
    assert_true(stencil_copy(stencil, &event));
    stencil_cut_holes(stencil, marks, 4);
    assert_true(fits(stencil, "su[12]: eth0=up from 10.0.0.9 id 7a3 took 5"));
    assert_true(fits(stencil, "su[9999]: eth0=up from 10.0.0.9 id f0 took 55s"));
    assert_true(fits(stencil, "su[1]: eth0=up from 10.0.0.9 id 7a3b took 1"));
    static const char *const others[] = {"su[a1]: eth0=up from 10.0.0.9 id 7a3 took 5",
                                         "su[12]: eth1=up from 10.0.0.9 id 7a3 took 5",
                                         "su[12]: eth0=up from 10.0.0.91 id 7a3 took 5",
                                         "su[12]: eth0=up from 10.0.0.9 id lost took 5",
                                         "su[12]: eth0=up from 10.0.0.9 ID 7a3 took 5",
                                         "su[12]: eth0=up from 10.0.0.9 id 7a3 took 5 s",
                                         "su[12]: eth0=up from 10.0.0.9 id 7a3 took ",
                                         "su[12]: eth0=up from 10.0.0.9 id 7a3",
                                         ""};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(fits(stencil, others[i]));
}

/* Each piece stays as it is, or is swapped for one of the others. */
static void vary(GRand *random, const char *const *pieces, size_t count, GString *line) {
    static const char *const others[] = {"", "1", "12", "123", "7a3", "abc", " ", "9.", "5s", "id"};
    g_string_truncate(line, 0);
    for (size_t i = 0; i < count; i++) {
        size_t other = g_rand_int_range(random, 0, 5 * G_N_ELEMENTS(others));
        g_string_append(line, other < G_N_ELEMENTS(others) ? others[other] : pieces[i]);
    }
}

TEST(what_fits_a_stencil_has_its_marks_whatever_was_tried_before) {
    static const char *const pieces[] = {"su[",
                                         "12",
                                         "]: eth",
                                         "0",
                                         "=up from 10.0.0.",
                                         "9",
                                         " id ",
                                         "7a3",
                                         " took a good deal longer than ",
                                         "5"};
    char model[100 + TEXT_PADDING] = "su[12]: eth0=up from 10.0.0.9 id 7a3 took a good deal "
                                     "longer than 5";
    struct event event = {.payload = text_of(model)};
    struct weir_field marks[WEIR_FIELDS_MAX], fields[WEIR_FIELDS_MAX];
    fields_read(&event, marks, NULL);
    struct stencil unused;
    struct stencil used;
    assert_true(stencil_copy(&unused, &event) && stencil_copy(&used, &event));
    stencil_cut_holes(&unused, marks, 4);
    stencil_cut_holes(&used, marks, 4);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) line = g_string_new("");
    size_t changed_and_fit = 0;
    for (size_t round = 0; round < 20000; round++) {
        vary(random, pieces, G_N_ELEMENTS(pieces), line);
        unused.in_use = 0;
        assert_int_equal(fits(&unused, line->str), fits(&used, line->str));
        if (!fits(&used, line->str))
            continue;
        g_autofree char *copy = padded_copy(text_of(line->str));
        fields_read(&(struct event){.payload = {copy, line->len}}, fields, NULL);
        for (size_t i = 0; i < 4; i++)
            assert_true(fields[i].key == marks[i].key && fields[i].value == marks[i].value);
        changed_and_fit += strcmp(line->str, model) != 0;
    }
    assert_true(changed_and_fit > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_calm_source_is_counted_late_but_whole_and_learned_the_same),
        cmocka_unit_test(a_tick_counts_what_an_idle_reader_has_admitted),
        cmocka_unit_test(a_storm_opens_no_wider),
        cmocka_unit_test(what_idle_readers_have_not_used_is_the_sources_to_spend),
        cmocka_unit_test(a_quota_admits_as_many_and_of_the_same_worth),
        cmocka_unit_test(a_flood_is_shed_and_counted_the_same_and_what_differs_passes),
        cmocka_unit_test(mutes_hold_and_count_the_very_same_events),
        cmocka_unit_test(in_shadow_mode_mutes_only_count),
        cmocka_unit_test(a_stencil_has_holes_only_for_numbers_and_ids_that_are_no_marks),
        cmocka_unit_test(what_fits_a_stencil_has_its_marks_whatever_was_tried_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
