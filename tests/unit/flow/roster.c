#include "format/flow/exporters/roster.h"

#include "../testing.h"

static void release(struct member *member, void *context) {
    (void)context;
    g_free(member);
}

static bool holds(struct roster *roster, uint32_t domain, int second) {
    return roster_find(roster, &(struct exporter_key){.domain = domain}, second * WEIR_SECOND);
}

static void add(struct roster *roster, uint32_t domain, int second) {
    struct member *member = g_new0(struct member, 1);
    member->key.domain = domain;
    roster_add(roster, member, second * WEIR_SECOND);
}

TEST(forged_senders_displace_only_each_other) {
    struct roster roster;
    roster_init(&roster, 4, release, NULL);
    add(&roster, 1, 0);
    assert_true(holds(&roster, 1, 20));
    for (uint32_t forged = 100; forged < 1100; forged++)
        add(&roster, forged, 30);
    assert_true(holds(&roster, 1, 31));
    assert_true(holds(&roster, 1099, 31));
    assert_false(holds(&roster, 1096, 31));
    roster_destroy(&roster);
}

TEST(an_exporter_that_has_gone_gives_up_its_place_first) {
    struct roster roster;
    roster_init(&roster, 2, release, NULL);
    add(&roster, 1, 0);
    assert_true(holds(&roster, 1, 20));
    add(&roster, 2, 4000);
    add(&roster, 3, 4000);
    assert_false(holds(&roster, 1, 4000));
    assert_true(holds(&roster, 2, 4000));
    roster_destroy(&roster);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forged_senders_displace_only_each_other),
        cmocka_unit_test(an_exporter_that_has_gone_gives_up_its_place_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
