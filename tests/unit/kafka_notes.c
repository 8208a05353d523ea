/* The notes that go from a partition's owner to the next. Any program may have written one. */
#include "testing.h"

#include "transport/kafka/handover.h"

static struct weir *new_engine(void) {
    struct weir_policy policy = weir_default_policy();
    struct weir *engine = weir_new(&(struct weir_settings){
        .policies = &policy, .policy_count = 1, .max_sources = 100, .secret = 7});
    assert_true(weir_take_over(engine, 0, 1));
    return engine;
}

static void flood(struct weir *engine, const char *name, uint32_t stream) {
    for (weir_time time = 0; time < 5000; time++) {
        struct weir_event event = {.source = name, .source_size = strlen(name)};
        weir_enter_record(engine, &event, &(struct weir_record){time, time, time, stream, false});
        weir_decide(engine, &event, 1, &(struct weir_verdict){0}, NULL);
        weir_leave_record(engine);
    }
}

TEST(storms_that_go_on_are_passed_on_with_their_own_partition) {
    struct weir *engine = new_engine();
    g_autoptr(GPtrArray) partitions =
        g_ptr_array_new_with_free_func((GDestroyNotify)partition_free);
    struct partition *both[] = {partition_new(NULL, "logs", 0, 1),
                                partition_new(NULL, "logs", 1, 2)};
    g_ptr_array_add(partitions, both[0]);
    g_ptr_array_add(partitions, both[1]);
    handover_read_note(engine, both[0], TEXT("weir 1\n12.50 10.0.0.5/db 1\n- new\n3.00 calm"));
    struct weir_source source;
    assert_true(weir_find_source(engine, "10.0.0.5/db 1", &source));
    assert_true(source.known && source.baseline == 12.5);
    assert_true(weir_find_source(engine, "new", &source) && !source.known);

    flood(engine, "10.0.0.5/db 1", 1);
    flood(engine, "new", 2);
    handover_write_notes(engine, partitions);
    assert_string_equal(both[0]->note->str, "weir 1\n12.50 10.0.0.5/db 1");
    assert_string_equal(both[1]->note->str, "weir 1\n- new");
    weir_free(engine);
}

TEST(other_programs_metadata_and_later_versions_are_ignored) {
    struct weir *engine = new_engine();
    struct partition *partition = partition_new(NULL, "logs", 0, 1);
    handover_read_note(engine, partition, (struct text){0});
    handover_read_note(engine, partition, TEXT("AQAAAY\n1 a\n*"));
    handover_read_note(engine, partition, TEXT("weir 10\n1 a\n*"));
    assert_false(weir_totals(engine).sources || partition->is_crowded || partition->note->len);
    partition_free(partition);
    weir_free(engine);
}

TEST(damaged_notes_do_no_harm) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *long_name = g_strnfill(WEIR_NAME_MAX, 'x');
    g_autofree char *note = g_strconcat("weir 1\n1.5 a\n- b\n*\n99999999999 ", long_name, NULL);
    struct weir *engine = new_engine();
    for (size_t i = 0; i < 5000; i++) {
        int size = g_rand_int_range(random, 1, (int)strlen(note) + 1);
        g_autofree char *copy = g_memdup2(note, size);
        for (size_t j = 0; j < 3; j++)
            copy[g_rand_int_range(random, 0, MIN(size, 35))] =
                "\n -.*9\0\xff"[g_rand_int_range(random, 0, 8)];
        struct partition *partition = partition_new(NULL, "logs", 0, 1);
        handover_read_note(engine, partition, (struct text){copy, size});
        partition_free(partition);
    }
    struct weir_source source;
    size_t count = 0;
    size_t cursor = 0;
    do {
        size_t found = weir_scan_sources(engine, &cursor, &source, 1);
        assert_true(!found || (source.baseline >= 0 && source.baseline <= 1e9));
        count += found;
    } while (cursor);
    assert_true(count > 3);
    weir_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(storms_that_go_on_are_passed_on_with_their_own_partition),
        cmocka_unit_test(other_programs_metadata_and_later_versions_are_ignored),
        cmocka_unit_test(damaged_notes_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
