#include "testing.h"

#include "transport/stream/framer.h"

enum { LIMIT = 40, ROOM = 3 };

static void note(GString *seen, const struct message *message) {
    g_string_append(seen, message->flags & MESSAGE_TRUNCATED ? "[cut " : "[");
    g_string_append_len(seen, message->bytes.data, (gssize)message->bytes.size);
    g_string_append_c(seen, ']');
}

/* Feeds `first` bytes, then the rest in pieces of `piece`. */
static char *frames_of(struct text stream, size_t first, size_t piece, const struct scan *scan) {
    GString *seen = g_string_new("");
    struct message messages[ROOM];
    struct framer framer;
    framer_init(&framer, NULL, LIMIT, '<');
    framer.scan = scan;
    for (size_t size = first; stream.size; stream = text_after(stream, size), size = piece) {
        g_autofree char *copy = padded_copy(text_first(stream, size));
        for (struct text input = {copy, MIN(size, stream.size)}; input.size;) {
            size_t count = framer_read(&framer, &input, messages, ROOM);
            for (size_t i = 0; i < count; i++)
                note(seen, &messages[i]);
        }
    }
    if (framer_finish(&framer, messages))
        note(seen, messages);
    framer_destroy(&framer);
    return g_string_free(seen, FALSE);
}

static void assert_frames_at_any_split(struct text stream, const char *expected) {
    const struct scan *variants[SCAN_VARIANTS];
    for (size_t variant = scan_variants(variants); variant-- > 0;) {
        for (size_t split = 1; split <= stream.size; split++) {
            g_autofree char *in_two = frames_of(stream, split, stream.size, variants[variant]);
            g_autofree char *in_pieces = frames_of(stream, split, split, variants[variant]);
            assert_string_equal(in_two, expected);
            assert_string_equal(in_pieces, expected);
        }
    }
}

TEST(framings_mix) {
    assert_frames_at_any_split(TEXT("\xef\xbb\xbf<1>a\n<2>b\r\n<3>c\0"
                                    "6 <4>d\ne"
                                    "5 <5>f\n"
                                    "4 <6>g\r\n\n \t\n<7>last"),
                               "[<1>a][<2>b][<3>c][<4>d\ne][<5>f][<6>g][<7>last]");
}

TEST(digits_alone_are_no_count) {
    assert_frames_at_any_split(
        TEXT("2026-05-06T07:08:09 host x\n12 apples\n7\n3 \n0 <1>\n1234567890 <2>\n5 {a}\n42"),
        "[2026-05-06T07:08:09 host x][12 apples][7][3 ][0 <1>][1234567890 <2>][5 {a}][42]");
}

#define FORTY "<1>4567890123456789012345678901234567890"

TEST(oversize_frame_is_one_cut_message) {
    assert_frames_at_any_split(
        TEXT(FORTY "\r\n" FORTY "x\n" FORTY FORTY "\n81 " FORTY "\n" FORTY "<2>b\n"),
        "[" FORTY "][cut " FORTY "][cut " FORTY "][cut " FORTY "][<2>b]");
}

TEST(counted_frame_that_breaks_off_is_still_delivered) {
    assert_frames_at_any_split(TEXT("30 <1>only part"), "[<1>only part]");
}

TEST(any_bytes_give_the_same_frames_however_they_are_split) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 300; round++) {
        char bytes[150];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = "112  <<\nab"[g_rand_int_range(random, 0, 10)];
        struct text stream = {bytes, sizeof bytes};
        g_autofree char *whole = frames_of(stream, stream.size, 1, scan_best());
        for (size_t piece = 1; piece < 20; piece++) {
            g_autofree char *split = frames_of(stream, piece, piece, scan_best());
            assert_string_equal(split, whole);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(framings_mix),
        cmocka_unit_test(digits_alone_are_no_count),
        cmocka_unit_test(oversize_frame_is_one_cut_message),
        cmocka_unit_test(counted_frame_that_breaks_off_is_still_delivered),
        cmocka_unit_test(any_bytes_give_the_same_frames_however_they_are_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
