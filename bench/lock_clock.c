/* Preloaded into weir: adds up the CPU time for which each place in the code holds a mutex. At the
 * exit it prints that, for the mutexes that workers take. A preloaded library has nowhere but
 * globals to keep that. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

enum { PLACES = 4096, DEEPEST = 16 };

struct place {
    _Atomic(void *) caller;
    _Atomic(const void *) mutex; /* that it took last */
    atomic_bool has_had_worker;
    _Atomic int64_t held;
    _Atomic int64_t sending; /* of that, in send() */
};

struct hold {
    const pthread_mutex_t *mutex;
    struct place *place;
    int64_t since;
};

static struct place places[PLACES];
static _Thread_local struct hold holds[DEEPEST];
static _Thread_local size_t depth;

#define REAL(function) ((__typeof__(&(function)))real(#function, &next))

static void *real(const char *name, _Atomic(void *) *found) {
    if (!*found)
        *found = dlsym(RTLD_NEXT, name);
    return *found;
}

static int64_t cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The clock is a system call, and half of each reading falls within what is timed. */
static int64_t clock_cost(void) {
    static _Atomic int64_t least;
    if (!least) {
        int64_t found = INT64_MAX;
        for (size_t i = 0; i < 1000; i++) {
            int64_t before = cpu_time();
            int64_t cost = cpu_time() - before;
            found = cost < found ? cost : found;
        }
        least = found;
    }
    return least;
}

static struct place *place_of(void *caller) {
    for (size_t i = (uintptr_t)caller;; i++) {
        void *owner = NULL;
        if (atomic_compare_exchange_strong(&places[i % PLACES].caller, &owner, caller) ||
            owner == caller)
            return &places[i % PLACES];
    }
}

/* A thread has the program's name until its creator has named it. */
static bool is_worker(void) {
    static _Thread_local char name[16] = "weir";
    if (strcmp(name, "weir") == 0)
        prctl(PR_GET_NAME, name);
    return strcmp(name, "worker") == 0;
}

static int begin_hold(const pthread_mutex_t *mutex, void *caller, int failure) {
    if (failure || depth == DEEPEST)
        return failure;
    struct place *place = place_of(caller);
    place->mutex = mutex;
    if (!place->has_had_worker && is_worker())
        place->has_had_worker = true;
    clock_cost();
    holds[depth++] = (struct hold){mutex, place, cpu_time()};
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    static _Atomic(void *) next;
    return begin_hold(mutex, __builtin_return_address(0), REAL(pthread_mutex_lock)(mutex));
}

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    static _Atomic(void *) next;
    return begin_hold(mutex, __builtin_return_address(0), REAL(pthread_mutex_trylock)(mutex));
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    static _Atomic(void *) next;
    for (size_t i = depth; i--;) {
        if (holds[i].mutex == mutex) {
            holds[i].place->held += cpu_time() - holds[i].since - clock_cost();
            holds[i] = holds[--depth];
            break;
        }
    }
    return REAL(pthread_mutex_unlock)(mutex);
}

ssize_t send(int fd, const void *buf, size_t n, int flags) {
    static _Atomic(void *) next;
    int64_t since = cpu_time();
    ssize_t sent = REAL(send)(fd, buf, n, flags);
    if (depth)
        holds[depth - 1].place->sending += cpu_time() - since;
    return sent;
}

static bool is_taken_by_workers(const void *mutex) {
    for (const struct place *place = places; place < places + PLACES; place++)
        if (place->has_had_worker && place->mutex == mutex)
            return true;
    return false;
}

__attribute__((destructor)) static void print_places(void) {
    for (const struct place *place = places; place < places + PLACES; place++) {
        Dl_info file;
        if (place->caller && is_taken_by_workers(place->mutex) && dladdr(place->caller, &file))
            fprintf(stderr, "lock %s %tx %lld %lld\n", file.dli_fname,
                    (char *)place->caller - (char *)file.dli_fbase - 1, (long long)place->held,
                    (long long)place->sending);
    }
}
