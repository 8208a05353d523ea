/* Shared by the files of this folder only. */
#pragma once

#include "format/format.h"

void *syslog_new_encoder(void *settings, struct setting output, enum framing framing);
void syslog_encode(void *encoder, const struct event *const *events, size_t count,
                   struct wire *wire);
void syslog_announce(const struct announcement *announcement, struct buffer *payload);
