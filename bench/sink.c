/* Counts what arrives on a loopback port: lines over TCP, or datagrams over UDP.
 *
 *   sink tcp|udp PORT
 *
 * For each byte on standard input it prints the events and the bytes so far. */
#include "base/text.h"

#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_STREAMS = 64, BUFFER_SIZE = 256 * 1024 };

struct counts {
    uint64_t events;
    uint64_t bytes;
};

static int listen_on(bool udp, long port) {
    struct sockaddr_in at = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, udp ? SOCK_DGRAM : SOCK_STREAM, 0);
    if (udp)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){64 << 20}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&at, sizeof at) < 0 || (!udp && listen(fd, MOST_STREAMS) < 0))
        err(1, "bind");
    return fd;
}

static bool count(int fd, bool udp, char *buffer, struct counts *counts) {
    ssize_t size;
    while ((size = recv(fd, buffer, BUFFER_SIZE, MSG_DONTWAIT)) > 0) {
        counts->bytes += size;
        counts->events += udp;
        for (char *at = buffer; !udp && (at = memchr(at, '\n', buffer + size - at)); at++)
            counts->events++;
    }
    return size < 0;
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: sink tcp|udp PORT");
    bool udp = strcmp(argv[1], "udp") == 0;
    struct pollfd polls[MOST_STREAMS] = {{STDIN_FILENO, POLLIN, 0},
                                         {listen_on(udp, strtol(argv[2], NULL, 10)), POLLIN, 0}};
    size_t open = 2;
    struct counts counts = {0};
    g_autofree char *buffer = g_malloc(BUFFER_SIZE);
    while (poll(polls, open, -1) > 0) {
        if (!udp && polls[1].revents && open < MOST_STREAMS)
            polls[open++] = (struct pollfd){accept(polls[1].fd, NULL, NULL), POLLIN, 0};
        for (size_t i = udp ? 1 : 2; i < open; i++) {
            if (polls[i].revents && !count(polls[i].fd, udp, buffer, &counts) && !udp) {
                close(polls[i].fd);
                polls[i--] = polls[--open];
            }
        }
        if (polls[0].revents && read(STDIN_FILENO, buffer, 1) <= 0)
            return 0;
        if (polls[0].revents)
            dprintf(STDOUT_FILENO, "%" PRIu64 " %" PRIu64 "\n", counts.events, counts.bytes);
    }
    return 1;
}
