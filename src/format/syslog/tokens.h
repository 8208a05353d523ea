/* The pieces that syslog headers are made of. All take padded text. */
#pragma once

#include "scan/syslog_words.h"

static inline struct text skip_spaces(struct text text) {
    while (text.size && *text.data == ' ') {
        text.data++;
        text.size--;
    }
    return text;
}

/* Returns the text up to the next space, and moves past it and the spaces that follow. */
static inline struct text take_token(struct text *text) {
    bool is_nil = text_starts(*text, TEXT("- ")); /* common, and quicker guessed than searched */
    struct text token = text_first(*text, is_nil ? 1 : find_either(*text, ' ', ' '));
    *text = skip_spaces(text_after(*text, token.size + 1));
    return token;
}

static inline bool ends_with(struct text text, char last) {
    return text.size && text.data[text.size - 1] == last;
}

static inline struct text unless_nil(struct text field) {
    return text_first(field, text_equal(field, TEXT("-")) ? 0 : field.size);
}

/* Whether the token can be RFC 5424's APP-NAME, and not a tag or the start of a body. */
static inline bool is_application(struct text token) {
    bool may_be_body = token.data[3] == ':' || token.data[4] == ':';
    return !ends_with(token, ':') &&
           !(G_UNLIKELY(may_be_body) &&
             (text_starts(token, TEXT("CEF:")) || text_starts(token, TEXT("LEEF:"))));
}

/* A name or an address, as opposed to a program's tag or the first word of a message. */
bool is_host_name(struct text token);

/* Moves past ":" or " :" and the spaces after it, if that is next. */
bool skip_colon(struct text *text);

/* Moves past Cisco's sequence numbers, such as "17: 000016: ". */
struct text skip_counters(struct text text);

/* Moves past " UTC" or the like. A name that could be a host or a tag counts as a zone only in
 * Cisco's form: after a fraction of a second or ending in T, and before a colon. */
struct text skip_zone(struct text text, bool after_fraction);
