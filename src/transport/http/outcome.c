#include "transport/http/outcome.h"

#include "base/json.h"

struct meaning {
    unsigned status;
    unsigned hec_code;
    const char *text;
    const char *hec_text; /* where Splunk has its own words, which clients compare */
};

static const struct meaning MEANINGS[] = {
    [OUTCOME_SUCCESS] = {200, 0, "Success", NULL},
    [OUTCOME_HEALTHY] = {200, 17, "HEC is healthy", NULL},
    [OUTCOME_UNHEALTHY] = {503, 18, "HEC is unhealthy, queues are full", NULL},
    [OUTCOME_BUSY] = {503, 9, "weir has no room for events now; send them again", "Server is busy"},
    [OUTCOME_NO_TOKEN] = {401, 2, "send a token as Authorization: Bearer", "Token is required"},
    [OUTCOME_BAD_AUTHORIZATION] = {401, 3, "send the token as Authorization: Bearer",
                                   "Invalid authorization"},
    [OUTCOME_UNKNOWN_TOKEN] = {401, 4, "the token is not known", "Invalid token"},
    [OUTCOME_NOT_FOUND] = {404, 404,
                           "no such path; post to the input's own, or /services/collector", NULL},
    [OUTCOME_WRONG_METHOD] = {405, 405, "use POST", NULL},
    [OUTCOME_NO_ACKS] = {400, 14, "ACK is disabled", NULL},
    [OUTCOME_TOO_SLOW] = {408, 408, "the request took longer than request_timeout", NULL},
    [OUTCOME_BODY_TOO_LARGE] = {413, 413, "the body is larger than max_body_size", NULL},
    [OUTCOME_INFLATED_TOO_LARGE] = {413, 413, "the body inflates beyond max_inflated_size", NULL},
    [OUTCOME_TOO_MANY_EVENTS] = {413, 413, "a request can hold a million events at most", NULL},
    [OUTCOME_UNKNOWN_ENCODING] = {415, 415, "Content-Encoding can be gzip or deflate", NULL},
    [OUTCOME_BAD_GZIP] = {400, 6, "the compressed body is damaged or cut short", NULL},
    [OUTCOME_NO_DATA] = {400, 5, "No data", NULL},
    [OUTCOME_BAD_JSON] = {400, 6, "send a JSON object, an array, or one object on each line",
                          "Invalid data format"},
    [OUTCOME_TOO_DEEP] = {400, 6, "JSON can be nested 256 deep at most", NULL},
    [OUTCOME_EVENT_MISSING] = {400, 12, "Event field is required", NULL},
    [OUTCOME_EVENT_BLANK] = {400, 13, "Event field cannot be blank", NULL},
};

unsigned reply_status(struct reply reply) {
    return reply.is_hec && reply.outcome == OUTCOME_UNKNOWN_TOKEN ? 403
                                                                  : MEANINGS[reply.outcome].status;
}

const char *reply_header(struct reply reply, const char **name) {
    static const struct {
        unsigned status;
        const char *name;
        const char *value;
    } headers[] = {{401, "WWW-Authenticate", "Bearer"},
                   {405, "Allow", "POST, PUT, OPTIONS"},
                   {415, "Accept-Encoding", "gzip, deflate"},
                   {503, "Retry-After", "1"},
                   {0, NULL, NULL}};
    size_t i = 0;
    while (headers[i].name && headers[i].status != reply_status(reply))
        i++;
    *name = headers[i].name;
    return headers[i].value;
}

void reply_write_body(struct reply reply, struct buffer *out) {
    const struct meaning *meaning = &MEANINGS[reply.outcome];
    if (reply.is_hec) {
        JSON_WRITE_RAW(out, "{\"text\":");
        json_write_string(out, text_of(meaning->hec_text ? meaning->hec_text : meaning->text));
        JSON_WRITE_RAW(out, ",\"code\":");
        json_write_count(out, meaning->hec_code);
        if (reply.outcome >= OUTCOME_BAD_JSON) {
            JSON_WRITE_RAW(out, ",\"invalid-event-number\":");
            json_write_count(out, reply.events);
        }
    } else if (reply.outcome == OUTCOME_SUCCESS) {
        JSON_WRITE_RAW(out, "{\"accepted\":");
        json_write_count(out, reply.events);
    } else {
        JSON_WRITE_RAW(out, "{\"error\":");
        json_write_string(out, text_of(meaning->text));
    }
    JSON_WRITE_RAW(out, "}");
}
