/* A gate's mutes. Muted events never reach the engine, and so teach it nothing. */
#pragma once

#include "gate/gate.h"
#include "gate/mute.h"

enum { MOST_MUTES = 64 };

struct mutes;

struct mutes *mutes_new(struct gate *gate);
void mutes_free(struct mutes *mutes);
struct mutes *gate_mutes(struct gate *gate);
struct muted_alarms *mutes_alarms(const struct mutes *mutes);

/* These are for the owner. A call that changes the list must not overlap any other of them. */

size_t mutes_count(const struct mutes *mutes);
struct mute *mutes_at(const struct mutes *mutes, size_t index);

/* The first takes the mute over, and needs room for it. The second gives it back. */
void mutes_add(struct mutes *mutes, struct mute *mute);
struct mute *mutes_remove(struct mutes *mutes, size_t index);
