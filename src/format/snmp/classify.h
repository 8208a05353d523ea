/* Gives a trap its kind, and applies the rules to it. */
#pragma once

#include "format/batch.h"
#include "format/snmp/settings.h"

struct classifier;

/* For one thread. */
struct classifier *classifier_new(const struct snmp_settings *settings);
void classifier_free(struct classifier *classifier);

void classifier_describe(struct classifier *classifier, const struct pdu *pdu, struct event *event,
                         struct batch *batch);
