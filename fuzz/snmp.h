/* Takes the `snmp` format's inputs past authentication, and through the dialogue of informs. */
#pragma once

#include "format/format.h"

/* Users at each security level, with each kind of cipher. */
extern const char SNMP_SETTINGS[];

struct snmp_peer;

/* Plays the device and the manager, for as long as `config` lives. It also starts weir's engine. */
struct snmp_peer *snmp_peer_new(struct config *config, void *settings, const void *encoder);

/* No mutation finds a digest. So a v3 message whose digest starts with a zero is encrypted and
 * signed where it is, with its user's keys. Then it is tried as an onward inform and an answer. */
void snmp_peer_prepare(struct snmp_peer *peer, struct text bytes);

/* Requires that what weir sends can be read. */
void snmp_peer_hear(const struct caller *caller, struct text datagram);
