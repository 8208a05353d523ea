#pragma once

#include <time.h>
#include <weir.h>

#define MILLISECOND (WEIR_SECOND / 1000)

/* Decisions use the monotonic time; the wall time is for people. */
struct moment {
    weir_time monotonic;
    weir_time wall;
};

static inline weir_time clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * WEIR_SECOND + now.tv_nsec;
}

static inline weir_time clock_monotonic(void) {
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct moment clock_now(void) {
    return (struct moment){clock_monotonic(), clock_read(CLOCK_REALTIME)};
}

static inline double in_seconds(weir_time time) {
    weir_time whole = time / WEIR_SECOND;
    return (double)whole + (double)(time % WEIR_SECOND) / WEIR_SECOND;
}

static inline struct timespec as_timespec(weir_time time) {
    return (struct timespec){time / WEIR_SECOND, time % WEIR_SECOND};
}

static inline struct timeval as_timeval(weir_time time) {
    return (struct timeval){time / WEIR_SECOND, time % WEIR_SECOND / 1000};
}
