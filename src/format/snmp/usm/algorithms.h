/* The user-based security model's hashes, ciphers and keys: RFC 3414, 3826 and 7860. */
#pragma once

#include "base/text.h"

#include <openssl/evp.h>

enum { USM_KEY_ROOM = 64, USM_SALT_SIZE = 8 };

struct usm_hash {
    const char *name;
    const char *openssl_name;
    size_t digest_size; /* as cut short in a message */
};

struct usm_cipher {
    const char *name;
    const char *openssl_name;
    size_t key_size;
    bool is_des;
    /* No standard says how a short hash fills a long key. Cisco follows the Reeder draft, and
     * most others the Blumenthal draft. */
    bool extends_like_cisco;
};

/* These end with an entry that has no name. */
extern const struct usm_hash USM_HASHES[];
extern const struct usm_cipher USM_CIPHERS[];

struct usm_key {
    size_t size;
    uint8_t bytes[2 * USM_KEY_ROOM];
};

/* Slow by design: it hashes a megabyte. */
struct usm_key usm_master_key(const EVP_MD *hash, struct text passphrase);

struct usm_key usm_local_key(const EVP_MD *hash, const struct usm_key *master,
                             struct text engine_id);
struct usm_key usm_cipher_key(const EVP_MD *hash, const struct usm_cipher *cipher,
                              const struct usm_key *master, struct text engine_id);
