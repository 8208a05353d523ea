/* What reads padded text by vectors must be right at every size, and see nothing of the padding. */
#include "format/rules/key.h"
#include "scan/vector.h"

#include "testing.h"

enum { LONGEST = 100 };

static char *padded_letters(size_t size) {
    g_autofree char *letters = g_strnfill(size, 'a');
    return padded_copy(text_of(letters));
}

TEST(texts_are_equal_unless_one_of_their_own_bytes_differs) {
    for (size_t size = 0; size <= LONGEST; size++) {
        g_autofree char *one = padded_letters(size);
        g_autofree char *other = padded_letters(size);
        assert_false(padded_equal((struct text){one, size}, (struct text){other, size + 1}));
        for (size_t place = 0; place <= size; place++) {
            other[place] ^= 1;
            assert_int_equal(padded_equal((struct text){one, size}, (struct text){other, size}),
                             place == size);
            other[place] ^= 1;
        }
    }
}

TEST(a_name_is_mended_wherever_it_has_a_control_character) {
    static struct batch batch;
    for (size_t size = 1; size <= LONGEST; size++) {
        for (size_t place = 0; place <= size; place++, batch.text_size = 0) {
            g_autofree char *name = padded_letters(size);
            name[place] = place % 2 ? '\x1f' : '\x7f';
            struct text part = source_part((struct text){name, size}, &batch);
            assert_int_equal(part.data == name, place == size);
            assert_null(memchr(part.data, name[place], part.size));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_are_equal_unless_one_of_their_own_bytes_differs),
        cmocka_unit_test(a_name_is_mended_wherever_it_has_a_control_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
