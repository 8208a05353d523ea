/* Onward informs. A frame holds the inform as the device sent it; each try is made from that, with
 * weir's own request id and, in v3, for the manager's engine at its present time. */
#include "format/snmp/encoder.h"

#include "base/hash.h"

static bool awaits_answer(const void *data, const struct event *event) {
    const struct encoder *encoder = data;
    uint8_t notes = trap_notes(event);
    /* As a trap, a v3 inform would come from an engine that the manager has no keys for. */
    return notes & NOTE_INFORM && (!encoder->informs_as_traps || notes & NOTE_NEEDS_USER);
}

static uint32_t next_ticket(struct encoder *encoder) {
    encoder->last_ticket = encoder->last_ticket % INT32_MAX + 1;
    return encoder->last_ticket;
}

void snmp_encode_inform(struct encoder *encoder, const struct event *event, struct wire *wire) {
    buffer_add_text(&wire->bytes, event->payload);
    wire_end_frame(wire, 1, &event->sender->address);
    struct frame *frame = (struct frame *)wire_frame(wire, wire_frame_count(wire) - 1);
    frame->ticket = next_ticket(encoder);
    frame->subject = event->alarm ? hash_text(event->source, event->alarm) | 1 : 0;
}

/* Engine discovery (RFC 3414, section 4), which a manager answers without asking who calls. */
static void write_probe(void *data, struct buffer *out) {
    struct encoder *encoder = data;
    uint32_t ticket = next_ticket(encoder);
    struct snmp_message probe = {.version = SNMP_V3,
                                 .usm = {.message_id = ticket, .flags = USM_REPORTABLE},
                                 .pdu = {.type = PDU_GET, .request_id = ticket}};
    keyring_write(encoder->keyring, NULL, &probe, out);
}

static struct engine_time time_of(const struct manager *manager) {
    return engine_time_after(manager->time, clock_monotonic() - manager->told_at);
}

static bool write_request(void *data, const struct frame *frame, struct text inform,
                          struct buffer *out) {
    struct encoder *encoder = data;
    const struct manager *manager = &encoder->manager;
    struct snmp_message message;
    if (!snmp_read(inform, &message))
        return false;
    const struct usm_user *user = keyring_open(encoder->keyring, &message).user;
    if (message.pdu.type != PDU_INFORM || !usm_can_seal(user, message.usm.flags))
        return false;
    if (message.version == SNMP_V3 && !manager->id_size) {
        write_probe(encoder, out);
        return true;
    }
    encoder_add_origin(encoder, &message, &frame->sender);
    message.usm.message_id = message.pdu.request_id = frame->ticket;
    message.usm.flags |= USM_REPORTABLE;
    message.usm.engine_id = (struct text){manager->id, manager->id_size};
    message.usm.time = time_of(manager);
    keyring_write(encoder->keyring, user, &message, out);
    return true;
}

/* Returns whether what was sent before is now known to have been in vain. */
static bool learn_manager(struct manager *manager, const struct usm_header *usm, bool is_signed) {
    bool is_another = !text_equal(usm->engine_id, (struct text){manager->id, manager->id_size});
    if (!usm->engine_id.size || !(is_another || is_signed))
        return false;
    struct engine_time believed = time_of(manager);
    *manager = (struct manager){usm->engine_id.size, .time = usm->time, clock_monotonic()};
    memcpy(manager->id, usm->engine_id.data, usm->engine_id.size);
    return is_another || believed.boots != usm->time.boots ||
           labs((long)believed.seconds - usm->time.seconds) >= USM_TIME_WINDOW;
}

static struct answer read_answer(void *data, struct text datagram) {
    struct encoder *encoder = data;
    struct snmp_message message;
    if (!snmp_read(datagram, &message))
        return (struct answer){0};
    struct usm_opening opening = keyring_open(encoder->keyring, &message);
    uint8_t asked = opening.user ? usm_user_level(opening.user) : 0;
    if (opening.is_forged || !usm_can_seal(opening.user, message.usm.flags))
        return (struct answer){0};
    struct answer answer = {.is_sign_of_life = true};
    if (message.pdu.type == PDU_RESPONSE && !(asked & ~message.usm.flags))
        answer.ticket = (uint32_t)message.pdu.request_id;
    else if (message.pdu.type == PDU_REPORT)
        answer.calls_for_repeat =
            learn_manager(&encoder->manager, &message.usm, message.usm.flags & USM_AUTH);
    return answer;
}

const struct dialogue SNMP_INFORMS = {"informs",     snmp_new_twin, awaits_answer,
                                      write_request, write_probe,   read_answer};
