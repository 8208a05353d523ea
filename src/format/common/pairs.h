/* Text that is made of key=value pairs. All take padded text. */
#pragma once

#include "format/common/hints.h"
#include "scan/syslog_words.h"

struct pairs {
    struct text text;
    struct hints hints;
    struct text prose; /* from the first words that belong to no pair, if there are several */
    char separator;    /* what ends a value that has no quotes */
};

/* False, with the separator as it was, unless the text starts with two pairs. */
bool pairs_read(struct pairs *pairs, struct lexicon *lexicon, struct text text);

/* The value that starts at an offset, without its quotes. */
struct text pairs_value(void *pairs, uint32_t place);

static inline struct hinted pairs_hinted(struct pairs *pairs) {
    return (struct hinted){&pairs->hints, pairs_value, pairs};
}

/* The key of the value that starts at an offset. */
struct text pairs_key(const struct pairs *pairs, uint32_t place);

/* Adds the actions and the message. Returns the hint that says most, or NULL. */
const struct hint *pairs_add_kind(struct pairs *pairs, struct kind_parts *parts);
