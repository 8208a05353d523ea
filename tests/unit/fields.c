/* Which parts of a line count as its fields. */
#include "testing.h"

#include "gate/likes.h"

#include "base/hash.h"

static struct event event_of(const char *line, size_t size) {
    const char *host = strstr(line, "web-1");
    return (struct event){.payload = {line, size},
                          .host = host ? (struct text){host, 5} : TEXT("")};
}

/* With exactly the padding that decoders are promised, so that ASan sees a read beyond it. */
static size_t read_line(struct text line, bool in_words, struct weir_field *fields, char **copy) {
    *copy = memcpy(g_malloc0(line.size + TEXT_PADDING), line.data, line.size);
    struct event event = event_of(*copy, line.size);
    struct weir_field_words words[WEIR_FIELDS_MAX];
    return fields_read(&event, fields, in_words ? words : NULL);
}

static uint64_t identity_of(struct text line, bool in_words) {
    struct weir_field fields[WEIR_FIELDS_MAX];
    g_autofree char *copy = NULL;
    size_t count = read_line(line, in_words, fields, &copy);
    assert_in_range(count, 0, WEIR_FIELDS_MAX);
    uint64_t identity = 0;
    for (size_t i = 0; i < count; i++)
        identity =
            hash_text(TEXT(""), identity + ((uint64_t)fields[i].key << 32 | fields[i].value));
    return identity;
}

TEST(lines_are_the_same_but_for_time_and_process_id) {
    static const struct {
        bool are_same;
        const char *one, *other;
    } pairs[] = {
        {true, "<27>May  6 07:08:09 web-1 app[12]: lost",
         "<27>May 16 17:18:19 web-1 app[3456]: lost"},
        {true, "<27>1 2026-05-06T07:08:09Z web-1 app 12 - - lost",
         "<27>1 2026-05-06T07:08:19Z web-1 app 99 - - lost"},
        {true, "web-1 kernel: [   12.345678] lost", "web-1 kernel: [  112.999999] lost"},
        {true, "2026-05-06 07:08:09,123 ERROR lost", "2026-05-06 07:18:19,999 ERROR lost"},
        {true, "ts=1790000000.25 pid=7 msg=\"lost\"", "ts=1790000009.5 pid=81 msg=\"lost\""},
        {true, "{\"t\":\"2026-05-06T07:08:09+02:00\",\"process\":{\"pid\":7},\"m\":\"lost\"}",
         "{\"t\":\"2026-05-06T07:08:19+02:00\",\"process\":{\"pid\":99},\"m\":\"lost\"}"},
        {false, "web-1 dhcpd: from 00:50:56:11:22:33", "web-1 dhcpd: from 00:50:56:11:22:34"},
        {false, "web-1 fw: src=2001:db8::10:20:30", "web-1 fw: src=2001:db8::10:20:31"},
        {false, "web-1 fw: from 192.0.2.9:1000", "web-1 fw: from 192.0.2.9:1001"},
        {false, "{\"order\":7}", "{\"order\":8}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if ((identity_of(text_of(pairs[i].one), false) ==
             identity_of(text_of(pairs[i].other), false)) != pairs[i].are_same)
            fail_msg("%s", pairs[i].one);
}

TEST(an_address_is_a_field_apart_from_its_port) {
    static const char *const forms[][2] = {
        {"192.0.2.9:", ""},           {"192.0.2.9#", ":"},    {"192.0.2.9(", "),"},
        {"192.0.2.9:", ";"},          {"(192.0.2.9:", ")."},  {"[192.0.2.9:", "]"},
        {"unknown[192.0.2.9]:", ":"}, {"[2001:db8::9]:", ""}, {"2001:db8::a#", ":"}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        struct weir_field fields[2][WEIR_FIELDS_MAX];
        for (int port = 0; port < 2; port++) {
            g_autofree char *line =
                g_strdup_printf("from %s%d%s", forms[i][0], 5000 + port, forms[i][1]);
            g_autofree char *copy = NULL;
            assert_int_equal(read_line(text_of(line), false, fields[port], &copy), 3);
        }
        assert_int_equal(fields[0][1].value, fields[1][1].value);
        assert_int_not_equal(fields[0][2].value, fields[1][2].value);
    }
}

TEST(the_end_of_a_long_line_counts) {
    for (size_t size = 1; size < 5000; size += 7) {
        g_autofree char *word = g_strnfill(size, 'x');
        g_autofree char *words = g_strnfill(size, 'x');
        for (size_t i = 1; i + 1 < size; i += 3)
            words[i] = ' ';
        uint64_t before[] = {identity_of(text_of(word), false), identity_of(text_of(words), false)};
        word[size - 1] = words[size - 1] = 'y';
        assert_int_not_equal(identity_of(text_of(word), false), before[0]);
        assert_int_not_equal(identity_of(text_of(words), false), before[1]);
    }
}

static const char *random_piece(GRand *random) {
    static const char *const pieces[] = {
        " ",    "\"",    ":",      "=",          ",", "[",   "]",     "(",        ")",
        "{",    "a",     "pid",    "7",          ".", "/",   "web-1", "07:08:09", "192.0.2.9",
        "\xff", "<1>1 ", "HTTP/1", "1790000000", " ", "\":", ""};
    return pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
}

TEST(any_text_gives_the_same_fields_in_words) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 10000; round++) {
        g_autoptr(GString) line = g_string_new("");
        for (int left = g_rand_int_range(random, 0, round % 50 ? 30 : 2000); left; left--)
            g_string_append(line, random_piece(random));
        assert_int_equal(identity_of(text_of(line->str), true),
                         identity_of(text_of(line->str), false));
    }
}

static void assert_same_by_likeness(struct likes *likes, const GString *line) {
    struct weir_field expected[WEIR_FIELDS_MAX];
    struct weir_field fields[WEIR_FIELDS_MAX];
    g_autofree char *copy = NULL;
    size_t count = read_line(text_of(line->str), false, expected, &copy);
    struct event event = event_of(copy, line->len);
    bool is_same = likes_read_fields(likes, &event, fields) == count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = fields[i].key == expected[i].key && fields[i].value == expected[i].value;
    if (!is_same)
        fail_msg("%s", line->str);
}

TEST(a_line_that_is_much_like_an_earlier_one_gets_its_own_fields) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 1500; round++) {
        struct likes *likes = likes_new();
        const char *pieces[300];
        int count = g_rand_int_range(random, 1, round % 20 ? 40 : (int)G_N_ELEMENTS(pieces));
        for (int i = 0; i < count; i++)
            pieces[i] = i % 3 == 2 && round % 2 ? " " : random_piece(random);
        for (size_t variant = 0; variant < 40; variant++) {
            g_autoptr(GString) line = g_string_new(round % 3 ? "" : "<1>1 - web-1 ");
            for (int i = 0; i < count; i++)
                g_string_append(line, variant % 3 && !g_rand_int_range(random, 0, count)
                                          ? random_piece(random)
                                          : pieces[i]);
            assert_same_by_likeness(likes, line);
        }
        likes_free(likes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_same_but_for_time_and_process_id),
        cmocka_unit_test(an_address_is_a_field_apart_from_its_port),
        cmocka_unit_test(the_end_of_a_long_line_counts),
        cmocka_unit_test(any_text_gives_the_same_fields_in_words),
        cmocka_unit_test(a_line_that_is_much_like_an_earlier_one_gets_its_own_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
