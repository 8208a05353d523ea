#include "gate/event_line.h"

#include "base/json.h"

void event_write_fields(struct buffer *out, const struct event *event) {
    JSON_WRITE_RAW(out, "\"time\":");
    json_write_seconds(out, event->arrival.wall);
    JSON_WRITE_RAW(out, ",\"source\":");
    json_write_string(out, event->source);
    JSON_WRITE_RAW(out, ",\"host\":");
    if (event->host.size)
        json_write_string(out, event->host);
    else
        JSON_WRITE_RAW(out, "null");
    JSON_WRITE_RAW(out, ",\"severity\":\"");
    buffer_add_text(out, text_of(weir_severity_name(event->severity)));
    JSON_WRITE_RAW(out, "\",\"kind\":");
    json_write_string(out, event->kind_name);
    JSON_WRITE_RAW(out, ",\"disposition\":\"");
    buffer_add_text(out, text_of(weir_disposition_name(weir_reason_disposition(event->reason))));
    JSON_WRITE_RAW(out, "\",\"reason\":\"");
    buffer_add_text(out, text_of(weir_reason_name(event->reason)));
    JSON_WRITE_RAW(out, "\"");
}
