/* TLS for an HTTPS input, in the terms of GnuTLS, which libmicrohttpd is built on. Each connection
 * is given the credentials of the moment and keeps them, so a reload renews a certificate. */
#pragma once

#include "transport/stream/tls.h"

#include <gnutls/gnutls.h>

#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct credentials;

struct credentials *credentials_load(const struct tls_settings *settings, GError **error);

/* How the handshake went. libmicrohttpd frees a session before it tells of the connection's end, so
 * this cannot be asked then. */
struct greeting {
    bool is_finished;
    unsigned objections; /* to the client's certificate */
};

/* Before the handshake. The result is to be released after the session. */
struct credentials *credentials_attach(struct credentials *credentials, gnutls_session_t session,
                                       struct greeting *greeting);
void credentials_release(struct credentials *credentials);

/* For a connection that has ended. Fails, with the reason, if its handshake was never finished. */
bool greeting_succeeded(const struct greeting *greeting, GError **error);

/* Renames the sender after its certificate, if the settings ask for that. */
bool credentials_name_sender(const struct credentials *credentials, gnutls_session_t session,
                             struct sender *sender, GError **error);
