#include "base/threads.h"

#include <glib.h>
#include <signal.h>

enum { INTERRUPTION = SIGURG };

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument) {
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    if (failure)
        g_error("cannot start a thread: %s", g_strerror(failure));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread, name);
    return thread;
}

static void do_nothing(int signal) {
    (void)signal;
}

void thread_interrupt_and_join(pthread_t thread) {
    sigaction(INTERRUPTION, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    for (;;) {
        struct timespec soon = as_timespec(clock_now().wall + 20 * MILLISECOND);
        if (pthread_timedjoin_np(thread, NULL, &soon) == 0)
            return;
        pthread_kill(thread, INTERRUPTION);
    }
}

void condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, weir_time deadline) {
    struct timespec until = as_timespec(deadline);
    pthread_cond_timedwait(condition, lock, &until);
}
