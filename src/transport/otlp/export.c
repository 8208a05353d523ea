#include "transport/otlp/export.h"

#include "transport/otlp/schema.h"

/* A ResourceLogs or ScopeLogs at the end of the body, to which more may be added. */
struct group {
    size_t start; /* 0 unless one is open */
    size_t head_size;
    size_t least_size;
};

struct request {
    struct buffer *body;
    struct group resource;
    struct group scope;
    struct buffer room;
};

enum { RECORDS_AT_ONCE = 256 };
enum { LEVEL_INFO = 9, LEVEL_WARN = 13, LEVEL_ERROR = 17, LEVEL_FATAL = 21 };

/* A receiver would refuse the whole request for one string that is not UTF-8. */
static void add_string_value(struct buffer *out, uint32_t number, struct text text) {
    g_autofree char *mended = !text.size || g_utf8_validate_len(text.data, text.size, NULL)
                                  ? NULL
                                  : g_utf8_make_valid(text.data, (gssize)text.size);
    size_t value = pb_open(out, number);
    pb_add_bytes(out, VALUE_STRING, mended ? text_of(mended) : text);
    pb_close(out, value);
}

static void add_attribute(struct buffer *out, uint32_t number, struct text key, struct text value) {
    size_t pair = pb_open(out, number);
    pb_add_bytes(out, PAIR_KEY, key);
    add_string_value(out, PAIR_VALUE, value);
    pb_close(out, pair);
}

/* A syslog priority is finer than weir's severity, which counts where it is the graver. */
static unsigned level_of(const struct parcel *parcel) {
    static const uint8_t of_syslog[] = {21, 19, 18, 17, 13, 10, 9, 5};
    static const uint8_t of_weir[] = {[WEIR_INFO] = LEVEL_INFO,
                                      [WEIR_MINOR] = LEVEL_WARN,
                                      [WEIR_MAJOR] = LEVEL_ERROR,
                                      [WEIR_CRITICAL] = LEVEL_FATAL,
                                      [WEIR_CLEARED] = LEVEL_INFO};
    unsigned level = of_weir[MIN(parcel->event->severity, WEIR_CLEARED)];
    struct text start = text_first(parcel->bytes, strlen("<191>"));
    unsigned priority = 0;
    size_t end = 1;
    for (; end < start.size && is_digit(start.data[end]); end++)
        priority = 10 * priority + start.data[end] - '0';
    if (end == 1 || end >= start.size || *start.data != '<' || start.data[end] != '>')
        return level;
    return level == LEVEL_INFO ? of_syslog[priority % 8] : MAX(level, of_syslog[priority % 8]);
}

static bool is_group_of(const struct buffer *body, struct group group, struct text head) {
    return group.start &&
           text_equal((struct text){body->data + group.start, group.head_size}, head);
}

static void close_group(struct buffer *body, struct group *group) {
    if (group->start)
        pb_close_sized(body, group->start, group->least_size);
    group->start = 0;
}

static void open_group(struct buffer *body, struct group *group, uint32_t number, struct text head,
                       size_t coming) {
    close_group(body, group);
    size_t least = head.size + coming;
    *group = (struct group){pb_open_sized(body, number, least), head.size, least};
    buffer_add_text(body, head);
}

/* For records of at least that size in all. Only neighbours share a resource or a scope, so that
 * the order stays. */
static void enter_groups(struct request *request, struct text resource, struct text scope,
                         size_t coming) {
    if (!is_group_of(request->body, request->resource, resource)) {
        close_group(request->body, &request->scope);
        open_group(request->body, &request->resource, REQUEST_RESOURCE_LOGS, resource,
                   scope.size + coming);
    }
    if (!is_group_of(request->body, request->scope, scope))
        open_group(request->body, &request->scope, GROUP_MEMBERS, scope, coming);
}

/* Takes the first, and those after it that have its resource and scope. Returns how many. */
static size_t add_neighbours(struct request *request, const struct event *const *events,
                             size_t count) {
    struct text groups = (*events)->context;
    size_t taken = 0;
    size_t size = 0;
    do
        size += events[taken++]->tags[TAG_OTLP].size;
    while (taken < count && text_equal_often_same(events[taken]->context, groups));
    enter_groups(request, pb_bytes_in(groups, KEPT_RESOURCE), pb_bytes_in(groups, KEPT_SCOPE),
                 size);
    for (size_t i = 0; i < taken;) { /* those that still lie as they came make one copy */
        struct text run = events[i++]->tags[TAG_OTLP];
        while (i < taken && events[i]->tags[TAG_OTLP].data == text_end(run))
            run.size += events[i++]->tags[TAG_OTLP].size;
        buffer_add_text(request->body, run);
    }
    return taken;
}

static void add_records(struct request *request, const struct event *const *events, size_t count) {
    for (size_t taken = 0; taken < count;)
        taken += add_neighbours(request, events + taken, count - taken);
}

/* Takes some of those that came as OTLP, from the first on. Returns how many. */
static size_t add_parcelled_records(struct request *request, struct parcel *const *parcels,
                                    size_t count) {
    const struct event *events[RECORDS_AT_ONCE];
    size_t taken = 0;
    for (size_t size = request->body->size;
         taken < MIN(count, RECORDS_AT_ONCE) && size < FULL_BODY &&
         parcels[taken]->state == PARCEL_OPEN && event_has_tag(parcels[taken]->event, TAG_OTLP);
         taken++) {
        events[taken] = parcels[taken]->event;
        size += events[taken]->tags[TAG_OTLP].size + events[taken]->context.size;
    }
    add_records(request, events, taken);
    return taken;
}

static void add_other_event(struct request *request, const struct parcel *parcel,
                            const struct consignment *consignment) {
    const struct event *event = parcel->event;
    struct buffer *body = request->body;
    request->room.size = 0;
    size_t resource = pb_open(&request->room, GROUP_HEAD);
    add_attribute(&request->room, RESOURCE_ATTRIBUTES, TEXT("host.name"), origin_of(event));
    pb_close(&request->room, resource);
    enter_groups(request, buffer_text(&request->room), TEXT(""), parcel->bytes.size);
    size_t record = pb_open(body, GROUP_MEMBERS);
    pb_add_number(body, PB_KEY(RECORD_TIME, WIRE_64),
                  MAX(consignment_time_of(consignment, event), 0));
    pb_add_number(body, PB_KEY(RECORD_SEVERITY_NUMBER, WIRE_VARINT), level_of(parcel));
    add_string_value(body, RECORD_BODY, parcel->bytes);
    pb_add_number(body, PB_KEY(RECORD_OBSERVED_TIME, WIRE_64), event->arrival.wall);
    pb_close(body, record);
}

static void finish(struct request *request) {
    close_group(request->body, &request->scope);
    close_group(request->body, &request->resource);
    buffer_free(&request->room);
}

void otlp_export_records(const struct event *const *events, size_t count, struct buffer *body) {
    struct request request = {.body = body};
    add_records(&request, events, count);
    finish(&request);
}

size_t otlp_export(struct parcel *const *parcels, size_t count,
                   const struct consignment *consignment, struct buffer *body) {
    struct request request = {.body = body};
    size_t taken = 0;
    while (taken < count && body->size < FULL_BODY && parcels[taken]->state == PARCEL_OPEN) {
        if (event_has_tag(parcels[taken]->event, TAG_OTLP))
            taken += add_parcelled_records(&request, parcels + taken, count - taken);
        else
            add_other_event(&request, parcels[taken++], consignment);
    }
    finish(&request);
    return taken;
}
