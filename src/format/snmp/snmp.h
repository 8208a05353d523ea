/* The parts of the `snmp` format, for format.c and for each other. */
#pragma once

#include "format/format.h"
#include "format/snmp/settings.h"

/* What only the decoder can know about an event. Its context is a version byte and these, or
 * empty without any. Stored in the spool: never renumber. */
enum trap_note {
    NOTE_STALE = 1,      /* authentic but outside the time window: weir does not vouch for it */
    NOTE_INFORM = 2,     /* an inform that weir acknowledges, and so must see through */
    NOTE_NEEDS_USER = 4, /* with NOTE_INFORM: it is v3 */
};

enum { CONTEXT_VERSION = 1 };

static inline uint8_t trap_notes(const struct event *event) {
    bool has_notes = event->context.size == 2 && event->context.data[0] == CONTEXT_VERSION;
    return has_notes ? event->context.data[1] : 0;
}

void *snmp_new_decoder(void *settings);
void snmp_free_decoder(void *decoder);
void snmp_decode(void *decoder, const struct message *messages, size_t count, struct batch *batch);
void snmp_settled(void *decoder, const struct event *events, size_t count);

void *snmp_new_encoder(void *settings, struct setting output, enum framing framing);
void snmp_encode(void *encoder, const struct event *const *events, size_t count, struct wire *wire);
extern const struct dialogue SNMP_INFORMS;

void snmp_spell(void *settings, const struct event *event, struct buffer *out);
void snmp_announce(const struct announcement *announcement, struct buffer *payload);
