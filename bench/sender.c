/* Sends a file to a loopback port, a given number of times.
 *
 *   sender tcp PORT FILE ROUNDS [RATE]
 *   sender udp PORT FILE ROUNDS RATE
 *
 * For TCP the RATE is bytes a second. For UDP the file holds datagrams, each after its size in two
 * big-endian bytes. They go out in bursts of 64, at RATE a second. */
#include "base/clock.h"
#include "transport/sockets.h"

#include <arpa/inet.h>
#include <err.h>
#include <unistd.h>

enum { BURST = 64 };

static void sleep_until(weir_time due) {
    struct timespec until = as_timespec(due);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void send_stream(int fd, struct text file, long rounds, long rate) {
    size_t piece = rate ? MIN(rate / 1000, 65536) : SIZE_MAX;
    weir_time due = clock_monotonic();
    for (long round = 0; round < rounds; round++) {
        for (struct text rest = file; rest.size;) {
            ssize_t sent = write(fd, rest.data, MIN(rest.size, piece));
            if (rate)
                sleep_until(due += sent * WEIR_SECOND / rate);
            if (sent < 0)
                err(1, "write");
            rest = text_after(rest, sent);
        }
    }
}

static void send_datagrams(int fd, struct text file, long rounds, long rate) {
    struct mmsghdr headers[BURST];
    struct iovec vectors[BURST];
    weir_time due = clock_monotonic();
    for (struct text rest = file; rounds;) {
        int count = 0;
        for (; count < BURST && rounds; count++) {
            size_t size = (size_t)(uint8_t)rest.data[0] << 8 | (uint8_t)rest.data[1];
            vectors[count] = (struct iovec){(void *)(rest.data + 2), size};
            headers[count].msg_hdr = (struct msghdr){.msg_iov = &vectors[count], .msg_iovlen = 1};
            rest = text_after(rest, 2 + size);
            rounds -= !rest.size;
            rest = rest.size ? rest : file;
        }
        sleep_until(due += count * WEIR_SECOND / rate);
        if (sendmmsg(fd, headers, count, 0) != count)
            err(1, "sendmmsg");
    }
}

int main(int argc, char **argv) {
    bool udp = argc == 6 && strcmp(argv[1], "udp") == 0;
    g_autofree char *contents = NULL;
    size_t size;
    if ((argc != 5 && argc != 6) || !g_file_get_contents(argv[3], &contents, &size, NULL) || !size)
        errx(2, "usage: sender tcp|udp PORT FILE ROUNDS [RATE]");
    struct sockaddr_in to = {.sin_family = AF_INET,
                             .sin_port = htons(strtol(argv[2], NULL, 10)),
                             .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, udp ? SOCK_DGRAM : SOCK_STREAM, 0);
    socket_skip_pacing(fd, (struct sockaddr *)&to); /* or its timers run on the relay's CPU */
    if (connect(fd, (struct sockaddr *)&to, sizeof to) < 0)
        err(1, "connect");
    long rounds = strtol(argv[4], NULL, 10);
    long rate = argc == 6 ? strtol(argv[5], NULL, 10) : 0;
    if (udp)
        send_datagrams(fd, (struct text){contents, size}, rounds, rate);
    else
        send_stream(fd, (struct text){contents, size}, rounds, rate);
    return close(fd);
}
