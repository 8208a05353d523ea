/* A sink whose frames count as sent only once the destination has answered them.
 *
 * It tries for as long as the destination is silent. A frame is refused only when the destination
 * keeps answering other things and not that, as it does a community that it does not know. */
#pragma once

#include "output/output.h"

/* Takes over `udp`. */
struct sink *answered_sink_new(struct sink *udp, const struct output_settings *settings,
                               struct log *log);
