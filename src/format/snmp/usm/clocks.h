/* The boot count and time of each device that signs its traps. A manager refuses a trap that is
 * behind what it has seen of the device (RFC 3414, section 3.2), so a late one needs a new stamp.
 * For any thread. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "format/snmp/wire/message.h"

struct clocks;

struct clocks *clocks_new(void);
void clocks_free(struct clocks *clocks);

/* What an engine's clock shows `elapsed` later. */
struct engine_time engine_time_after(struct engine_time time, weir_time elapsed);

/* For an authentic trap. False if it is too far behind its device's clock, as a replay is. */
bool clocks_observe(struct clocks *clocks, const struct usm_header *trap, weir_time wall);

/* What the device would stamp on the trap now. */
struct engine_time clocks_restamp(struct clocks *clocks, const struct usm_header *trap,
                                  weir_time arrival_wall, weir_time wall);

/* A file that is missing or unreadable only means that the clocks are learned again. */
void clocks_load(struct clocks *clocks, const char *path);
bool clocks_save(struct clocks *clocks, const char *path, GError **error);
