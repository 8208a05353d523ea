/* The dashboard's page, and the link that unlocks it. */
#include "admin/pages.h"

#include "web/page.h"

#include <microhttpd.h>

void dashboard_page(const struct request *request, struct reply *reply) {
    (void)request;
    reply->type = "text/html; charset=utf-8";
    web_write_dashboard(&reply->body);
}

static const char *reachable(const char *host) {
    if (!host || !*host || strcmp(host, "0.0.0.0") == 0)
        return "127.0.0.1";
    return strcmp(host, "::") == 0 ? "::1" : host;
}

/* The key is in the fragment, which browsers send to no server or proxy. */
void link_page(const struct request *request, struct reply *reply) {
    const struct admin_settings *admin = &request->relay->settings->admin;
    if (!admin->enabled) {
        reply_error(reply, MHD_HTTP_CONFLICT,
                    "the relay has no admin address; set one, or use weir top");
        return;
    }
    const char *host = reachable(admin->endpoint.host);
    json_t *url =
        json_sprintf(strchr(host, ':') ? "http://[%s]:%s/#key=%s" : "http://%s:%s/#key=%s", host,
                     admin->endpoint.port, request->key);
    reply_json(reply, MHD_HTTP_OK, json_pack("{so ss}", "url", url, "key", request->key));
}
