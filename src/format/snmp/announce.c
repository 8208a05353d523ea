/* Writes weir's announcements as the notifications of mibs/WEIR-MIB.txt. */
#include "format/snmp/snmp.h"

enum { LONGEST_TEXT = 512, WEIR_NOTICE = 4 };

static uint8_t notification_for(const char *topic) {
    static const char *const topics[] = {"storm_start", "storm_update", "storm_end"};
    uint8_t index = 0;
    while (index < G_N_ELEMENTS(topics) && strcmp(topic, topics[index]) != 0)
        index++;
    return index + 1;
}

static void add_text(struct buffer *varbinds, struct text oid, const char *text) {
    g_autofree char *printable = text_printable(text_of(text ? text : ""));
    const char *end;
    g_utf8_validate(printable, (gssize)strnlen(printable, LONGEST_TEXT), &end);
    varbind_add(varbinds, oid, BER_OCTETS, text_between(printable, end));
}

static int64_t in_thousandths(const json_t *rate) {
    return (int64_t)CLAMP(json_number_value(rate) * 1000 + 0.5, 0, UINT32_MAX);
}

#define OBJECT(number) TEXT(OID_WEIR "\x01" number "\x00")

static void add_storm(struct buffer *varbinds, const json_t *facts) {
    add_text(varbinds, OBJECT("\x04"), json_string_value(json_object_get(facts, "source")));
    varbind_add_number(varbinds, OBJECT("\x05"), BER_GAUGE32,
                       in_thousandths(json_object_get(facts, "normal_rate")));
    varbind_add_number(varbinds, OBJECT("\x06"), BER_GAUGE32,
                       in_thousandths(json_object_get(facts, "rate")));
    varbind_add_number(varbinds, OBJECT("\x07"), BER_COUNTER64,
                       json_integer_value(json_object_get(facts, "admitted_total")));
    varbind_add_number(varbinds, OBJECT("\x08"), BER_COUNTER64,
                       json_integer_value(json_object_get(facts, "rejected_total")));
    add_text(varbinds, OBJECT("\x09"), json_string_value(json_object_get(facts, "accept")));
}

/* The encoder gives it the output's community or user. */
void snmp_announce(const struct announcement *announcement, struct buffer *payload) {
    char trap_oid[] = OID_WEIR "\x00";
    uint8_t notification = notification_for(announcement->topic);
    trap_oid[sizeof trap_oid - 1] = (char)notification;
    const json_t *facts = announcement->facts;

    struct buffer varbinds = {0};
    uint32_t host_uptime = clock_monotonic() / (10 * MILLISECOND);
    varbind_add_number(&varbinds, OID_UPTIME, BER_TIME_TICKS, host_uptime);
    varbind_add(&varbinds, OID_TRAP_OID, BER_OID, (struct text){trap_oid, sizeof trap_oid});
    add_text(&varbinds, OBJECT("\x01"), announcement->topic);
    add_text(&varbinds, OBJECT("\x02"), announcement->sentence);
    add_text(&varbinds, OBJECT("\x03"), json_string_value(json_object_get(facts, "pipeline")));
    if (notification != WEIR_NOTICE)
        add_storm(&varbinds, facts);
    struct pdu pdu = {PDU_TRAP, g_random_int_range(1, INT32_MAX),
                      .varbinds = buffer_text(&varbinds)};
    snmp_write_with_community(&(struct snmp_message){.version = SNMP_V2C, .pdu = pdu}, payload);
    buffer_free(&varbinds);
}
