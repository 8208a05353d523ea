#include "format/snmp/wire/message.h"

void varbind_add(struct buffer *out, struct text oid, uint8_t tag, struct text contents) {
    size_t pair = ber_begin(out, BER_SEQUENCE);
    ber_add(out, BER_OID, oid);
    ber_add(out, tag, contents);
    ber_end(out, pair);
}

void varbind_add_number(struct buffer *out, struct text oid, uint8_t tag, int64_t number) {
    size_t pair = ber_begin(out, BER_SEQUENCE);
    ber_add(out, BER_OID, oid);
    ber_add_number(out, tag, number);
    ber_end(out, pair);
}

static void write_pdu(const struct pdu *pdu, struct buffer *out) {
    size_t begun = ber_begin(out, pdu->type);
    ber_add_number(out, BER_INTEGER, pdu->request_id);
    buffer_add_text(out, TEXT("\x02\x01\x00\x02\x01\x00")); /* no error, at no index */
    ber_add(out, BER_SEQUENCE, pdu->varbinds);
    ber_end(out, begun);
}

void snmp_write_with_community(const struct snmp_message *message, struct buffer *out) {
    size_t begun = ber_begin(out, BER_SEQUENCE);
    ber_add_number(out, BER_INTEGER, message->version);
    ber_add(out, BER_OCTETS, message->community);
    write_pdu(&message->pdu, out);
    ber_end(out, begun);
}

void snmp_write_scoped(const struct snmp_message *message, struct buffer *out) {
    size_t begun = ber_begin(out, BER_SEQUENCE);
    ber_add(out, BER_OCTETS, message->context_engine_id);
    ber_add(out, BER_OCTETS, message->context_name);
    write_pdu(&message->pdu, out);
    ber_end(out, begun);
}

static void write_security(const struct usm_header *header, struct buffer *out) {
    size_t wrapper = ber_begin(out, BER_OCTETS);
    size_t fields = ber_begin(out, BER_SEQUENCE);
    ber_add(out, BER_OCTETS, header->engine_id);
    ber_add_number(out, BER_INTEGER, header->time.boots);
    ber_add_number(out, BER_INTEGER, header->time.seconds);
    ber_add(out, BER_OCTETS, header->user);
    ber_add(out, BER_OCTETS, header->digest);
    ber_add(out, BER_OCTETS, header->salt);
    ber_end(out, fields);
    ber_end(out, wrapper);
}

void snmp_write_v3(const struct usm_header *header, struct text scoped, struct buffer *out) {
    size_t message = ber_begin(out, BER_SEQUENCE);
    ber_add_number(out, BER_INTEGER, SNMP_V3);
    size_t global = ber_begin(out, BER_SEQUENCE);
    ber_add_number(out, BER_INTEGER, header->message_id);
    ber_add_number(out, BER_INTEGER, SNMP_LARGEST);
    ber_add(out, BER_OCTETS, (struct text){(const char *)&header->flags, 1});
    ber_add_number(out, BER_INTEGER, USM_MODEL);
    ber_end(out, global);
    write_security(header, out);
    if (header->flags & USM_PRIVACY)
        ber_add(out, BER_OCTETS, scoped);
    else
        buffer_add_text(out, scoped);
    ber_end(out, message);
}
