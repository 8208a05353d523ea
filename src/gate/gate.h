/* Takes a pipeline's messages to their verdicts: decoding, naming, folding and the engine. `run`
 * and `simulate` both go through here. A gate is shared by threads, each with its own reader. */
#pragma once

#include "gate/portions.h"
#include "gate/settings.h"

/* What has been counted. Every event is under exactly one reason. */
struct tally {
    uint64_t events[WEIR_REASONS];
    uint64_t shadow[WEIR_REASONS]; /* forwarded in shadow mode, by why they would not be */
    uint64_t unparsed;
    struct portions portions;
};

void tally_add(struct tally *tally, const struct event *events, size_t count);
void tally_merge(struct tally *tally, const struct tally *more);
uint64_t tally_received(const struct tally *tally);
/* Forwarded only because of shadow mode. */
uint64_t tally_spared(const struct tally *tally);
/* Rejected or deferred by a limit, or would be but for shadow mode. */
uint64_t tally_suppressed(const struct tally *tally);
json_t *tally_json(const struct tally *tally);

/* How the gate speaks up between events. */
struct gate_voice {
    void (*announce)(const struct announcement *announcement, void *context);
    /* Each notice of each storm, before thousands become one announcement. May be NULL. */
    weir_notify *observe;
    void *context;
};

struct gate;
struct holds;

struct gate *gate_new(const struct gate_settings *settings, uint64_t secret, GError **error);
void gate_free(struct gate *gate);

/* Call about once a second, from one thread. `last` ends all storms and folds. */
void gate_tick(struct gate *gate, struct moment now, bool last, const struct gate_voice *voice);

/* While no reader exists: takes new settings. Open folds are reported and closed. */
void gate_change(struct gate *gate, const struct gate_settings *settings);

/* Whether ticks would have nothing to announce until the next event. */
bool gate_is_quiet(struct gate *gate);

/* For inspection and control. Hold it briefly: the workers wait. */
struct weir *gate_lock(struct gate *gate);
/* The same, where a source's counts matter: a reader may have events yet to tell of. */
struct weir *gate_lock_settled(struct gate *gate);
void gate_unlock(struct gate *gate);

/* Gets the events of a batch, each with its source, reason and lane. Some may need
 * events_find_kinds. */
typedef void gate_judged(struct event *events, size_t count, void *context);

/* Takes held events from the head of one queue, as far as the limits allow, and returns how many.
 * `send` gets them, with the marks among them, under the lock, so that none can be overtaken. */
size_t gate_release(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                    void *context);

/* For rejected events that are sent on from the spool. Gives them to `send` under the lock, those
 * whose alarms have changed since as SUPERSEDED, and the others as admitted. */
void gate_replay(struct gate *gate, struct event *events, size_t count, gate_judged *send,
                 void *context);

/* For an event that is found in a backlog after a crash. */
void gate_restore_waiting(struct gate *gate, const struct event *event);

/* What the gate must know of the queues behind it. */
struct gate_queues {
    /* Says when the oldest event that waits in each lane came. It is called under the lock. */
    void (*find_oldest)(weir_time oldest[WEIR_LANES], void *context);
    void *context;
};

/* Before the first tick. Held events are then stored, and come back through gate_release; without
 * queues, ticks release them by their count alone. */
void gate_use_queues(struct gate *gate, struct gate_queues queues);

/* These need the lock. */
struct weir *gate_engine(struct gate *gate);
struct holds *gate_holds(struct gate *gate);

static inline bool gate_keeps_last_words(const struct gate_settings *settings) {
    return settings->engine.fold_window || settings->format->has_last_words;
}

#define NO_NUMBER UINT64_MAX

/* Gets a copy of an event that was held back, and has turned out to be the last word (see
 * last_words.h). It is called under the gate's lock, so that no later event can overtake it.
 * `number` counts the events of the reader that it came through, from 0. It is NO_NUMBER for one
 * that had passed, and is said again because older ones had to follow it. */
typedef void last_word_sender(struct event *event, uint64_t number, void *context);

/* Before the first event. */
void gate_send_last_words_to(struct gate *gate, last_word_sender *send, void *context);
uint64_t gate_count_last_words(struct gate *gate);

struct gate_reader;

struct gate_reader *gate_reader_new(struct gate *gate, gate_judged *judged, void *context);
void gate_reader_free(struct gate_reader *reader);

/* For a reader that shares the gate with others, and flushes before its time changes. The engine
 * may then count its busy sources' events late: by 50 ms or, once it is idle, at the next tick. */
void gate_reader_use_leases(struct gate_reader *reader);

/* The events that leases have covered. */
uint64_t gate_count_leased(struct gate *gate);

/* The messages must last until gate_flush. */
void gate_read(struct gate_reader *reader, const struct message *messages, size_t count,
               struct moment arrival);
void gate_flush(struct gate_reader *reader);
