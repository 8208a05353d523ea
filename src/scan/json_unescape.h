#pragma once

#include "base/text.h"

/* Decodes a JSON string's content, up to its closing quote or the end of the padded text, into at
 * most `room` bytes. A broken escape becomes U+FFFD. Returns the size. */
size_t json_unescape(struct text content, char *out, size_t room);
