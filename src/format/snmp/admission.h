/* Decides what a message is to weir: by its community or user, its engine and its time. */
#pragma once

#include "format/snmp/settings.h"

struct admission {
    enum standing {
        STANDING_GOOD,
        STANDING_STALE,      /* authentic, but perhaps a replay */
        STANDING_UNREADABLE, /* encrypted with a key that weir lacks */
        STANDING_REFUSED,
        STANDING_NO_EVENT, /* a handshake, a poll or a response */
    } standing;
    const struct usm_user *user;
    enum usm_report report; /* to send back; 0 for none */
};

/* Decrypts the message where it can, and logs what the operator should put right, once. */
struct admission snmp_admit(struct snmp_settings *settings, struct keyring *keyring,
                            struct snmp_message *message, const struct sender *sender,
                            struct moment now);
