/* Copies one connection to another and looks at nothing: what the kernel alone costs a relay.
 *
 *   floor PORT_IN PORT_OUT */
#include "transport/sockets.h"

#include <arpa/inet.h>
#include <err.h>
#include <unistd.h>

static struct sockaddr_in loopback_at(const char *port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons(strtol(port, NULL, 10)),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: floor PORT_IN PORT_OUT");
    struct sockaddr_in from = loopback_at(argv[1]);
    struct sockaddr_in to = loopback_at(argv[2]);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int out = socket(AF_INET, SOCK_STREAM, 0);
    socket_skip_pacing(out, (struct sockaddr *)&to);
    if (bind(listener, (struct sockaddr *)&from, sizeof from) < 0 || listen(listener, 1) < 0 ||
        connect(out, (struct sockaddr *)&to, sizeof to) < 0)
        err(1, "cannot open the sockets");
    int in = accept(listener, NULL, NULL);
    g_autofree char *buffer = g_malloc(READ_BUFFER_SIZE);
    for (ssize_t size; (size = read(in, buffer, READ_BUFFER_SIZE)) > 0;)
        if (write(out, buffer, size) != size)
            err(1, "write");
    return pause();
}
