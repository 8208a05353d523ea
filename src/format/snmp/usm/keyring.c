#include "format/snmp/usm/keyring.h"

#include "base/hash.h"

#include <openssl/core_names.h>
#include <openssl/rand.h>

enum { CACHED_KEYS = 4096, DES_BLOCK = 8 };

static const char ZEROS[USM_KEY_ROOM];

/* One user's keys for one engine. */
struct local_keys {
    const struct usm_user *user;
    size_t engine_id_size;
    char engine_id[USM_LONGEST_NAME];
    EVP_MAC_CTX *signer;
    /* Made only after a digest has matched, since it can take a millisecond. */
    struct usm_key cipher_key;
};

struct keyring {
    const struct usm_users *users;
    EVP_MAC *hmac;
    EVP_CIPHER_CTX *cipher;
    uint64_t next_salt;
    struct buffer opened;
    struct buffer scoped;
    struct local_keys *cache[CACHED_KEYS];
};

struct keyring *keyring_new(const struct usm_users *users) {
    struct keyring *keyring = g_new0(struct keyring, 1);
    keyring->users = users;
    if (users->count) {
        keyring->hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
        keyring->cipher = EVP_CIPHER_CTX_new();
        RAND_bytes((uint8_t *)&keyring->next_salt, sizeof keyring->next_salt);
    }
    return keyring;
}

void keyring_free(struct keyring *keyring) {
    for (size_t i = 0; i < CACHED_KEYS; i++) {
        if (keyring->cache[i])
            EVP_MAC_CTX_free(keyring->cache[i]->signer);
        g_free(keyring->cache[i]);
    }
    EVP_MAC_free(keyring->hmac);
    EVP_CIPHER_CTX_free(keyring->cipher);
    buffer_free(&keyring->opened);
    buffer_free(&keyring->scoped);
    g_free(keyring);
}

static struct local_keys *keys_for(struct keyring *keyring, const struct usm_user *user,
                                   struct text engine_id) {
    struct local_keys **slot = &keyring->cache[hash_text(engine_id, (uintptr_t)user) % CACHED_KEYS];
    if (!*slot) {
        *slot = g_new0(struct local_keys, 1);
        (*slot)->signer = EVP_MAC_CTX_new(keyring->hmac);
    }
    struct local_keys *keys = *slot;
    if (keys->user == user &&
        text_equal(engine_id, (struct text){keys->engine_id, keys->engine_id_size}))
        return keys;
    *keys = (struct local_keys){user, engine_id.size, .signer = keys->signer};
    memcpy(keys->engine_id, engine_id.data, engine_id.size);
    struct usm_key key = usm_local_key(user->hash, &user->auth_master, engine_id);
    OSSL_PARAM hash[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST,
                                                          (char *)user->auth->openssl_name, 0),
                         OSSL_PARAM_END};
    EVP_MAC_init(keys->signer, key.bytes, key.size, hash);
    return keys;
}

static bool sign_part(EVP_MAC_CTX *signer, struct text part) {
    return EVP_MAC_update(signer, (const uint8_t *)part.data, part.size);
}

/* Over the whole message, with zeros in the digest's own place. */
static bool compute_digest(const struct local_keys *keys, const struct snmp_message *message,
                           uint8_t digest[USM_KEY_ROOM]) {
    struct text place = message->usm.digest;
    return EVP_MAC_init(keys->signer, NULL, 0, NULL) &&
           sign_part(keys->signer, text_between(message->whole.data, place.data)) &&
           sign_part(keys->signer, (struct text){ZEROS, place.size}) &&
           sign_part(keys->signer, text_between(text_end(place), text_end(message->whole))) &&
           EVP_MAC_final(keys->signer, digest, &(size_t){0}, USM_KEY_ROOM);
}

static bool is_signed_by(struct keyring *keyring, const struct usm_user *user,
                         const struct snmp_message *message) {
    uint8_t digest[USM_KEY_ROOM];
    return message->usm.digest.size == user->auth->digest_size &&
           compute_digest(keys_for(keyring, user, message->usm.engine_id), message, digest) &&
           CRYPTO_memcmp(digest, message->usm.digest.data, user->auth->digest_size) == 0;
}

