/* libweir through its public header. The storm policy has its own suite, in tests/scenarios. */
#include "testing.h"

#include <weir.h>

static struct weir *with_quota(struct weir_limit quota, size_t max_sources) {
    struct weir_policy policy = weir_default_policy();
    policy.quota = quota;
    policy.adaptive.enabled = false;
    return weir_new(&(struct weir_settings){.policies = &policy,
                                            .policy_count = 1,
                                            .max_sources = max_sources,
                                            .max_idle = 10 * WEIR_SECOND,
                                            .secret = 7});
}

static struct weir_verdict judge(struct weir *engine, const char *source, struct weir_event event) {
    struct weir_verdict verdict;
    event.source = source;
    event.source_size = strlen(source);
    weir_decide(engine, &event, 1, &verdict, NULL);
    return verdict;
}

static size_t admitted_of(struct weir *engine, size_t count, struct weir_event event) {
    size_t admitted = 0;
    for (size_t i = 0; i < count; i++)
        admitted += weir_reason_disposition(judge(engine, "a", event).reason) == WEIR_ADMITTED;
    return admitted;
}

TEST(a_quota_that_is_removed_leaves_no_debt) {
    struct weir_policy policy = weir_default_policy();
    policy.quota = (struct weir_limit){.rate = 100, .burst = 10000};
    struct weir_settings settings = {
        .policies = &policy, .policy_count = 1, .max_sources = 10, .max_idle = 300 * WEIR_SECOND};
    struct weir *engine = weir_new(&settings);
    struct weir_event event = {.kind = 1, .kind_name = "kind"};
    for (; event.time < 120 * WEIR_SECOND; event.time += WEIR_SECOND / 10)
        assert_int_equal(admitted_of(engine, 15, event), 15);
    policy.quota = (struct weir_limit){0};
    assert_true(weir_reconfigure(engine, &settings));
    for (; event.time < 180 * WEIR_SECOND; event.time += WEIR_SECOND / 10)
        assert_int_equal(admitted_of(engine, 30, event), 30);
    weir_free(engine);
}

TEST(ten_of_a_hundred_pass_and_time_never_runs_back) {
    struct weir *engine = with_quota((struct weir_limit){.rate = 10, .burst = 10}, 10);
    assert_int_equal(admitted_of(engine, 100, (struct weir_event){.time = 5 * WEIR_SECOND}), 10);
    assert_int_equal(admitted_of(engine, 100, (struct weir_event){.time = 0}), 0);
    assert_int_equal(admitted_of(engine, 100, (struct weir_event){.time = 53 * WEIR_SECOND / 10}),
                     3);
    assert_int_equal(admitted_of(engine, 100, (struct weir_event){.time = 99 * WEIR_SECOND}), 10);
    weir_free(engine);
}

TEST(fractional_rate_does_not_drift) {
    struct weir *engine = with_quota((struct weir_limit){.rate = 0.3, .burst = 2}, 10);
    size_t admitted = 0;
    for (weir_time now = 0; now <= 10000 * WEIR_SECOND; now += WEIR_SECOND / 20)
        admitted += admitted_of(engine, 1, (struct weir_event){.time = now});
    assert_int_equal(admitted, 3002);
    weir_free(engine);
}

TEST(event_larger_than_a_byte_burst_passes_and_leaves_a_debt) {
    struct weir *engine = with_quota((struct weir_limit){100, 100, true}, 10);
    assert_int_equal(admitted_of(engine, 5, (struct weir_event){.size = 1000}), 1);
    assert_int_equal(
        admitted_of(engine, 5, (struct weir_event){.time = 9 * WEIR_SECOND, .size = 1}), 0);
    assert_int_equal(
        admitted_of(engine, 5, (struct weir_event){.time = 10 * WEIR_SECOND, .size = 30}), 3);
    weir_free(engine);
}

TEST(eviction_never_refills_a_quota) {
    struct weir *engine = with_quota((struct weir_limit){.rate = 0.01, .burst = 5}, 10);
    admitted_of(engine, 5, (struct weir_event){0});
    weir_tick(engine, 100 * WEIR_SECOND, NULL, NULL);
    assert_int_equal(admitted_of(engine, 5, (struct weir_event){0}), 1);
    weir_tick(engine, 700 * WEIR_SECOND, NULL, NULL);
    assert_int_equal(weir_totals(engine).sources, 0);
    weir_free(engine);
}

