/* Checks and decrypts v3 messages, and encrypts and signs them. Keys are derived for whichever
 * engine a message names, so users need no list of engines. */
#pragma once

#include "format/snmp/usm/algorithms.h"
#include "format/snmp/wire/message.h"

struct usm_user {
    struct text name;
    const struct usm_hash *auth;      /* NULL if the user does not sign */
    const struct usm_cipher *privacy; /* NULL if the user does not encrypt */
    EVP_MD *hash;
    EVP_CIPHER *cipher;
    struct usm_key auth_master;
    struct usm_key privacy_master;
};

static inline uint8_t usm_user_level(const struct usm_user *user) {
    return (user->auth ? USM_AUTH : 0) | (user->privacy ? USM_PRIVACY : 0);
}

struct usm_users {
    struct usm_user *list; /* several may share a name */
    size_t count;
};

struct usm_opening {
    const struct usm_user *user; /* whose checks the message passed, if anyone's */
    bool is_forged;              /* the name is known, but the digest is wrong */
};

struct keyring;

/* For one thread. */
struct keyring *keyring_new(const struct usm_users *users);
void keyring_free(struct keyring *keyring);

/* Also reads the PDU, if it is encrypted and the user's key fits. That lasts until the next
 * call. Whether the message's security level is high enough is for the caller to say. */
struct usm_opening keyring_open(struct keyring *keyring, struct snmp_message *message);

/* Whether `user`, which may be NULL, has the keys for a message with these flags. */
static inline bool usm_can_seal(const struct usm_user *user, uint8_t flags) {
    return !(flags & USM_LEVEL & ~(user ? usm_user_level(user) : 0));
}

/* Encrypts, if its flags say so, and signs the very bytes that `written` was read from. Its digest
 * must have the size of the user's. */
void keyring_seal(struct keyring *keyring, const struct usm_user *user,
                  const struct snmp_message *written);

/* Writes a message of any version. A v3 message needs usm_can_seal. */
void keyring_write(struct keyring *keyring, const struct usm_user *user,
                   const struct snmp_message *message, struct buffer *out);
