#include "cli/client.h"

#include "admin/admin.h"

#include <curl/curl.h>
#include <errno.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 60 };

static size_t collect(const char *data, size_t size, size_t count, void *body) {
    buffer_add(body, data, size * count);
    return size * count;
}

static char *url_of(const char *page, const char *const *arguments) {
    GString *url = g_string_new("http://localhost/api/");
    g_string_append_printf(url, "%s?", page);
    for (; *arguments; arguments += 2) {
        if (!arguments[1])
            continue;
        g_string_append_printf(url, "%s=", arguments[0]);
        g_string_append_uri_escaped(url, arguments[1], NULL, FALSE);
        g_string_append_c(url, '&');
    }
    return g_string_free(url, FALSE);
}

static json_t *exchange(const char *socket_path, const struct text *posted, const char *url,
                        GError **error) {
    struct buffer body = {0};
    long status = 0;
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket_path);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    if (posted) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, posted->data);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)posted->size);
    }
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    g_autoptr(json_t) answer =
        result == CURLE_OK ? json_loadb(body.data, body.size, 0, NULL) : NULL;
    buffer_free(&body);
    if (!answer)
        fail(error, "the relay did not answer (%s); is it still running?",
             curl_easy_strerror(result));
    else if (status != 200)
        (status == 400 ? fail_wrong_call
                       : fail)(error, "%s", json_string_value(json_object_get(answer, "error")));
    return answer && status == 200 ? g_steal_pointer(&answer) : NULL;
}

json_t *client_call(const char *state_dir, const struct text *posted, const char *page,
                    const char *const *arguments, GError **error) {
    int directory;
    g_autofree char *socket_path = control_socket_path(state_dir, &directory);
    g_autofree char *url = url_of(page, arguments);
    json_t *answer = NULL;
    if (socket_path && access(socket_path, W_OK) == 0)
        answer = exchange(socket_path, posted, url, error);
    else if (errno == ENOENT)
        fail(error,
             "no relay is running with state_dir %s; start one, or pass its configuration with -c",
             state_dir);
    else
        fail_errno(error, "cannot reach the relay in %s; run as its user", state_dir);
    if (socket_path)
        close(directory);
    return answer;
}
