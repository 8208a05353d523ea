/* What every unit test needs. */
#pragma once

#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* cmocka's macro, and weir's function, have the same name. */
#undef fail

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

/* A copy with exactly the padding that readers may touch, so that ASan sees any overreach. The
 * padding is not zeros, since a reader must not depend on it. */
static inline char *padded_copy(struct text text) {
    char *copy = g_malloc(text.size + TEXT_PADDING);
    memset(copy, '1', text.size + TEXT_PADDING);
    if (text.size)
        memcpy(copy, text.data, text.size);
    return copy;
}

static inline void assert_text(struct text actual, const char *expected) {
    g_autofree char *copy = g_strndup(actual.size ? actual.data : "", actual.size);
    assert_string_equal(copy, expected);
    assert_int_equal(actual.size, strlen(expected));
}
