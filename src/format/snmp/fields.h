/* What rules can ask about a trap: varbinds, by OID prefix or name, as text. */
#pragma once

#include "config/config.h"
#include "format/snmp/wire/message.h"

struct trap_field {
    enum {
        FIELD_VALUE,
        FIELD_INDEX,     /* OBJECT.index: what follows the object's OID in the varbind's */
        FIELD_PARENT,    /* OBJECT.parent: a value that is an OID, without its last number */
        FIELD_INTERFACE, /* interface: its ifIndex, however the trap gives it */
    } part;
    struct text object;
};

/* One for each name. They live as long as the config; problems are noted at `rules`. */
const struct trap_field *trap_fields_configure(struct setting rules, const char *const *names);

/* Empty if the trap has no such varbind. Lasts until `room` is used again. */
struct text trap_field_read(const struct trap_field *field, const struct pdu *pdu,
                            struct buffer *room);

/* Appends a number, an address or an OID as text. False for other values, which are just bytes. */
bool snmp_spell_value(struct ber_value value, struct buffer *out);
