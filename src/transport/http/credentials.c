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

struct credentials *credentials_attach(struct credentials *credentials, gnutls_session_t session) {
    static const gnutls_typed_vdata_st for_clients = {GNUTLS_DT_KEY_PURPOSE_OID,
                                                      (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0};
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials->certificates);
    if (credentials->verifies) {
        gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
        gnutls_session_set_verify_cert2(session, (gnutls_typed_vdata_st *)&for_clients, 1, 0);
    }
    return g_atomic_rc_box_acquire(credentials);
}

bool credentials_were_agreed(gnutls_session_t session, GError **error) {
    char *agreement = gnutls_session_get_desc(session);
    bool is_agreed = agreement;
    gnutls_free(agreement);
    if (is_agreed)
        return true;
    unsigned status = gnutls_session_get_verify_cert_status(session);
    gnutls_datum_t words;
    if (!status || status == UINT_MAX ||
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
