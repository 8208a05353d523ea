#include "gate/series.h"

#include "testing.h"

static void follow(struct series *series, double seconds, uint64_t admitted, uint64_t rejected) {
    struct tally tally = {.events = {[WEIR_ALLOWED] = admitted, [WEIR_BUCKET_EMPTY] = rejected}};
    series_follow(series, (weir_time)(seconds * WEIR_SECOND), &tally);
}

static void assert_series(const struct series *series, double seconds, const char *expected) {
    g_autoptr(json_t) json = series_json(series, (struct moment){0, 0}, seconds);
    struct buffer text = {0};
    json_write(&text, json);
    assert_text(text_after(buffer_text(&text), strlen("{\"start\":\"1970-01-01T")), expected);
    buffer_free(&text);
}

TEST(late_tick_is_spread_and_a_part_of_a_step_is_a_rate) {
    struct series *series = series_new(0, WEIR_SECOND, 4, SERIES_FORGETS);
    assert_series(series, 9, "00:00:00.000Z\",\"step\":1.0,\"offered\":[],\"forwarded\":[]}");
    follow(series, 2.5, 10, 15);
    assert_series(series, 2,
                  "00:00:01.000Z\",\"step\":1.0,\"offered\":[10.0,10.0],\"forwarded\":[4.0,4.0]}");
    series_free(series);
}

TEST(full_series_forgets_the_oldest) {
    struct series *series = series_new(0, WEIR_SECOND, 2, SERIES_FORGETS);
    for (uint64_t second = 1; second <= 5; second++)
        follow(series, (double)second, second * second, 0);
    assert_series(series, 9,
                  "00:00:03.000Z\",\"step\":1.0,\"offered\":[7.0,9.0],\"forwarded\":[7.0,9.0]}");
    follow(series, 3605, 25, 3600);
    assert_series(series, 9,
                  "01:00:03.000Z\",\"step\":1.0,\"offered\":[1.0,1.0],\"forwarded\":[0.0,0.0]}");
    series_free(series);
}

TEST(full_series_coarsens_and_loses_no_event) {
    struct series *series = series_new(0, WEIR_SECOND, 2, SERIES_COARSENS);
    follow(series, 1, 8, 8);
    follow(series, 7, 8, 8);
    follow(series, 8, 12, 8);
    assert_series(series, 9,
                  "00:00:00.000Z\",\"step\":4.0,\"offered\":[4.0,1.0],\"forwarded\":[2.0,1.0]}");
    series_free(series);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_tick_is_spread_and_a_part_of_a_step_is_a_rate),
        cmocka_unit_test(full_series_forgets_the_oldest),
        cmocka_unit_test(full_series_coarsens_and_loses_no_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
