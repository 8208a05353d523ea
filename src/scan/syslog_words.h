/* What the short cuts through syslog share with the full readers. All take padded text. */
#pragma once

#include "scan/vector.h"

/* Letters, digits and . - _ / */
static inline uint64_t name_bytes(lane bytes) {
    return lane_bits(lane_within(bytes, '-', '9') | lane_within(bytes | 0x20, 'a', 'z') |
                     (lane)(bytes == '_') | lane_within(bytes, 0x80, 0xff));
}

/* Whether what follows a dot could make it "user.info" or "Local7.Critical". */
static inline bool may_be_level(struct text word) {
    return !is_digit(*word.data) &&
           word.size <= (is_upper(*word.data) ? strlen("Informational") : strlen("warning"));
}

/* Such as an address, a hex id or the kernel's "[12.5]". These are common, and no vendor's. */
static inline bool starts_with_value(struct text body) {
    lane bytes = lane_load(body.data);
    uint64_t digits = lane_bits(lane_within(bytes, '0', '9'));
    uint64_t ends = lane_bits((lane)(bytes == '.') | lane_within(bytes | 0x20, 'a', 'f'));
    return (uint16_t)((digits + 1 + (*body.data == '[')) & digits << 1 & ends);
}

/* False if the first word is seen to end without that byte. */
static inline bool first_word_may_have(struct text text, char wanted) {
    enum { REACH = 32 };
    uint64_t found = UINT64_C(1) << REACH;
    uint64_t spaces = 0;
    for (size_t i = 0; i < REACH; i += LANE_BYTES) {
        found |= lane_equal(lane_load(text.data + i), wanted) << i;
        spaces |= lane_equal(lane_load(text.data + i), ' ') << i;
    }
    return found & (spaces ^ (spaces - 1)) & bits_below(MIN(text.size, REACH + 1));
}

/* A quick test that lets all text of key=value pairs through, and little else. */
static inline bool may_be_pairs(struct text text) {
    return first_word_may_have(text, '=');
}

/* The same, among texts that start with a capital, for those like "RPD_OSPF_NBRUP:". */
static inline bool may_be_event_name(struct text text) {
    return first_word_may_have(text, '_');
}
