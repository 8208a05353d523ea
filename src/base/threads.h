/* POSIX threads, with waits that a change of the wall clock cannot disturb. */
#pragma once

#include "base/clock.h"

#include <pthread.h>

/* The thread leaves SIGTERM, SIGINT and SIGHUP to the main one. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* Makes the thread's blocking system calls fail with EINTR until it has ended. */
void thread_interrupt_and_join(pthread_t thread);

void condition_init(pthread_cond_t *condition);
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, weir_time deadline);
