/* What weir says back to a device: the acknowledgement of an inform, and USM's reports. */
#pragma once

#include "base/event.h"
#include "base/message.h"
#include "format/snmp/usm/keyring.h"
#include "format/snmp/usm/local_engine.h"

/* For one thread. Valid when zeroed but for the first two. */
struct responder {
    const struct local_engine *engine;
    struct keyring *keyring;
    uint32_t reports[USM_REPORTS];
    struct buffer varbinds;
    struct buffer datagrams;
    struct buffer promises;
};

/* A message that can be answered. */
struct call {
    const struct caller *caller;
    const struct snmp_message *message;
    const struct usm_user *user;
    weir_time now;
};

void responder_destroy(struct responder *responder);

void responder_report(struct responder *responder, const struct call *call, enum usm_report report);

/* Prepares an inform's acknowledgement. responder_settle sends it, unless the event was lost. */
void responder_promise(struct responder *responder, const struct call *call,
                       const struct event *event);
void responder_settle(struct responder *responder);
