/* Reads the kind and severity that vendors put in a message's text. */
#pragma once

#include "format/common/kinds.h"

/* If the padded body is in a vendor's form: sets `parts`, raises `severity` to the vendor's own
 * where that is worse, and returns true. */
bool vendor_read(struct text body, struct kind_parts *parts, enum weir_severity *severity);

/* An upper-case event name that starts the body, as Junos has. Empty if there is none. */
struct text vendor_event_name(struct text body);

/* Adds all with which a body can start, if vendor_read is to find anything in it. */
void vendor_add_openings(struct openings *openings);
