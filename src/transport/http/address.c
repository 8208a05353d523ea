#include "transport/http/http.h"

bool http_read_address(struct setting setting, struct endpoint *endpoint) {
    g_autoptr(GUri) uri = g_uri_parse(endpoint->url, G_URI_FLAGS_ENCODED, NULL);
    if (uri && g_uri_get_userinfo(uri)) {
        setting_problem(setting, "a password in an address would reach the log; write user: NAME "
                                 "and password: {file: PATH} beside it");
        return false;
    }
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || !g_uri_get_port(uri) || g_uri_get_fragment(uri)) {
        setting_problem(setting, "write the address as in %s://127.0.0.1:8088/PATH",
                        endpoint->transport->scheme);
        return false;
    }
    struct config *config = setting.config;
    int usual_port = endpoint->transport->uses_tls ? 443 : 80;
    int port = g_uri_get_port(uri) < 0 ? usual_port : g_uri_get_port(uri);
    endpoint->host = config_keep(config, g_strdup(host), g_free);
    endpoint->port = config_keep(config, g_strdup_printf("%d", port), g_free);
    endpoint->resource = config_keep(config, g_strdup(g_uri_get_path(uri)), g_free);
    /* The address is shown in logs and metrics, and a query may hold a key. */
    endpoint->query = config_keep(config, g_strdup(g_uri_get_query(uri)), g_free);
    endpoint->url =
        config_keep(config, g_strndup(endpoint->url, strcspn(endpoint->url, "?")), g_free);
    return true;
}
