/* Writes syslog events to standard output, each from the next of many hosts in turn.
 *
 *   many_hosts EVENTS HOSTS */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long events = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    long hosts = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (events < 1 || hosts < 1)
        errx(2, "usage: many_hosts EVENTS HOSTS");
    for (long n = 0; n < events; n++)
        if (printf("<30>May  6 07:08:09 host-%ld app[7]: request served\n", n % hosts) < 0)
            err(1, "write");
    return fflush(stdout) != 0;
}
