/* What a syslog header and a vendor's tag say of an event. JSON uses this too, for the lines that
 * it carries. */
#pragma once

#include "format/common/severity.h"
#include "format/syslog/header.h"
#include "format/syslog/tokens.h"
#include "format/syslog/vendors.h"

static inline bool may_be_json(struct text body) {
    return *body.data == '{' || *body.data == '@';
}

static inline void syslog_apply_priority(unsigned priority, struct event *event) {
    event->severity = severity_from_syslog(priority % 8);
    event->is_debug = priority % 8 == 7;
    event->flags |= is_auth_facility(priority / 8) ? EVENT_PROTECTED : 0;
}

/* Sets the event's severity and protection, and adds to `parts`. Returns what is left to read for
 * the kind, which is nothing where the labels give all of it. */
static inline struct text syslog_read_labels(const struct syslog_header *header,
                                             struct kind_parts *parts, struct event *event) {
    if (header->priority != NO_PRIORITY)
        syslog_apply_priority((unsigned)header->priority, event);
    enum weir_severity severity = event->severity;
    if (vendor_read(header->body, parts, &severity)) {
        event->severity = severity;
        return text_first(header->body, 0);
    }
    kind_add_tag(parts, header->app);
    kind_add_tag(parts, header->message_id);
    if (header->message_id.size)
        return text_first(header->body, may_be_json(header->body) ? header->body.size : 0);
    struct text name = vendor_event_name(header->body);
    kind_add_tag(parts, name);
    return text_first(header->body, name.size ? 0 : header->body.size);
}