TEST(table_agrees_with_a_set_under_churn) {
    enum { NAMES = 600 };
    struct weir *engine = with_quota((struct weir_limit){0}, NAMES);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    bool present[NAMES] = {false};
    size_t count = 0;
    for (size_t step = 0; step < 200000; step++) {
        int number = g_rand_int_range(random, 0, NAMES);
        char name[WEIR_NAME_MAX];
        g_snprintf(name, sizeof name, "%0*d", 1 + number % 240, number);
        bool adds = g_rand_int_range(random, 0, 4) > 0;
        if (adds)
            judge(engine, name, (struct weir_event){0});
        else
            assert_int_equal(weir_forget(engine, name), present[number]);
        count += (size_t)adds - present[number];
        present[number] = adds;
        assert_int_equal(weir_totals(engine).sources, count);
    }
    weir_free(engine);
}

TEST(alarm_keeps_to_the_slowest_lane_it_has_used) {
    struct weir *engine = with_quota((struct weir_limit){0}, 10);
    const struct {
        uint64_t alarm;
        enum weir_severity severity;
        enum weir_lane lane;
    } steps[] = {
        {1, WEIR_MAJOR, WEIR_LANE_PRIORITY},    {1, WEIR_CLEARED, WEIR_LANE_PRIORITY},
        {2, WEIR_MINOR, WEIR_LANE_ORDINARY},    {2, WEIR_CLEARED, WEIR_LANE_ORDINARY},
        {2, WEIR_CRITICAL, WEIR_LANE_ORDINARY}, {3, WEIR_CRITICAL, WEIR_LANE_PRIORITY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        struct weir_event event = {.alarm = steps[i].alarm, .severity = steps[i].severity};
        assert_int_equal(judge(engine, "a", event).lane, steps[i].lane);
    }
    weir_free(engine);
}

TEST(flood_of_criticals_leaves_the_first_lane_to_others) {
    struct weir_policy policy = weir_default_policy();
    policy.adaptive.newcomer_rate = 0;
    struct weir *engine = weir_new(
        &(struct weir_settings){.policies = &policy, .policy_count = 1, .max_sources = 10});
    struct weir_event critical = {.severity = WEIR_CRITICAL};
    assert_int_equal(admitted_of(engine, 5000, critical), 5000);
    assert_int_equal(judge(engine, "a", critical).lane, WEIR_LANE_PRIORITY_FLOOD);
    assert_int_equal(judge(engine, "b", critical).lane, WEIR_LANE_PRIORITY);
    weir_free(engine);
}

TEST(no_clear_is_lost_when_the_alarm_table_overflows) {
    enum { ALARMS = 700000 };
    struct weir *engine = with_quota((struct weir_limit){.rate = 1e-9, .burst = 1}, 10);
    for (uint64_t i = 1; i <= ALARMS; i++)
        judge(engine, "a", (struct weir_event){.alarm = i, .severity = WEIR_MAJOR});
    assert_true(weir_totals(engine).open_alarms < ALARMS);
    for (uint64_t i = 1; i <= ALARMS; i++)
        assert_int_equal(
            judge(engine, "a", (struct weir_event){.alarm = i, .severity = WEIR_CLEARED}).reason,
            WEIR_ALARM_CLEAR);
    weir_free(engine);
}

/* Sends evenly until `end`, and checks the rate that is shown from `settled` on. */
static void send_steadily(struct weir *engine, double rate, double *now, double settled,
                          double end) {
    while ((*now += 1 / rate) < end) {
        judge(engine, "a", (struct weir_event){.time = (weir_time)(*now * WEIR_SECOND)});
        struct weir_source source;
        assert_true(weir_find_source(engine, "a", &source));
        if (*now >= settled)
            assert_in_range(100 * source.rate / rate, 95, 105);
    }
}

TEST(shown_rate_is_the_true_one_before_a_storm_and_after_accepting) {
    struct weir_policy policy = weir_default_policy();
    struct weir *engine = weir_new(&(struct weir_settings){
        .policies = &policy, .policy_count = 1, .max_sources = 10, .max_idle = 900 * WEIR_SECOND});
    double now = 0;
    send_steadily(engine, 1, &now, 100, 100);
    send_steadily(engine, 105, &now, 103, 110);
    assert_int_equal(weir_totals(engine).storms, 0);
    struct weir_source source = {0};
    assert_true(weir_accept(engine, "a") && weir_find_source(engine, "a", &source));
    assert_in_range(source.baseline, 100, 110);
    send_steadily(engine, 105, &now, 110, 120);
    send_steadily(engine, 40, &now, 200, 210);
    assert_true(weir_accept(engine, "a"));
    send_steadily(engine, 40, &now, 210, 220);
    weir_free(engine);
}

static struct weir *without_cold_start(weir_time window) {
    struct weir_policy policy = weir_default_policy();
    policy.adaptive.newcomer_rate = 0;
    policy.adaptive.window = window;
    return weir_new(&(struct weir_settings){
        .policies = &policy, .policy_count = 1, .max_sources = 10, .max_idle = 900 * WEIR_SECOND});
}

/* A source sends 30,000 events a second for so many hundredths of one, and is watched for longer.
 */
static void watch_a_flood(weir_time window, int length) {
    struct weir *engine = without_cold_start(window);
    struct weir_storm storm = {0};
    struct weir_source source = {0};
    for (int step = 0; step < length + 300; step++) {
        weir_time now = step * (WEIR_SECOND / 100);
        admitted_of(engine, step < length ? 300 : 0, (struct weir_event){.time = now});
        if (step % 100 == 40)
            weir_tick(engine, now, NULL, NULL);
        double peak = storm.peak_rate;
        if (!weir_find_storm(engine, "a", &storm) || !weir_find_source(engine, "a", &source))
            continue;
        assert_true(storm.peak_rate >= peak && storm.peak_rate >= storm.rate);
        assert_true(source.rate == storm.rate);
        if (step > 25 && step < length)
            assert_in_range(storm.rate, 28000, 31000);
        if (step > length + 225)
            assert_true(storm.rate == 0);
    }
    assert_in_range(storm.peak_rate, MIN(300 * length, 28000), 31000);
    weir_free(engine);
}

TEST(shown_rates_follow_a_flood_whatever_the_window_and_its_peak_never_falls) {
    const int lengths[] = {10, 50, 100, 350};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        watch_a_flood(WEIR_SECOND, lengths[i]);
        watch_a_flood(60 * WEIR_SECOND, lengths[i]);
    }
}

