#include "format/snmp/usm/algorithms.h"

enum { STRETCHED_SIZE = 1024 * 1024 };

const struct usm_hash USM_HASHES[] = {
    {"md5", "MD5", 12},        {"sha", "SHA1", 12},       {"sha-224", "SHA224", 16},
    {"sha-256", "SHA256", 24}, {"sha-384", "SHA384", 32}, {"sha-512", "SHA512", 48},
    {NULL, NULL, 0},
};

/* Triple DES with one key three times is DES, and needs no legacy provider. */
const struct usm_cipher USM_CIPHERS[] = {
    {"des", "DES-EDE3-CBC", 16, .is_des = true},
    {"aes", "AES-128-CFB", .key_size = 16},
    {"aes-128", "AES-128-CFB", .key_size = 16},
    {"aes-192", "AES-192-CFB", .key_size = 24},
    {"aes-256", "AES-256-CFB", .key_size = 32},
    {"aes-192-cisco", "AES-192-CFB", 24, .extends_like_cisco = true},
    {"aes-256-cisco", "AES-256-CFB", 32, .extends_like_cisco = true},
    {.name = NULL},
};

static struct text key_text(const struct usm_key *key) {
    return (struct text){(const char *)key->bytes, key->size};
}

static struct usm_key hash_of(const EVP_MD *hash, const struct text *parts, size_t count) {
    struct usm_key key = {.size = EVP_MD_get_size(hash)};
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_DigestInit_ex(context, hash, NULL);
    for (size_t i = 0; i < count; i++)
        EVP_DigestUpdate(context, parts[i].data, parts[i].size);
    EVP_DigestFinal_ex(context, key.bytes, NULL);
    EVP_MD_CTX_free(context);
    return key;
}

struct usm_key usm_master_key(const EVP_MD *hash, struct text passphrase) {
    g_autofree char *stretched = g_malloc(STRETCHED_SIZE + passphrase.size);
    for (size_t size = 0; size < STRETCHED_SIZE; size += passphrase.size)
        memcpy(stretched + size, passphrase.data, passphrase.size);
    struct usm_key key = hash_of(hash, &(struct text){stretched, STRETCHED_SIZE}, 1);
    OPENSSL_cleanse(stretched, STRETCHED_SIZE + passphrase.size);
    return key;
}

struct usm_key usm_local_key(const EVP_MD *hash, const struct usm_key *master,
                             struct text engine_id) {
    return hash_of(hash, (struct text[]){key_text(master), engine_id, key_text(master)}, 3);
}

/* One extension is always enough: no key is over twice the shortest hash. */
struct usm_key usm_cipher_key(const EVP_MD *hash, const struct usm_cipher *cipher,
                              const struct usm_key *master, struct text engine_id) {
    struct usm_key key = usm_local_key(hash, master, engine_id);
    if (key.size >= cipher->key_size)
        return key;
    struct text so_far = key_text(&key);
    struct usm_key more;
    if (cipher->extends_like_cisco) {
        struct usm_key second_master = usm_master_key(hash, so_far);
        more = usm_local_key(hash, &second_master, engine_id);
    } else {
        more = hash_of(hash, &so_far, 1);
    }
    memcpy(key.bytes + key.size, more.bytes, more.size);
    key.size += more.size;
    return key;
}
