/* Compiled once for each instruction set, which SCAN_VARIANT names. */
#include "scan/cues.h"
#include "scan/json_marks.h"
#include "scan/skeleton.h"
#include "scan/syslog_heads.h"

/* Without a branch for a block that has one end or none, since lines are of any length. */
static size_t line_ends(struct text text, const char **ends, size_t wanted) {
    size_t count = 0;
    for (const char *at = text.data; at < text_end(text) && count < wanted; at += 64) {
        uint64_t found = block_either(at, '\n', '\0');
        do {
            ends[count] = at + lowest_bit(found | UINT64_C(1) << 63);
            count += found != 0;
        } while (G_UNLIKELY(found &= found - 1));
    }
    while (count && ends[count - 1] >= text_end(text))
        count--;
    return count;
}

static size_t plain_string_end(struct text text) {
    return find_either(text, '"', '\\');
}

const struct scan G_PASTE(SCAN_, SCAN_VARIANT) = {
    .name = G_STRINGIFY(SCAN_VARIANT),
    .line_ends = line_ends,
    .plain_string_end = plain_string_end,
    .syslog_heads = syslog_heads,
    .free_texts = free_texts,
    .skeletons = skeletons,
    .find_cues = find_cues,
    .json_marks = json_marks,
};