TEST(a_calm_source_that_has_fallen_silent_shows_no_rate) {
    struct weir *engine = without_cold_start(WEIR_SECOND);
    struct weir_source source = {0};
    admitted_of(engine, 1500, (struct weir_event){0});
    assert_true(weir_find_source(engine, "a", &source) && source.rate == 1500);
    weir_tick(engine, 3 * WEIR_SECOND, NULL, NULL);
    assert_true(weir_find_source(engine, "a", &source) && source.rate == 0);
    weir_free(engine);
}

static struct weir *with_daily_budget(double volume) {
    struct weir_policy policy = weir_default_policy();
    return weir_new(&(struct weir_settings){
        .policies = &policy, .policy_count = 1, .max_sources = 100, .daily_budget = {volume}});
}

TEST(a_daily_budget_is_divided_among_streams_as_a_rate_is) {
    struct weir *engine = with_daily_budget(1000);
    assert_true(weir_take_over(engine, 0, 0.25));
    weir_set_wall_clock(engine, 0, 0);
    assert_int_equal(admitted_of(engine, 125, (struct weir_event){0}), 125);
    assert_true(
        weir_take_over(engine, 0, 0.5)); /* of which half is left, as it was of the quarter */
    assert_int_equal(admitted_of(engine, 1000, (struct weir_event){0}), 250);
    weir_tick(engine, 86400 * WEIR_SECOND, NULL, NULL);
    assert_int_equal(admitted_of(engine, 1000, (struct weir_event){.severity = WEIR_MINOR}), 500);
    weir_free(engine);
}

static size_t read_one_line(const struct weir_event *event, struct weir_field *fields,
                            struct weir_field_words *words, void *context) {
    (void)event, (void)context;
    if (words)
        *words = (struct weir_field_words){0};
    *fields = (struct weir_field){.key = 1, .value = 1};
    return 1;
}

