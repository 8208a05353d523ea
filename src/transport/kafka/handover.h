/* What a partition's owner leaves for the next, in the metadata of the offsets that it commits: the
 * sources that are in a storm, and their normal rates. So the note outlives a crash, and weir needs
 * no channel of its own between instances.
 *
 * A note is empty, or "weir 1" and a line "RATE NAME" for each source, with "-" as the rate of one
 * that was never learned. A line "*" says that more was flooding than is named. */
#pragma once

#include "base/text.h"
#include "transport/kafka/partition.h"

/* Both need the engine's lock. */
void handover_write_notes(const struct weir *engine, GPtrArray *partitions);
void handover_read_note(struct weir *engine, struct partition *partition, struct text note);
