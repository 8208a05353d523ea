/* The relay's HTTP side, on threads of its own. The admin address serves the dashboard, /metrics,
 * /healthz and the API, as far as access.h allows. The control socket, which only the state
 * directory's owner can reach, serves all. */
#pragma once

#include "relay/relay.h"

struct admin;

struct admin *admin_start(struct relay *relay, GError **error);
void admin_stop(struct admin *admin);

/* A path to the control socket that fits in a socket address however long the directory's is.
 * It holds while `*directory_fd` is open. Returns NULL with errno set. */
char *control_socket_path(const char *state_dir, int *directory_fd);