/* Of one error that comes 1,000 times a second for 20 seconds. */
static size_t admitted_of_crash_loop(struct weir_baseline baseline, bool accepts) {
    struct weir_policy policy = weir_default_policy();
    struct weir *engine = weir_new(&(struct weir_settings){
        .policies = &policy, .policy_count = 1, .max_sources = 10, .read_fields = read_one_line});
    weir_begin_restore(engine, 0, true);
    weir_restore_baseline(engine, &baseline);
    size_t admitted = 0;
    for (weir_time now = 0; now < 20 * WEIR_SECOND; now += WEIR_SECOND / 1000) {
        admitted += admitted_of(
            engine, 1, (struct weir_event){.time = now, .size = 9000, .severity = WEIR_MINOR});
        if (accepts && now == 10 * WEIR_SECOND)
            assert_true(weir_accept(engine, "a"));
    }
    weir_free(engine);
    return admitted;
}

TEST(an_accepted_or_earlier_baseline_covers_a_repeated_error_and_its_size) {
    struct weir_baseline earlier = {
        .name = "a", .known = true, .rate = 1000, .reputation = 1, .learned_seconds = 60};
    struct weir_baseline learning = {.name = "a", .reputation = 1, .is_unreviewed = true};
    assert_int_equal(admitted_of_crash_loop(earlier, false), 20000);
    assert_in_range(admitted_of_crash_loop(learning, false), 2000, 5000);
    assert_in_range(admitted_of_crash_loop(learning, true), 12000, 15000);
}

/* 100 sources send one a second for 90 seconds, and then also ten errors each, for a minute. The
 * records are a day old, and are read a hundred times faster than they were written. */
TEST(a_fleet_is_judged_by_record_time) {
    struct weir *engine = with_daily_budget(0);
    const weir_time day = 86400 * WEIR_SECOND;
    const weir_time step = WEIR_SECOND / 1100;
    assert_true(weir_take_over(engine, day, 1));
    size_t held[2] = {0};
    for (weir_time n = 0; n * step < 150 * WEIR_SECOND; n++) {
        bool is_error = n % 11;
        if (n % 110000 == 0)
            weir_tick(engine, day + n * step / 100, NULL, NULL);
        if (is_error && n * step < 90 * WEIR_SECOND)
            continue;
        char name[] = {(char)(1 + n / 11 % 100), '\0'};
        struct weir_event event = {day + n * step / 100, name, .source_size = 1, .kind = is_error,
                                   .severity = is_error};
        weir_enter_record(engine, &event,
                          &(struct weir_record){n * step, n * step, n * step, 0, true});
        held[is_error] += judge(engine, name, event).reason == WEIR_FLEET_FLOOD;
        weir_leave_record(engine);
    }
    assert_int_equal(held[false], 0);
    assert_in_range(held[true], 40000, 50000);
    weir_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_of_a_hundred_pass_and_time_never_runs_back),
        cmocka_unit_test(shown_rate_is_the_true_one_before_a_storm_and_after_accepting),
        cmocka_unit_test(shown_rates_follow_a_flood_whatever_the_window_and_its_peak_never_falls),
        cmocka_unit_test(a_calm_source_that_has_fallen_silent_shows_no_rate),
        cmocka_unit_test(a_daily_budget_is_divided_among_streams_as_a_rate_is),
        cmocka_unit_test(an_accepted_or_earlier_baseline_covers_a_repeated_error_and_its_size),
        cmocka_unit_test(a_fleet_is_judged_by_record_time),
        cmocka_unit_test(fractional_rate_does_not_drift),
        cmocka_unit_test(event_larger_than_a_byte_burst_passes_and_leaves_a_debt),
        cmocka_unit_test(eviction_never_refills_a_quota),
        cmocka_unit_test(a_quota_that_is_removed_leaves_no_debt),
        cmocka_unit_test(table_agrees_with_a_set_under_churn),
        cmocka_unit_test(alarm_keeps_to_the_slowest_lane_it_has_used),
        cmocka_unit_test(flood_of_criticals_leaves_the_first_lane_to_others),
        cmocka_unit_test(no_clear_is_lost_when_the_alarm_table_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
