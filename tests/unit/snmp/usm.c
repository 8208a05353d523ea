/* Keys against the RFC's examples, and the clocks of late traps. */
#include "../testing.h"

#include "format/snmp/usm/algorithms.h"
#include "format/snmp/usm/clocks.h"
#include "format/snmp/usm/local_engine.h"

#include <stdio.h>

#define ENGINE TEXT("\0\0\0\0\0\0\0\0\0\0\0\2")

static const weir_time NOON = 1790000000 * WEIR_SECOND;

static void assert_key(const EVP_MD *hash, struct usm_cipher cipher, const char *expected) {
    struct usm_key master = usm_master_key(hash, TEXT("maplesyrup"));
    struct usm_key key = usm_cipher_key(hash, &cipher, &master, ENGINE);
    g_autofree char *hex = engine_id_to_hex((struct text){(char *)key.bytes, cipher.key_size});
    assert_string_equal(hex, expected);
}

TEST(keys_are_those_of_rfc_3414_appendix_a3) {
    assert_key(EVP_md5(), (struct usm_cipher){.key_size = 16}, "526f5eed9fcce26f8964c2930787d82b");
    assert_key(EVP_sha1(), (struct usm_cipher){.key_size = 20},
               "6695febc9288e36282235fc7151f128497b38f3f");
}

/* The expected key is what pysnmp derives. */
TEST(a_short_key_is_extended_as_cisco_does) {
    assert_key(EVP_md5(), (struct usm_cipher){.key_size = 32, .extends_like_cisco = true},
               "526f5eed9fcce26f8964c2930787d82b79eff44a90650ee0a3a40abfac5acc12");
}

static struct usm_header trap_at(uint32_t boots, uint32_t seconds) {
    return (struct usm_header){.engine_id = ENGINE, .time = {boots, seconds}};
}

static bool observe(struct clocks *clocks, uint32_t boots, uint32_t seconds, int after_noon) {
    struct usm_header trap = trap_at(boots, seconds);
    return clocks_observe(clocks, &trap, NOON + after_noon * WEIR_SECOND);
}

TEST(a_late_trap_gets_the_time_that_has_passed) {
    struct clocks *clocks = clocks_new();
    struct usm_header trap = trap_at(3, 1000);
    assert_int_equal(clocks_restamp(clocks, &trap, NOON, NOON + 600 * WEIR_SECOND).seconds, 1600);
    observe(clocks, 4, 5, 500);
    struct engine_time time = clocks_restamp(clocks, &trap, NOON, NOON + 600 * WEIR_SECOND);
    assert_int_equal(time.boots, 4);
    assert_int_equal(time.seconds, 105);
    clocks_free(clocks);
}

TEST(only_a_trap_well_behind_its_clock_is_stale) {
    struct clocks *clocks = clocks_new();
    assert_true(observe(clocks, 3, 1000, 0));
    assert_true(observe(clocks, 3, 860, 10));
    assert_false(observe(clocks, 3, 859, 10));
    assert_false(observe(clocks, 2, 5000, 10));
    assert_true(observe(clocks, 1, 7, 3601));
    clocks_free(clocks);
}

TEST(a_save_that_failed_is_made_up_for) {
    g_autofree char *directory = g_dir_make_tmp("weir-clocks-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(directory, "clocks", NULL);
    struct clocks *clocks = clocks_new();
    observe(clocks, 3, 1000, 0);
    assert_false(clocks_save(clocks, directory, NULL));
    assert_true(clocks_save(clocks, path, NULL));
    clocks_free(clocks);

    clocks = clocks_new();
    clocks_load(clocks, path);
    assert_false(observe(clocks, 2, 5000, 10));
    clocks_free(clocks);
    assert_int_equal(remove(path) | remove(directory), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_those_of_rfc_3414_appendix_a3),
        cmocka_unit_test(a_short_key_is_extended_as_cisco_does),
        cmocka_unit_test(a_late_trap_gets_the_time_that_has_passed),
        cmocka_unit_test(only_a_trap_well_behind_its_clock_is_stale),
        cmocka_unit_test(a_save_that_failed_is_made_up_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
