#include "transport/datagram/steering.h"

#include "base/clock.h"
#include "transport/datagram/steering_program.h"

#include <event2/event.h>
#include <pthread.h>

enum { TALLY_BITS = 10, LEAST_HELD_BACK = 25 };

static const weir_time REVIEW_INTERVAL = 250 * MILLISECOND;
/* Long enough that a flood in pulses stays apart. */
static const weir_time LIMITED_FOR = 30 * WEIR_SECOND;

/* One sender's outcome since the last review. */
struct tally {
    uint32_t key;
    struct sender_outcome outcome;
    struct address address;
};

struct lookout {
    struct steering *steering;
    struct event *review;
    bool is_reviewing;
    struct tally tallies[1 << TALLY_BITS];
};

struct steering {
    const struct input_site *site;
    int fd;
    pthread_mutex_t lock; /* guards `plan` and `limited_until` */
    struct steering_plan plan;
    weir_time limited_until[MOST_LIMITED_SENDERS];
    struct lookout lookouts[]; /* one for each worker */
};

static void apply_plan(struct steering *steering) {
    const struct input_settings *settings = steering->site->settings;
    steering->plan.reads_priority = settings->steers && settings->has_syslog_priority;
    if (steering_program_attach(steering->fd, &steering->plan))
        return;
    /* Every socket is still read; the kernel only picks them by its own hash, or an old plan. */
    g_autoptr(GError) error = NULL;
    fail_errno(&error, "cannot steer datagrams");
    log_failure(steering->site->log, "steering_failed", settings->endpoint.url, error);
}

/* A relay with one noisy host among many busy ones must not be queued behind real floods. */
static bool is_mostly_held_back(struct sender_outcome outcome) {
    return outcome.held_back >= LEAST_HELD_BACK && outcome.held_back > outcome.passed;
}

static bool release_calm_senders(struct steering *steering, weir_time now) {
    struct steering_plan *plan = &steering->plan;
    size_t before = plan->limited_count;
    plan->limited_count = 0;
    for (size_t i = 0; i < before; i++) {
        plan->limited[plan->limited_count] = plan->limited[i];
        steering->limited_until[plan->limited_count] = steering->limited_until[i];
        plan->limited_count += steering->limited_until[i] > now;
    }
    return plan->limited_count < before;
}

/* Returns whether the sender is new to the plan. */
static bool limit_sender(struct steering *steering, uint32_t key, weir_time now) {
    struct steering_plan *plan = &steering->plan;
    size_t at = 0;
    while (at < plan->limited_count && plan->limited[at] != key)
        at++;
    if (at == MOST_LIMITED_SENDERS)
        return false;
    plan->limited[at] = key;
    steering->limited_until[at] = now + LIMITED_FOR;
    bool is_new = at == plan->limited_count;
    plan->limited_count += is_new;
    return is_new;
}

static void review_soon(struct lookout *lookout) {
    struct timeval interval = as_timeval(REVIEW_INTERVAL);
    lookout->is_reviewing = true;
    event_add(lookout->review, &interval);
}

static void on_review(int fd, short what, void *data) {
    (void)fd, (void)what;
    struct lookout *lookout = data;
    struct steering *steering = lookout->steering;
    const struct input_site *site = steering->site;
    weir_time now = clock_monotonic();
    struct sender newest = {0};
    pthread_mutex_lock(&steering->lock);
    bool has_released = release_calm_senders(steering, now);
    for (size_t i = 0; site->settings->steers && i < G_N_ELEMENTS(lookout->tallies); i++) {
        const struct tally *tally = &lookout->tallies[i];
        if (is_mostly_held_back(tally->outcome) && limit_sender(steering, tally->key, now))
            newest = sender_at(tally->address);
    }
    if (has_released || newest.name_size)
        apply_plan(steering);
    size_t limited_count = steering->plan.limited_count;
    pthread_mutex_unlock(&steering->lock);
    if (newest.name_size)
        log_event(site->log, LOG_INFO, "sender_steered",
                  json_pack("{ss ss sI}", "input", site->settings->endpoint.url, "sender",
                            newest.name, "steered_senders", (json_int_t)limited_count));
    memset(lookout->tallies, 0, sizeof lookout->tallies);
    lookout->is_reviewing = false;
    if (limited_count)
        review_soon(lookout);
}

/* Senders that share a slot wear each other's count down, so the heaviest keeps it. */
static void add_to_tally(struct lookout *lookout, const struct address *address,
                         struct sender_outcome outcome) {
    uint32_t key = steering_key(address);
    /* The top bits chose the worker, so they are much alike here. */
    struct tally *tally = &lookout->tallies[(key >> 12) % G_N_ELEMENTS(lookout->tallies)];
    if (tally->key == key) {
        tally->outcome.passed += outcome.passed;
        tally->outcome.held_back += outcome.held_back;
    } else if (outcome.held_back > tally->outcome.held_back) {
        *tally = (struct tally){key, outcome, *address};
    } else {
        tally->outcome.held_back -= outcome.held_back;
    }
}

void steering_learn(struct steering *steering, size_t worker, const struct message *messages,
                    size_t count) {
    struct lookout *lookout = &steering->lookouts[worker];
    for (size_t i = 0; i < count; i++) {
        const struct sender *sender = messages[i].sender;
        if (sender->outcome->held_back && !lookout->is_reviewing)
            review_soon(lookout);
        if (lookout->is_reviewing)
            add_to_tally(lookout, &sender->address, *sender->outcome);
        *sender->outcome = (struct sender_outcome){0};
    }
}

void steering_refresh(struct steering *steering) {
    if (!steering->site->settings->steers)
        steering->plan.limited_count = 0;
    apply_plan(steering);
}

struct steering *steering_new(const struct input_site *site, int fd) {
    struct steering *steering =
        g_malloc0(sizeof *steering + site->station_count * sizeof *steering->lookouts);
    steering->site = site;
    steering->fd = fd;
    steering->plan.worker_count = site->station_count;
    pthread_mutex_init(&steering->lock, NULL);
    for (size_t i = 0; i < site->station_count; i++) {
        struct lookout *lookout = &steering->lookouts[i];
        lookout->steering = steering;
        lookout->review = evtimer_new(site->stations[i].loop, on_review, lookout);
    }
    apply_plan(steering);
    return steering;
}

void steering_free(struct steering *steering) {
    for (size_t i = 0; i < steering->plan.worker_count; i++)
        event_free(steering->lookouts[i].review);
    pthread_mutex_destroy(&steering->lock);
    g_free(steering);
}
