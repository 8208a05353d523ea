#include "format/snmp/responder.h"

struct promise {
    const struct event *event;
    const struct caller *caller;
    size_t start;
    size_t size;
};

void responder_destroy(struct responder *responder) {
    buffer_free(&responder->varbinds);
    buffer_free(&responder->datagrams);
    buffer_free(&responder->promises);
}

static struct snmp_message reply_to(const struct responder *responder, const struct call *call,
                                    enum pdu_type type) {
    struct snmp_message reply = *call->message;
    reply.pdu.type = type;
    reply.usm.flags &= USM_LEVEL;
    reply.usm.engine_id = local_engine_id(responder->engine);
    reply.usm.time = local_engine_time(responder->engine, call->now);
    return reply;
}

void responder_report(struct responder *responder, const struct call *call,
                      enum usm_report report) {
    char oid[16] = {0};
    memcpy(oid, OID_USM_STATS.data, OID_USM_STATS.size);
    oid[OID_USM_STATS.size] = (char)report;
    responder->varbinds.size = 0;
    varbind_add_number(&responder->varbinds, (struct text){oid, OID_USM_STATS.size + 2},
                       BER_COUNTER32, ++responder->reports[report]);

    struct snmp_message reply = reply_to(responder, call, PDU_REPORT);
    /* A device sets its clock only by a signed report (RFC 3414, section 3.2, step 7). */
    reply.usm.flags = report == USM_NOT_IN_TIME_WINDOW ? USM_AUTH : 0;
    reply.context_engine_id = reply.usm.engine_id;
    reply.context_name = TEXT("");
    reply.pdu.varbinds = buffer_text(&responder->varbinds);
    size_t start = responder->datagrams.size;
    keyring_write(responder->keyring, call->user, &reply, &responder->datagrams);
    call->caller->answer(call->caller, text_after(buffer_text(&responder->datagrams), start));
    responder->datagrams.size = start;
}

void responder_promise(struct responder *responder, const struct call *call,
                       const struct event *event) {
    struct snmp_message reply = reply_to(responder, call, PDU_RESPONSE);
    struct promise promise = {event, call->caller, .start = responder->datagrams.size};
    keyring_write(responder->keyring, call->user, &reply, &responder->datagrams);
    promise.size = responder->datagrams.size - promise.start;
    buffer_add(&responder->promises, &promise, sizeof promise);
}

void responder_settle(struct responder *responder) {
    const struct promise *promises = (const struct promise *)responder->promises.data;
    for (size_t i = 0; i < responder->promises.size / sizeof *promises; i++) {
        const struct promise *promise = &promises[i];
        struct text datagram = {responder->datagrams.data + promise->start, promise->size};
        if (promise->event->reason != WEIR_OUTPUT_FULL)
            promise->caller->acknowledge(promise->caller, datagram);
    }
    responder->promises.size = responder->datagrams.size = 0;
}
