/* Gets events to one destination, in order, however slow or absent it is.
 *
 * While nothing waits, the worker that read an event writes it out itself (offer.c). Otherwise
 * events queue in memory, by lane, for the output's own thread (sender.c), and what has waited
 * for half a second moves to disk (spill.c). The disk always holds the older events. */
#pragma once

#include "format/format.h"
#include "spool/spool.h"
#include "transport/transport.h"

enum stream { STREAM_ADMITTED, STREAM_ALL, STREAM_REJECTED };

/* Everything here lives as long as the config. */
struct output_settings {
    struct endpoint *endpoints; /* the first that connects is used */
    size_t endpoint_count;
    const char *name;      /* in logs and metrics */
    const char *directory; /* the name of its backlog's directory */
    enum stream stream;
    bool announcements;
    bool resends; /* after a reset, also what the other end's kernel had acknowledged */
    size_t max_queue_size;
    double
        drain_rate; /* after an outage: events a second from the backlog, beyond those arriving */
    const struct format *format;
    void *encoder;
    void *decoder; /* reads the times of text events, for a transport that wraps them; or NULL */
    /* Events that await an answer have an output of their own, so that they hold up no others. */
    enum { SHARE_ALL, SHARE_UNANSWERED, SHARE_ANSWERED } share;
};

void output_configure(struct setting item, const struct format *format, void *format_settings,
                      bool load_files, struct output_settings *settings);

#define KEEP_SENDER_NEEDS                                                                          \
    "the capability CAP_NET_RAW, as from setcap cap_net_raw+ep or systemd's AmbientCapabilities"

static inline bool output_keeps_sender(const struct output_settings *settings) {
    return settings->endpoint_count && settings->endpoints->keeps_sender;
}

/* Where the output needs a twin for the events that await an answer: fills it in. */
bool output_split(struct config *config, struct output_settings *settings,
                  struct output_settings *twin);

static inline bool output_takes(const struct output_settings *settings, const struct event *event) {
    return settings->share == SHARE_ALL ||
           settings->format->dialogue->awaits_answer(settings->encoder, event) ==
               (settings->share == SHARE_ANSWERED);
}

/* What the output needs from its pipeline. Outlives the output. */
struct output_site {
    struct spool *spool; /* NULL without a spool */
    const char *directory;
    size_t block_size;
    struct log *log;
    /* For any thread. The second is for an event that the destination can never take, with its
     * reason or NULL. The third blocks until those events are synced. */
    void (*wake_spool_writer)(void *context);
    void (*refuse)(const struct event *event, const char *reason, void *context);
    void (*sync_refused)(void *context);
    void *context;
};

enum fate { FATE_DROPPED = 1, FATE_TAKEN = 2, FATE_DEFERRED = 4 };

struct output_status {
    bool connected;
    bool disk_failing;
    size_t endpoint; /* which is in use; 0 while none is */
    uint64_t waiting;
    uint64_t waiting_on_disk;
    uint64_t sent;
    uint64_t repeated;
    uint64_t refused;
    uint64_t dropped;
};

struct output;

struct output *output_start(const struct output_settings *settings, const struct output_site *site);

/* While no other thread uses the output: gives it new settings, and keeps what waits. */
void output_change(struct output *output, const struct output_settings *settings);

/* For workers. Returns the fates of the events, or-ed; if that is not FATE_TAKEN, each event's
 * own is in `fates`. With `can_wait` none is dropped, since output_is_ready bounds such senders. */
enum fate output_offer(struct output *output, const struct event *const *events, size_t count,
                       bool can_wait, uint8_t *fates);
bool output_is_ready(const struct output *output);

/* This output's part in an intake's `secure`. */
enum custody output_secure(struct output *output, struct receipt receipt, weir_time patience);

/* For the spool's writer: moves what has waited too long to disk. Returns whether any is left. */
bool output_spill(struct output *output, weir_time now);

struct output_status output_status(struct output *output);

/* Waits while events wait and can be delivered, but not past the deadline. */
void output_drain(struct output *output, weir_time deadline);

/* After the spool's writer has stopped: puts the rest on disk, and frees the output. Returns how
 * many events could be neither delivered nor stored. */
uint64_t output_stop(struct output *output);
