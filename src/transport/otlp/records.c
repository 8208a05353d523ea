#include "transport/otlp/records.h"

#include "scan/vector.h"
#include "transport/http/body.h"
#include "transport/otlp/identity.h"
#include "transport/otlp/schema.h"

#define MEMBER PB_KEY(GROUP_MEMBERS, WIRE_BYTES)
#define RESOURCE_LOGS PB_KEY(REQUEST_RESOURCE_LOGS, WIRE_BYTES)

/* Each event gets a copy of its resource and scope, so a small request could make very many bytes.
 */
enum { MOST_EXPANSION = 8 };

struct census {
    size_t records;
    uint64_t copied; /* bytes of resources and scopes */
    bool is_broken;
    bool has_trailers;
};

static void count_scope(struct text scope, struct census *census) {
    size_t records = 0;
    size_t shared = scope.size;
    struct pb_walk walk = pb_walk(scope);
    const char *first = text_end(scope);
    for (; pb_step_to(&walk, MEMBER); records++) {
        first = MIN(first, walk.start);
        shared -= pb_whole_field(&walk).size;
    }
    census->has_trailers |= (size_t)(first - scope.data) < shared;
    census->records += records;
    census->copied += (uint64_t)records * shared;
    census->is_broken |= walk.is_broken;
}

static void count_resource(struct text resource, struct census *census) {
    size_t before = census->records;
    size_t shared = resource.size;
    struct pb_walk walk = pb_walk(resource);
    while (pb_step_to(&walk, MEMBER)) {
        count_scope(walk.bytes, census);
        shared -= pb_whole_field(&walk).size;
    }
    census->copied += (uint64_t)(census->records - before) * shared;
    census->is_broken |= walk.is_broken;
}

enum outcome records_open(struct record_reader *reader, struct text request,
                          size_t max_inflated_size) {
    struct census census = {0};
    struct pb_walk walk = pb_walk(request);
    while (pb_step_to(&walk, RESOURCE_LOGS))
        count_resource(walk.bytes, &census);
    if (walk.is_broken || census.is_broken)
        return OUTCOME_BAD_OTLP;
    if (census.records > MOST_PIECES)
        return OUTCOME_TOO_MANY_EVENTS;
    if (census.copied > (uint64_t)MOST_EXPANSION * max_inflated_size)
        return OUTCOME_EXPANDS_TOO_FAR;
    reader->count = census.records;
    reader->has_trailers = census.has_trailers;
    reader->resources = pb_walk(request);
    return OUTCOME_SUCCESS;
}

/* Puts all but the group's members in `kept`, and returns its resource or scope. */
static struct text keep_group(struct buffer *kept, struct text group, uint32_t kept_as,
                              bool ends_with_members) {
    struct text head = TEXT("");
    size_t start = pb_open(kept, kept_as);
    for (struct pb_walk walk = pb_walk(group); walk.rest.size;) {
        bool is_other = !pb_step_over(&walk, MEMBER) && pb_step(&walk) && walk.key != MEMBER;
        if (!is_other && ends_with_members)
            break;
        if (!is_other)
            continue;
        buffer_add_text(kept, pb_whole_field(&walk));
        head = walk.key == PB_KEY(GROUP_HEAD, WIRE_BYTES) ? walk.bytes : head;
    }
    pb_close(kept, start);
    return head;
}

/* Puts the group in the reader's buffers, after the one that it is in. */
static struct surroundings enter(struct record_reader *reader, struct surroundings outer,
                                 struct text group, uint32_t kept_as) {
    struct buffer *json = &reader->json;
    json->size = outer.json_end;
    reader->kept.size = outer.kept_end;
    reader->groups_in_slice.size = 0;
    bool ends_with_members = kept_as == KEPT_SCOPE && !reader->has_trailers;
    struct text head = keep_group(&reader->kept, group, kept_as, ends_with_members);
    if (kept_as == KEPT_RESOURCE)
        reader->host = otlp_identify(head, &reader->workload);
    char *room = buffer_reserve(json, otlp_json_room(head));
    char *end = (kept_as == KEPT_RESOURCE ? otlp_put_resource : otlp_put_scope)(room, head);
    json->size += end ? end - room : 0;
    return (struct surroundings){pb_walk(group), json->size, reader->kept.size,
                                 end && outer.is_sound};
}

