#include "gate/wrapping.h"

#include "base/check.h"

static void apply(const struct message *message, struct event *event) {
    const struct wrapping *wrapping = message->meta->wrapping;
    if (message->flags & MESSAGE_OVERSIZE)
        event->reason = WEIR_OVERSIZE;
    if (!event->host.size)
        event->host = text_first(wrapping->host, WEIR_NAME_MAX);
    if (wrapping->holds_event)
        event->flags &= ~EVENT_UNPARSED;
    if (wrapping->envelope.size)
        event_set_tag(event, TAG_ENVELOPE, wrapping->holds_event ? TEXT("") : wrapping->envelope);
    if (wrapping->otlp) {
        event_set_tag(event, TAG_OTLP, wrapping->otlp->protobuf);
        event->context = wrapping->otlp->groups;
    }
    if (wrapping->action.size)
        event_set_tag(event, TAG_ACTION, wrapping->action);
}

/* Each makes one event, so that many can be decoded before any gets its wrapping. Returns how many
 * it took. */
static size_t decode_otlp(const struct format *format, void *decoder,
                          const struct message *messages, size_t count, struct batch *batch) {
    const size_t in_nearest_cache = 128;
    size_t taken = 1;
    for (size_t room = batch_make_room(batch, MIN(count, in_nearest_cache));
         taken < room && message_record(&messages[taken]);)
        taken++;
    struct event *events = &batch->events[batch->count];
    format->decode(decoder, messages, taken, batch);
    CHECK(events + taken == batch->events + batch->count);
    for (size_t i = 0; i < taken; i++)
        apply(&messages[i], &events[i]);
    return taken;
}

void wrapping_decode(const struct format *format, void *decoder, const struct message *messages,
                     size_t count, struct batch *batch, bool *has_wrappings) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        if (message_record(&messages[first])) {
            end += decode_otlp(format, decoder, messages + first, count - first, batch);
            continue;
        }
        while (end < count && !message_wrapping(&messages[end++]))
            continue;
        format->decode(decoder, messages + first, end - first, batch);
        if (message_wrapping(&messages[end - 1])) {
            apply(&messages[end - 1], &batch->events[batch->count - 1]);
            *has_wrappings = true;
        }
    }
}

void wrapping_restore_envelopes(struct batch *batch) {
    for (struct event *event = batch->events; event < batch->events + batch->count; event++)
        if (event_has_tag(event, TAG_ENVELOPE) && !event->tags[TAG_ENVELOPE].size)
            event->payload = event->meta->wrapping->envelope;
}
