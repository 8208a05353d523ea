/* An output's state, shared by encode.c and informs.c. */
#pragma once

#include "format/snmp/snmp.h"

/* The v3 engine that onward informs are addressed to. */
struct manager {
    size_t id_size; /* 0 until it is discovered */
    char id[USM_LONGEST_NAME];
    struct engine_time time;
    weir_time told_at;
};

struct encoder {
    struct snmp_settings *settings;
    struct keyring *keyring;
    struct buffer scratch;
    struct buffer derived_oid;

    bool writes_json;
    enum framing framing;
    bool adds_origin;
    bool informs_as_traps;
    bool is_twin; /* it gets the informs that go on as informs, and nothing else */

    const struct usm_user *announcing_user;
    struct text announcing_community;
    struct buffer last_community;

    uint32_t last_ticket;
    struct manager manager;
};

/* Appends the sender's address to the varbinds, if they name no origin and there is room. Returns
 * whether it did. They then last until the encoder's scratch is used again. */
bool encoder_add_origin(struct encoder *encoder, struct snmp_message *message,
                        const struct address *sender);

void *snmp_new_twin(const void *encoder, struct config *config);

void snmp_encode_inform(struct encoder *encoder, const struct event *event, struct wire *wire);

/* Appends one object, which has no line end inside. */
void snmp_write_json(struct encoder *encoder, const struct event *event, struct buffer *out);
