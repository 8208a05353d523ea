/* Has a continuation line, such as a frame of a stack trace, share the source, the kind and the
 * fate of its first line, which may have been in an earlier batch. Each reader has its own. */
#pragma once

#include "format/batch.h"

struct traces;

struct traces *traces_new(void);
void traces_free(struct traces *traces);

/* Before the batch is named: describes each such line as its first line is. One that has none no
 * longer `continues`. */
void traces_adopt(struct traces *traces, struct batch *batch);

/* Then: the places of the events whose verdicts traces_agree needs, in order and followed by
 * UINT16_MAX. NULL if it needs all. */
const uint16_t *traces_needed(const struct traces *traces);

/* Once the events that were `asked` about have their verdicts: makes those of a trace agree. */
void traces_agree(struct traces *traces, const struct batch *batch, struct event *const *asked,
                  struct weir_verdict *verdicts, size_t count);
