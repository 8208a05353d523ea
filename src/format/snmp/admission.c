#include "format/snmp/admission.h"

struct hearing {
    struct snmp_settings *settings;
    const struct snmp_message *message;
    const struct sender *sender;
};

/* Once for each user or, where there are no users, each sender. */
static void warn(const struct hearing *hearing, const char *event, const char *advice) {
    bool is_v3 = hearing->message->version == SNMP_V3;
    struct text user = hearing->message->usm.user;
    if (!snmp_is_news(hearing->settings, event, is_v3 ? user : sender_name(hearing->sender)))
        return;
    log_event(hearing->settings->log, LOG_WARNING, event,
              json_pack("{so* ss ss}", "user", is_v3 ? json_from_text(user) : NULL, "sender",
                        hearing->sender->name, "message", advice));
}

static bool is_listed(const struct snmp_settings *settings, struct text community) {
    bool found = false;
    for (size_t i = 0; i < settings->community_count; i++)
        found |= community.size == settings->communities[i].size &&
                 CRYPTO_memcmp(community.data, settings->communities[i].data, community.size) == 0;
    return found;
}

static enum standing check_community(const struct hearing *hearing) {
    const struct snmp_settings *settings = hearing->settings;
    if (!settings->checks_communities || is_listed(settings, hearing->message->community))
        return STANDING_GOOD;
    warn(hearing, "snmp_wrong_community", "Its community is not in snmp.communities.");
    return STANDING_REFUSED;
}

static struct admission admit_unreadable(const struct hearing *hearing,
                                         const struct usm_user *user) {
    warn(hearing, "snmp_key_missing",
         user ? "Its traps cannot be decrypted; check privacy and privacy_passphrase."
              : "Its traps are encrypted; add this user to snmp.users.");
    return (struct admission){hearing->settings->forwards_unreadable ? STANDING_UNREADABLE
                                                                     : STANDING_REFUSED,
                              user, user ? USM_DECRYPTION_ERROR : USM_UNKNOWN_USER};
}

static struct admission check_user(const struct hearing *hearing, struct usm_opening opening) {
    const struct snmp_settings *settings = hearing->settings;
    const struct usm_user *user = opening.user;
    uint8_t flags = hearing->message->usm.flags;
    if (opening.is_forged) {
        warn(hearing, "snmp_wrong_digest", "Its digest is wrong; check auth and auth_passphrase.");
        return (struct admission){STANDING_REFUSED, .report = USM_WRONG_DIGEST};
    }
    if (user && usm_user_level(user) & ~flags) {
        warn(hearing, "snmp_level_too_low", "It sends with less security than snmp.users asks.");
        return (struct admission){STANDING_REFUSED, .report = USM_UNSUPPORTED_LEVEL};
    }
    if (!hearing->message->pdu.type)
        return admit_unreadable(hearing, user);
    if (!user && (settings->users.count || settings->checks_communities)) {
        warn(hearing, "snmp_unknown_user", "This user is not in snmp.users.");
        return (struct admission){STANDING_REFUSED, .report = USM_UNKNOWN_USER};
    }
    if (usm_can_seal(user, flags))
        return (struct admission){STANDING_GOOD, .user = user};
    warn(
        hearing, "snmp_key_missing",
        "Without this user's key in snmp.users, weir cannot check, mark or acknowledge its traps.");
    return (struct admission){STANDING_GOOD, user, USM_UNKNOWN_USER};
}

/* For a message that expects an answer, of which the receiver's engine is the authority. */
static struct admission admit_request(const struct hearing *hearing, struct usm_opening opening,
                                      weir_time now) {
    const struct local_engine *engine = &hearing->settings->engine;
    const struct usm_header *usm = &hearing->message->usm;
    if (!text_equal(usm->engine_id, local_engine_id(engine))) {
        if (!usm->engine_id.size || hearing->message->pdu.type != PDU_INFORM)
            return (struct admission){STANDING_NO_EVENT, .report = USM_UNKNOWN_ENGINE};
        warn(hearing, "snmp_wrong_engine",
             "Its informs are for another engine; set snmp.engine_id to the one that it expects.");
        return (struct admission){STANDING_REFUSED, .report = USM_UNKNOWN_ENGINE};
    }
    if (usm->flags & USM_AUTH && opening.user && opening.user->auth &&
        !local_engine_is_timely(engine, usm->time, now))
        return (struct admission){STANDING_NO_EVENT, opening.user, USM_NOT_IN_TIME_WINDOW};
    return check_user(hearing, opening);
}

static bool is_request(const struct snmp_settings *settings, const struct snmp_message *message) {
    const struct usm_header *usm = &message->usm;
    if (!settings->engine.boots)
        return false;
    if (message->pdu.type == PDU_INFORM)
        return true;
    bool is_for_us =
        !usm->engine_id.size || text_equal(usm->engine_id, local_engine_id(&settings->engine));
    /* Some agents set the flag on traps too, so an unreadable message goes by its engine. */
    return usm->flags & USM_REPORTABLE &&
           (message->pdu.type ? message->pdu.type == PDU_GET : is_for_us);
}

static struct admission admit_v3(const struct hearing *hearing, struct usm_opening opening,
                                 struct moment now) {
    const struct snmp_message *message = hearing->message;
    if (is_request(hearing->settings, message))
        return admit_request(hearing, opening, now.monotonic);
    struct admission admission = check_user(hearing, opening);
    bool is_authentic =
        admission.standing == STANDING_GOOD && !admission.report && message->usm.flags & USM_AUTH;
    if (is_authentic && message->pdu.type == PDU_TRAP &&
        !clocks_observe(hearing->settings->clocks, &message->usm, now.wall)) {
        warn(hearing, "snmp_stale_trap",
             "A trap is behind its device's clock: a replay, or a device that counts no boots.");
        admission.standing = STANDING_STALE;
    }
    admission.report = 0;
    return admission;
}

struct admission snmp_admit(struct snmp_settings *settings, struct keyring *keyring,
                            struct snmp_message *message, const struct sender *sender,
                            struct moment now) {
    struct hearing hearing = {settings, message, sender};
    struct admission admission = message->version == SNMP_V3
                                     ? admit_v3(&hearing, keyring_open(keyring, message), now)
                                     : (struct admission){.standing = check_community(&hearing)};
    if (message->pdu.type && !pdu_is_notification(&message->pdu))
        admission.standing = STANDING_NO_EVENT;
    return admission;
}
