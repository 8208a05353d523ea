#include "format/snmp/wire/message.h"

enum { ENTERPRISE_SPECIFIC = 6 };

static void note_origin(struct pdu *pdu, struct text address, size_t size) {
    static const char unspecified[16];
    if (!pdu->origin.size && address.size == size && memcmp(address.data, unspecified, size) != 0)
        pdu->origin = address;
}

static bool read_varbinds(struct pdu *pdu) {
    for (struct text rest = pdu->varbinds; rest.size;) {
        struct varbind varbind;
        if (!varbind_take(&rest, &varbind) || !oid_is_whole(varbind.oid))
            return false;
        struct ber_value value = varbind.value;
        if (value.tag == BER_OID && !pdu->trap_oid.size && text_equal(varbind.oid, OID_TRAP_OID))
            pdu->trap_oid = value.contents;
        else if (value.tag == BER_TIME_TICKS && text_equal(varbind.oid, OID_UPTIME))
            pdu->uptime = value.contents;
        else if (value.tag == BER_IP_ADDRESS && text_equal(varbind.oid, OID_TRAP_ADDRESS))
            note_origin(pdu, value.contents, 4);
        else if (value.tag == BER_OCTETS && text_equal(varbind.oid, OID_ORIGIN_IPV6))
            note_origin(pdu, value.contents, 16);
    }
    return true;
}

static bool is_generic(const struct pdu *pdu) {
    return pdu->generic_trap >= 0 && pdu->generic_trap < ENTERPRISE_SPECIFIC;
}

static bool read_v1_trap(struct text rest, struct pdu *pdu) {
    if (!ber_take(&rest, BER_OID, &pdu->enterprise) ||
        !ber_take(&rest, BER_IP_ADDRESS, &pdu->agent_address) ||
        !ber_take_integer(&rest, &pdu->generic_trap) ||
        !ber_take_integer(&rest, &pdu->specific_trap) ||
        !ber_take(&rest, BER_TIME_TICKS, &pdu->uptime) ||
        !ber_take(&rest, BER_SEQUENCE, &pdu->varbinds))
        return false;
    note_origin(pdu, pdu->agent_address, 4);
    return (is_generic(pdu) || oid_is_whole(pdu->enterprise)) && read_varbinds(pdu);
}

static bool read_pdu(struct text rest, struct pdu *pdu) {
    struct ber_value value;
    if (!ber_take_any(&rest, &value) || value.tag < PDU_GET || value.tag > PDU_REPORT)
        return false;
    pdu->type = value.tag;
    rest = value.contents;
    if (pdu->type == PDU_V1_TRAP)
        return read_v1_trap(rest, pdu);
    int64_t error;
    return ber_take_integer(&rest, &pdu->request_id) && ber_take_integer(&rest, &error) &&
           ber_take_integer(&rest, &error) && ber_take(&rest, BER_SEQUENCE, &pdu->varbinds) &&
           read_varbinds(pdu) && (!pdu_is_notification(pdu) || oid_is_whole(pdu->trap_oid));
}

bool snmp_read_scoped(struct text plain, struct snmp_message *message) {
    struct text rest;
    if (ber_take(&plain, BER_SEQUENCE, &rest) &&
        ber_take(&rest, BER_OCTETS, &message->context_engine_id) &&
        ber_take(&rest, BER_OCTETS, &message->context_name) && read_pdu(rest, &message->pdu) &&
        message->pdu.type != PDU_V1_TRAP)
        return true;
    message->pdu = (struct pdu){0};
    return false;
}

static bool take_count(struct text *rest, uint32_t *count) {
    int64_t number;
    if (!ber_take_integer(rest, &number))
        return false;
    *count = (uint32_t)number;
    return true;
}

static bool read_security(struct text wrapped, struct usm_header *usm) {
    struct text rest;
    return ber_take(&wrapped, BER_SEQUENCE, &rest) &&
           ber_take(&rest, BER_OCTETS, &usm->engine_id) && take_count(&rest, &usm->time.boots) &&
           take_count(&rest, &usm->time.seconds) && ber_take(&rest, BER_OCTETS, &usm->user) &&
           ber_take(&rest, BER_OCTETS, &usm->digest) && ber_take(&rest, BER_OCTETS, &usm->salt) &&
           usm->engine_id.size <= USM_LONGEST_NAME && usm->user.size <= USM_LONGEST_NAME;
}

static bool read_v3(struct text rest, struct snmp_message *message) {
    struct text header;
    struct text flags;
    struct text security;
    int64_t max_size;
    int64_t model;
    if (!ber_take(&rest, BER_SEQUENCE, &header) ||
        !ber_take_integer(&header, &message->usm.message_id) ||
        !ber_take_integer(&header, &max_size) || !ber_take(&header, BER_OCTETS, &flags) ||
        flags.size != 1 || !ber_take_integer(&header, &model) || model != USM_MODEL ||
        !ber_take(&rest, BER_OCTETS, &security) || !read_security(security, &message->usm))
        return false;
    message->usm.flags = *flags.data;
    if (message->usm.flags & USM_PRIVACY)
        return message->usm.flags & USM_AUTH && ber_take(&rest, BER_OCTETS, &message->encrypted);
    return snmp_read_scoped(rest, message);
}

bool snmp_read(struct text bytes, struct snmp_message *message) {
    *message = (struct snmp_message){0};
    struct text after = bytes;
    struct text rest;
    if (!ber_take(&after, BER_SEQUENCE, &rest) || !ber_take_integer(&rest, &message->version))
        return false;
    message->whole = text_between(bytes.data, after.data);
    if (message->version == SNMP_V3)
        return read_v3(rest, message);
    return (message->version == SNMP_V1 || message->version == SNMP_V2C) &&
           ber_take(&rest, BER_OCTETS, &message->community) && read_pdu(rest, &message->pdu) &&
           (message->pdu.type != PDU_INFORM ||
            (message->version == SNMP_V2C && pdu_is_notification(&message->pdu)));
}

struct text snmp_trap_oid(const struct pdu *pdu, struct buffer *room) {
    if (pdu->type != PDU_V1_TRAP)
        return pdu->trap_oid;
    room->size = 0;
    if (is_generic(pdu)) {
        buffer_add_text(room, OID_GENERIC_TRAPS);
        oid_add_number(room, pdu->generic_trap + 1);
    } else {
        buffer_add_text(room, pdu->enterprise);
        oid_add_number(room, 0);
        oid_add_number(room, (uint32_t)pdu->specific_trap);
    }
    return buffer_text(room);
}

struct address snmp_origin(const struct pdu *pdu) {
    struct address address = {0};
    if (pdu->origin.size == sizeof address.bytes)
        memcpy(address.bytes, pdu->origin.data, sizeof address.bytes);
    return pdu->origin.size == 4 ? address_from_v4(pdu->origin.data) : address;
}