/* Encrypts or decrypts `data` where it is. */
static bool apply_cipher(struct keyring *keyring, const struct usm_user *user,
                         const struct usm_header *header, struct text data, bool encrypt) {
    if (!user->privacy || header->salt.size != USM_SALT_SIZE ||
        (user->privacy->is_des && data.size % DES_BLOCK))
        return false;
    struct usm_key *local = &keys_for(keyring, user, header->engine_id)->cipher_key;
    if (!local->size)
        *local =
            usm_cipher_key(user->hash, user->privacy, &user->privacy_master, header->engine_id);
    uint8_t des_key[3 * DES_BLOCK];
    uint8_t vector[2 * USM_SALT_SIZE];
    if (user->privacy->is_des) {
        for (size_t i = 0; i < sizeof des_key; i++)
            des_key[i] = local->bytes[i % DES_BLOCK];
        for (size_t i = 0; i < DES_BLOCK; i++)
            vector[i] = local->bytes[DES_BLOCK + i] ^ header->salt.data[i];
    } else {
        uint32_t time[] = {GUINT32_TO_BE(header->time.boots), GUINT32_TO_BE(header->time.seconds)};
        memcpy(vector, time, sizeof time);
        memcpy(vector + sizeof time, header->salt.data, USM_SALT_SIZE);
    }
    bool is_set_up = EVP_CIPHER_CTX_get0_cipher(keyring->cipher) == user->cipher;
    uint8_t *bytes = (uint8_t *)data.data;
    return EVP_CipherInit_ex2(keyring->cipher, is_set_up ? NULL : user->cipher,
                              user->privacy->is_des ? des_key : local->bytes, vector, encrypt,
                              NULL) &&
           EVP_Cipher(keyring->cipher, bytes, bytes, data.size) > 0;
}

static bool decrypt(struct keyring *keyring, const struct usm_user *user,
                    struct snmp_message *message) {
    keyring->opened.size = 0;
    buffer_add_text(&keyring->opened, message->encrypted);
    return apply_cipher(keyring, user, &message->usm, buffer_text(&keyring->opened), false) &&
           snmp_read_scoped(buffer_text(&keyring->opened), message);
}

struct usm_opening keyring_open(struct keyring *keyring, struct snmp_message *message) {
    const struct usm_users *users = keyring->users;
    uint8_t flags = message->usm.flags;
    const struct usm_user *closest = NULL;
    bool digest_failed = false;
    for (size_t i = 0; message->version == SNMP_V3 && i < users->count; i++) {
        const struct usm_user *user = &users->list[i];
        if (!text_equal(user->name, message->usm.user))
            continue;
        if (flags & USM_AUTH && user->auth && !is_signed_by(keyring, user, message)) {
            digest_failed = true;
            continue;
        }
        closest = user;
        if (flags & USM_PRIVACY ? decrypt(keyring, user, message)
                                : usm_user_level(user) == (flags & USM_LEVEL))
            break;
    }
    return (struct usm_opening){closest, digest_failed && !closest};
}

void keyring_seal(struct keyring *keyring, const struct usm_user *user,
                  const struct snmp_message *written) {
    const struct usm_header *header = &written->usm;
    if (header->flags & USM_PRIVACY &&
        !apply_cipher(keyring, user, header, written->encrypted, true))
        memset((char *)written->encrypted.data, 0,
               written->encrypted.size); /* never in the clear */
    uint8_t digest[USM_KEY_ROOM];
    if (compute_digest(keys_for(keyring, user, header->engine_id), written, digest))
        memcpy((char *)header->digest.data, digest, header->digest.size);
}

void keyring_write(struct keyring *keyring, const struct usm_user *user,
                   const struct snmp_message *message, struct buffer *out) {
    if (message->version != SNMP_V3) {
        snmp_write_with_community(message, out);
        return;
    }
    struct usm_header header = message->usm;
    uint64_t salt = keyring->next_salt++;
    header.digest = (struct text){ZEROS, header.flags & USM_AUTH ? user->auth->digest_size : 0};
    header.salt = (struct text){(const char *)&salt, header.flags & USM_PRIVACY ? sizeof salt : 0};
    struct buffer *scoped = &keyring->scoped;
    scoped->size = 0;
    snmp_write_scoped(message, scoped);
    if (header.flags & USM_PRIVACY && user->privacy->is_des)
        buffer_add(scoped, ZEROS, -scoped->size % DES_BLOCK);
    size_t start = out->size;
    snmp_write_v3(&header, buffer_text(scoped), out);
    if (!(header.flags & USM_AUTH))
        return;
    struct snmp_message written;
    if (snmp_read(text_after(buffer_text(out), start), &written))
        keyring_seal(keyring, user, &written);
    else
        out->size = start;
}
