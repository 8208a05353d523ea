#include "testing.h"

#include "scan/scan.h"

/* With every set of kernels, and with the text at every place in a block. */
static void assert_skeleton(const char *message, const char *expected) {
    const struct scan *variants[SCAN_VARIANTS];
    for (size_t variant = scan_variants(variants); variant-- > 0;) {
        for (int shift = 1; shift < 140; shift++) {
            g_autofree char *number = g_strnfill(shift, '7');
            for (int i = 9; i < shift; i += 10)
                number[i] = ' ';
            g_autofree char *shifted = g_strconcat(number, " ", message, NULL);
            g_autofree char *copy = padded_copy(text_of(shifted));
            g_autofree struct skeleton *out = g_new(struct skeleton, 1);
            out->text = (struct text){copy, strlen(shifted)};
            variants[variant]->skeletons(out, 1);
            assert_text((struct text){out->words, out->size}, expected);
        }
    }
}

TEST(numbers_addresses_and_ids_are_left_out) {
    assert_skeleton("Connection to 10.0.0.1:443 failed after 30ms.", "Connection-to-failed-after-");
    assert_skeleton("peer fe80::ab:cd at aa:bb:cc:0d:ee:ff is gone", "peer-at-is-gone-");
    assert_skeleton("job deadbeef (550e8400-e29b-41d4-a716-446655440000) done", "job-done-");
    assert_skeleton("cannot open /var/log/app or C:\\logs\\app", "cannot-open-or-");
    assert_skeleton("mail to ann@example.net via mx.example.net bounced", "mail-to-via-bounced-");
    assert_skeleton("", "");
}

TEST(names_are_left_out) {
    assert_skeleton("Invalid user admin from 10.0.0.1", "Invalid-user-from-");
    assert_skeleton("Invalid user test1 from 10.0.0.1", "Invalid-user-from-");
    assert_skeleton("session opened for user root by sudo", "session-opened-for-user-by-");
    assert_skeleton("table 'orders' is locked", "table-is-locked-");
    assert_skeleton("username=ann acct=\"bob\" rhost=there ok", "username-acct-rhost-ok-");
}

TEST(what_tells_messages_apart_is_kept) {
    assert_skeleton("level=info msg=\"disk is full\"", "level-info-msg-disk-is-full-");
    assert_skeleton("action=\"deny\" proto=tcp", "action-deny-proto-tcp-");
    assert_skeleton("{\"queue\":\"mail\",\"depth\":7}", "queue-depth-");
    assert_skeleton("one two three four five six seven eight nine ten eleven twelve thirteen",
                    "one-two-three-four-five-six-seven-eight-nine-ten-eleven-twelve-t");
}

static struct text random_text(GRand *random, bool with_signs) {
    char bytes[200];
    struct text text = {bytes, g_rand_int_range(random, 0, sizeof bytes)};
    for (size_t i = 0; i < text.size; i++)
        bytes[i] = "byidzzzzzz1  ='\"-.:\xff"[g_rand_int_range(random, 0, with_signs ? 20 : 10)];
    return (struct text){padded_copy(text), text.size};
}

/* Whatever follows a text, and whatever other texts are worked on beside it. */
TEST(kernels_agree_on_any_bytes) {
    const struct scan *variants[SCAN_VARIANTS];
    size_t variant_count = scan_variants(variants);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 600; round++) {
        struct skeleton together[SKELETONS_AT_ONCE];
        size_t count = g_rand_int_range(random, 1, SKELETONS_AT_ONCE + 1);
        for (size_t i = 0; i < count; i++)
            together[i].text = random_text(random, i % 2);
        variants[round % variant_count]->skeletons(together, count);
        for (size_t i = 0; i < count; i++) {
            struct skeleton alone = {.text = together[i].text};
            g_autofree char *copy = (char *)alone.text.data;
            memset(copy + alone.text.size, '"', TEXT_PADDING);
            variants[i / 2 % variant_count]->skeletons(&alone, 1);
            assert_int_equal(alone.size, together[i].size);
            assert_memory_equal(alone.words, together[i].words, alone.size);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_addresses_and_ids_are_left_out),
        cmocka_unit_test(names_are_left_out),
        cmocka_unit_test(what_tells_messages_apart_is_kept),
        cmocka_unit_test(kernels_agree_on_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
