/* Compiled once for each instruction set, which SCAN_VARIANT names. */
#include "scan/json_marks.h"
#include "scan/skeleton.h"

static size_t line_end(struct text text) {
    return find_either(text, '\n', '\0');
}

static size_t plain_string_end(struct text text) {
    return find_either(text, '"', '\\');
}

const struct scan G_PASTE(SCAN_, SCAN_VARIANT) = {
    .name = G_STRINGIFY(SCAN_VARIANT),
    .line_end = line_end,
    .plain_string_end = plain_string_end,
    .skeletons = skeletons,
    .json_marks = json_marks,
};
