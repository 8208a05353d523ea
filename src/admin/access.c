#include "admin/access.h"

#include <microhttpd.h>
#include <string.h>
#include <sys/random.h>

enum { SHORTEST_TOKEN = 16, KEY_BYTES = 16 };

/* Digests are compared, so that the time it takes tells nothing about the secret. */
static char *digest_of(const char *secret) {
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

static bool read_token(const char *path, struct secrets *secrets, GError **error) {
    g_autofree char *contents = NULL;
    size_t size;
    if (!g_file_get_contents(path, &contents, &size, error))
        return false;
    if (strlen(contents) < size)
        return fail_wrong_call(error, "%s holds a zero byte; save it as UTF-8", path);
    char *token = g_strstrip(contents + (g_str_has_prefix(contents, "\xef\xbb\xbf") ? 3 : 0));
    if (strlen(token) < SHORTEST_TOKEN)
        return fail_wrong_call(error, "the admin token in %s needs at least %d characters", path,
                               SHORTEST_TOKEN);
    secrets->token_digest = digest_of(token);
    return true;
}

bool secrets_init(struct secrets *secrets, const char *token_file, GError **error) {
    uint8_t random[KEY_BYTES];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return fail_errno(error, "cannot make the dashboard's key");
    GString *key = g_string_new("");
    for (size_t i = 0; i < sizeof random; i++)
        g_string_append_printf(key, "%02x", random[i]);
    secrets->key = g_string_free(key, FALSE);
    return !token_file || read_token(token_file, secrets, error);
}

void secrets_destroy(struct secrets *secrets) {
    g_free(secrets->key);
    g_free(secrets->token_digest);
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* A web page can make the operator's browser reach loopback through a name that the page's owner
 * controls, but not under an address or "localhost". */
static bool names_this_machine(const char *host_header) {
    g_autofree char *url = g_strconcat("http://", host_header, NULL);
    g_autofree char *host = NULL;
    g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL);
    return !*host_header ||
           (host && (g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0));
}

/* Such a page cannot read the answer, but can see whether it is an error, and time it. */
static bool is_for_foreign_page(struct MHD_Connection *connection) {
    return g_str_has_suffix(header(connection, "Sec-Fetch-Site"), "-site");
}

/* Secrets count only in a header, which a browser never adds by itself as it would a cookie. */
enum access access_of(const struct secrets *secrets, struct MHD_Connection *connection) {
    const char scheme[] = "Bearer ";
    const char *authorization = header(connection, MHD_HTTP_HEADER_AUTHORIZATION);
    if (g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) == 0) {
        g_autofree char *digest = digest_of(authorization + strlen(scheme));
        g_autofree char *key_digest = digest_of(secrets->key);
        if (strcmp(digest, key_digest) == 0)
            return ACCESS_OPERATE;
        if (g_strcmp0(digest, secrets->token_digest) == 0)
            return ACCESS_READ;
    }
    if (secrets->token_digest)
        return ACCESS_PROBE;
    bool is_local = names_this_machine(header(connection, MHD_HTTP_HEADER_HOST));
    return is_local && !is_for_foreign_page(connection) ? ACCESS_READ : ACCESS_STRANGER;
}
