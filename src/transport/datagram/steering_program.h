/* The classic BPF program by which the kernel picks a socket of a UDP port for each datagram. */
#pragma once

#include "base/address.h"

/* Each worker has one socket of each class, bound in this order. */
enum traffic_class { CLASS_ORDINARY, CLASS_LIMITED, CLASS_PRIORITY, CLASS_COUNT };

/* A jump can pass over 255 instructions at most. */
enum { MOST_LIMITED_SENDERS = 192 };

struct steering_plan {
    size_t worker_count;
    bool reads_priority;
    size_t limited_count;
    uint32_t limited[MOST_LIMITED_SENDERS];
};

/* What the program makes of a sender's address. Its high bits are well mixed. */
uint32_t steering_key(const struct address *address);

/* Replaces the program of the port that `fd` is bound to. Returns false with errno set. */
bool steering_program_attach(int fd, const struct steering_plan *plan);
