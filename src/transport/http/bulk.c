/* The _bulk API of Elasticsearch and OpenSearch. */
#include "transport/http/protocol.h"

#include "base/json.h"
#include "transport/http/json_walk.h"

/* `create` is the one action that both indexes and data streams take. */
static void write_item(const struct parcel *parcel, const struct consignment *consignment,
                       const struct placement *placement, struct buffer *body) {
    struct text index = event_has_tag(parcel->event, TAG_INDEX)
                            ? event_tag(parcel->event, TAG_INDEX)
                            : placement->index;
    JSON_WRITE_RAW(body, "{\"create\":{");
    if (index.size) {
        JSON_WRITE_RAW(body, "\"_index\":");
        json_write_string(body, index);
    }
    JSON_WRITE_RAW(body, "}}\n");
    write_document(parcel, consignment, body);
}

static void refuse(struct parcel *parcel, long status, struct text error) {
    g_autoptr(json_t) parsed = json_loadb(error.data, error.size, 0, NULL);
    const char *type;
    const char *reason;
    g_autofree char *words = json_unpack(parsed, "{ss ss}", "type", &type, "reason", &reason) == 0
                                 ? g_strdup_printf("%ld %s: %s", status, type, reason)
                                 : response_describe((struct response){status, error});
    parcel_refuse(parcel, text_of(words));
}

/* An item is {"create": {"status": 201, ...}}. */
static enum verdict read_item(struct text item, struct parcel *parcel) {
    struct json_walk action = json_walk(item);
    double number = 0;
    if (!json_step(&action) ||
        !text_to_number(json_member(action.value, TEXT("status")), &number) || number < 200 ||
        number > 599)
        return VERDICT_DOWN;
    long status = (long)number;
    if (status == 429 || status >= 500)
        return VERDICT_LATER;
    if (status < 300)
        parcel->state = PARCEL_DONE;
    else
        refuse(parcel, status, json_member(action.value, TEXT("error")));
    return VERDICT_HEARD;
}

static enum verdict read_items(struct response response, struct parcel *const *parcels,
                               size_t count) {
    /* An event's own fault comes as an item, so a 400 is about the address or its parameters. */
    if (response.status / 100 != 2)
        return response.status == 400 ? VERDICT_DOWN : read_status(response, parcels, count);
    struct json_walk walk = json_walk(json_from_member(response.body, TEXT("items")));
    g_autofree struct text *items = g_new0(struct text, count + 1);
    size_t found = 0;
    while (walk.closer == ']' && found <= count && json_step(&walk))
        items[found++] = walk.value;
    if (found != count || walk.fault) /* then no item can be matched with its event */
        return VERDICT_DOWN;
    if (text_equal(json_member(response.body, TEXT("errors")), TEXT("false")))
        return read_status(response, parcels, count);
    enum verdict worst = VERDICT_HEARD;
    for (size_t i = 0; i < count; i++) {
        enum verdict own = read_item(items[i], parcels[i]);
        worst = MAX(worst, own);
    }
    return worst;
}

const struct protocol BULK = {"/_bulk", "application/x-ndjson", "Bearer", write_item, read_items};
