/* Puts fragmented IP packets together again. */
#pragma once

#include "base/clock.h"
#include "simulate/capture/packet.h"

struct fragments;

/* Adds to `*incomplete` each packet that it gives up on, also when it is freed. */
struct fragments *fragments_new(uint64_t *incomplete);
void fragments_free(struct fragments *fragments);

/* Returns true if the fragment was the last one missing. Then `packet` becomes the whole, which
 * lasts until the next call. */
bool fragments_add(struct fragments *fragments, struct packet *packet, weir_time now);
