#include "snmp.h"

#include "format/snmp/snmp.h"
#include "fuzz.h"

#define AUTH(hash) "auth: " hash ", auth_passphrase: {env: WEIR_FUZZ_SECRET}"
#define PRIVACY(cipher) ", privacy: " cipher ", privacy_passphrase: {env: WEIR_FUZZ_SECRET}"

/* clang-format off */
const char SNMP_SETTINGS[] =
    "snmp: {engine_id: '656e67696e65',\n" /* "engine", as in the seeds */
    "       users: [{name: open},\n"
    "               {name: sig, " AUTH("sha-256") "},\n"
    "               {name: aes, " AUTH("md5") PRIVACY("aes-256") "},\n"
    "               {name: des, " AUTH("sha") PRIVACY("des") "}]}\n";
/* clang-format on */

struct snmp_peer {
    const struct usm_users *users;
    struct keyring *keyring;
    void *twin;
};

struct snmp_peer *snmp_peer_new(struct config *config, void *settings, const void *encoder) {
    struct snmp_settings *snmp = settings;
    snmp->engine.boots = 1;
    struct snmp_peer *peer = config_keep(config, g_new(struct snmp_peer, 1), g_free);
    *peer = (struct snmp_peer){
        &snmp->users, config_keep(config, keyring_new(&snmp->users), (GDestroyNotify)keyring_free),
        SNMP_INFORMS.new_twin(encoder, config)};
    return peer;
}

void snmp_peer_hear(const struct caller *caller, struct text datagram) {
    (void)caller;
    REQUIRE(snmp_read(datagram, &(struct snmp_message){0}));
}

static void seal(const struct snmp_peer *peer, struct text bytes) {
    struct snmp_message message;
    const struct usm_header *header = &message.usm;
    if (!snmp_read(bytes, &message) || !header->digest.size || *header->digest.data)
        return;
    for (size_t i = 0; i < peer->users->count; i++) {
        const struct usm_user *user = &peer->users->list[i];
        if (!text_equal(user->name, header->user) || !user->auth ||
            user->auth->digest_size != header->digest.size)
            continue;
        keyring_seal(peer->keyring, user, &message);
        REQUIRE(keyring_open(peer->keyring, &message).user == user);
    }
}

void snmp_peer_prepare(struct snmp_peer *peer, struct text bytes) {
    seal(peer, bytes);
    SNMP_INFORMS.read_answer(peer->twin, bytes);
    struct frame frame = {.sender = address_from_v4("\xc0\x00\x02\x01"), .ticket = 1};
    struct buffer request = {0};
    if (SNMP_INFORMS.write_request(peer->twin, &frame, bytes, &request))
        snmp_peer_hear(NULL, buffer_text(&request));
    buffer_free(&request);
}
