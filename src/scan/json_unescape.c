#include "scan/json_unescape.h"

#include "scan/vector.h"

enum { REPLACEMENT = 0xfffd, LONGEST_CHARACTER = 4 };

/* Reads \uXXXX, or returns false and leaves the text as it is. */
static bool read_code_unit(struct text *text, gunichar *unit) {
    if (text->size < 6 || !text_starts(*text, TEXT("\\u")))
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = g_ascii_xdigit_value(text->data[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | digit;
    }
    *text = text_after(*text, 6);
    return true;
}

static gunichar read_escape(struct text *text) {
    static const char meanings[256] = {['n'] = '\n', ['r'] = '\r', ['t'] = '\t', ['b'] = '\b',
                                       ['f'] = '\f', ['"'] = '"',  ['/'] = '/',  ['\\'] = '\\'};
    gunichar high;
    if (!read_code_unit(text, &high)) {
        gunichar meaning = text->size > 1 ? (gunichar)meanings[(uint8_t)text->data[1]] : 0;
        *text = text_after(*text, 2);
        return meaning ? meaning : REPLACEMENT;
    }
    if (high < 0xd800 || high > 0xdfff)
        return high;
    struct text rest = *text;
    gunichar low;
    if (high > 0xdbff || !read_code_unit(&rest, &low) || low < 0xdc00 || low > 0xdfff)
        return REPLACEMENT;
    *text = rest;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

size_t json_unescape(struct text content, char *out, size_t room) {
    size_t size = 0;
    for (;;) {
        size_t plain = find_either(text_first(content, room - size), '"', '\\');
        memcpy(out + size, content.data, plain);
        size += plain;
        content = text_after(content, plain);
        if (!content.size || *content.data != '\\' || room - size < LONGEST_CHARACTER)
            return size;
        gunichar character = read_escape(&content);
        out[size] = (char)character;
        size += character < 0x80 ? 1 : g_unichar_to_utf8(character, out + size);
    }
}
