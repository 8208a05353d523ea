/* UDP and Unix datagram sockets. */
#pragma once

#include "transport/transport.h"

struct input *datagram_listen(const struct input_site *site, GError **error);
struct sink *datagram_connect(const struct endpoint *endpoint, GError **error);
