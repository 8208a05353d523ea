#include "transport/http/credentials.h"

#include <gnutls/x509.h>
#include <openssl/x509.h>

struct credentials {
    gnutls_certificate_credentials_t certificates;
    bool verifies;
    bool names_sender;
};

static void clear(void *data) {
    gnutls_certificate_free_credentials(((struct credentials *)data)->certificates);
}

void credentials_release(struct credentials *credentials) {
    g_atomic_rc_box_release_full(credentials, clear);
}

struct credentials *credentials_load(const struct tls_settings *settings, GError **error) {
    struct credentials *credentials = g_atomic_rc_box_new(struct credentials);
    *credentials = (struct credentials){NULL, settings->verifies, settings->names_sender};
    int result = gnutls_certificate_allocate_credentials(&credentials->certificates);
    if (result >= 0)
        result =
            gnutls_certificate_set_x509_key_file(credentials->certificates, settings->cert_file,
                                                 settings->key_file, GNUTLS_X509_FMT_PEM);
    if (result >= 0 && settings->verifies)
        result = gnutls_certificate_set_x509_trust_file(credentials->certificates,
                                                        settings->ca_file, GNUTLS_X509_FMT_PEM);
    if (result >= 0)
        return credentials;
    fail(error, "cannot use these files for HTTPS: %s", gnutls_strerror(result));
    credentials_release(credentials);
    return NULL;
}

static int verify(gnutls_session_t session) {
    gnutls_typed_vdata_st for_clients = {GNUTLS_DT_KEY_PURPOSE_OID,
                                         (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0};
    struct greeting *greeting = gnutls_session_get_ptr(session);
    int result = gnutls_certificate_verify_peers(session, &for_clients, 1, &greeting->objections);
    return result < 0 || greeting->objections ? GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR : 0;
}

static int on_finished(gnutls_session_t session, unsigned type, unsigned when, unsigned is_incoming,
                       const gnutls_datum_t *message) {
    (void)type, (void)when, (void)message;
    ((struct greeting *)gnutls_session_get_ptr(session))->is_finished |= is_incoming;
    return 0;
}

struct credentials *credentials_attach(struct credentials *credentials, gnutls_session_t session,
                                       struct greeting *greeting) {
    gnutls_session_set_ptr(session, greeting);
    gnutls_handshake_set_hook_function(session, GNUTLS_HANDSHAKE_FINISHED, GNUTLS_HOOK_POST,
                                       on_finished);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials->certificates);
    if (credentials->verifies) {
        gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
        gnutls_session_set_verify_function(session, verify);
    }
    return g_atomic_rc_box_acquire(credentials);
}

bool greeting_succeeded(const struct greeting *greeting, GError **error) {
    if (greeting->is_finished)
        return true;
    unsigned status = greeting->objections;
    gnutls_datum_t words;
    if (!status ||
        gnutls_certificate_verification_status_print(status, GNUTLS_CRT_X509, &words, 0) < 0)
        return fail(error, "the TLS handshake failed");
    fail(error, "the other end's certificate is not accepted: %s", g_strchomp((char *)words.data));
    gnutls_free(words.data);
    return false;
}

bool credentials_name_sender(const struct credentials *credentials, gnutls_session_t session,
                             struct sender *sender, GError **error) {
    if (!credentials->names_sender)
        return true;
    const gnutls_datum_t *chain = gnutls_certificate_get_peers(session, &(unsigned){0});
    const unsigned char *encoded = chain ? chain->data : NULL;
    X509 *certificate = chain ? d2i_X509(NULL, &encoded, chain->size) : NULL;
    bool is_named = tls_name_after(certificate, sender, error);
    X509_free(certificate);
    return is_named;
}
