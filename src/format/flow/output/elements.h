/* The names and types of IANA's common IPFIX information elements, which NetFlow v9 shares. */
#pragma once

#include "format/flow/wire/template.h"

enum element_type { ELEMENT_NUMBER, ELEMENT_ADDRESS, ELEMENT_MAC, ELEMENT_STRING, ELEMENT_PADDING };

struct element {
    const char *name; /* NULL if it is not listed */
    enum element_type type;
};

struct element element_of(const struct field *field);