G_GNUC_NO_INLINE static void enter_next_scope(struct record_reader *reader) {
    while (!pb_step_to(&reader->resource.members, MEMBER)) {
        pb_step_to(&reader->resources, RESOURCE_LOGS);
        reader->resource = enter(reader, (struct surroundings){.is_sound = true},
                                 reader->resources.bytes, KEPT_RESOURCE);
    }
    reader->scope = enter(reader, reader->resource, reader->resource.members.bytes, KEPT_SCOPE);
}

/* There must be one more. */
static void reach_record(struct record_reader *reader) {
    while (!reader->is_at_record && !pb_step_to(&reader->scope.members, MEMBER))
        enter_next_scope(reader);
    reader->is_at_record = true;
}

/* Once the slice has a message, its scratch must not move. */
static bool find_room(const struct record_reader *reader, struct slice *slice) {
    size_t needed = otlp_json_room(reader->scope.members.bytes) + reader->json.size +
                    reader->kept.size + reader->workload.size;
    if (!slice->count)
        buffer_reserve(&slice->scratch, MAX(needed, SLICE_BYTES));
    return !slice->count || slice->scratch.size + needed <= SLICE_BYTES;
}

static struct text copy_to(struct buffer *scratch, const struct buffer *bytes) {
    buffer_add_text(scratch, buffer_text(bytes));
    return text_after(buffer_text(scratch), scratch->size - bytes->size);
}

/* Returns its JSON, which is empty if the record is broken. */
static struct text write_record(struct record_reader *reader, struct buffer *scratch,
                                struct outline *outline) {
    char *start = scratch->data + scratch->size;
    *start = '{';
    char *end = reader->scope.is_sound ? otlp_put_record(start + 1, reader->scope.members.bytes,
                                                         &reader->recent, outline)
                                       : NULL;
    if (!end)
        return TEXT("");
    outline->resource = (struct text){end, reader->resource.json_end - strlen(",")};
    end = put_padded(end, buffer_text(&reader->json));
    end[-1] = '}';
    scratch->size += end - start;
    return text_between(start, end);
}

static void wrap_record(struct record_reader *reader, struct slice *slice) {
    if (!reader->groups_in_slice.size) {
        reader->groups_in_slice = copy_to(&slice->scratch, &reader->kept);
        reader->workload_in_slice = copy_to(&slice->scratch, &reader->workload);
    }
    struct log_record *record = &slice->records[slice->count];
    record->protobuf = pb_whole_field(&reader->scope.members);
    record->groups = reader->groups_in_slice;
    struct wrapping *wrapping = slice_wrap(slice, slice->count);
    wrapping->otlp = record;
    wrapping->workload = reader->workload_in_slice;
    wrapping->host = reader->host;
}

HOT_LOOP bool records_fill(struct record_reader *reader, const struct sender *sender,
                           size_t max_event_size, struct slice *slice) {
    reader->groups_in_slice.size = 0;
    for (; reader->taken < reader->count && slice->count < SLICE_MESSAGES; reader->taken++) {
        reach_record(reader);
        if (!find_room(reader, slice))
            break;
        reader->is_at_record = false;
        struct text json =
            write_record(reader, &slice->scratch, &slice->records[slice->count].outline);
        reader->rejected += !json.size;
        if (!json.size)
            continue;
        unsigned flags = MESSAGE_ONE_LINE | (json.size > max_event_size ? MESSAGE_OVERSIZE : 0);
        slice->messages[slice->count] = (struct message){json, sender, .flags = flags};
        wrap_record(reader, slice);
        slice->count++;
    }
    return reader->taken == reader->count;
}

enum outcome records_outcome(const struct record_reader *reader) {
    return reader->count && reader->rejected == reader->count ? OUTCOME_BAD_OTLP : OUTCOME_SUCCESS;
}

void records_write_response(const struct record_reader *reader, struct buffer *protobuf) {
    if (!reader->rejected)
        return;
    size_t start = pb_open(protobuf, RESPONSE_PARTIAL_SUCCESS);
    pb_add_number(protobuf, PB_KEY(PARTIAL_REJECTED, WIRE_VARINT), reader->rejected);
    pb_add_bytes(protobuf, PARTIAL_MESSAGE,
                 TEXT("these records or their resources are damaged, or nest values over 48 deep"));
    pb_close(protobuf, start);
}

void records_free(struct record_reader *reader) {
    buffer_free(&reader->json);
    buffer_free(&reader->kept);
    buffer_free(&reader->workload);
}
