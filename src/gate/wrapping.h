/* Decodes messages, and gives each event what came with its message. */
#pragma once

#include "format/format.h"

/* Sets `has_wrappings` once the batch needs wrapping_restore_envelopes. */
void wrapping_decode(const struct format *format, void *decoder, const struct message *messages,
                     size_t count, struct batch *batch, bool *has_wrappings);

/* Only for a complete batch: until then the format and the rules may read the events again. */
void wrapping_restore_envelopes(struct batch *batch);
