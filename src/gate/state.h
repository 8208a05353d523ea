/* Shared by the files of this folder only. */
#pragma once

#include "gate/announcer.h"
#include "gate/fold_counts.h"
#include "gate/forecast.h"
#include "gate/holds.h"
#include "gate/last_words.h"
#include "gate/question.h"

#include <pthread.h>

struct gate {
    const struct gate_settings *settings;
    pthread_mutex_t lock; /* guards the next seven; taken once for each batch */
    struct weir *engine;
    struct fold_counts *folds;
    struct last_words *last_words;
    uint64_t last_words_sent;
    struct holds *holds;
    GSList *leases; /* of each reader that has any */
    uint64_t leased;
    struct gate_queues queues; /* zeroed in a simulation, where held events are only counted */
    last_word_sender *send_last_word; /* may be NULL */
    void *last_word_context;
    struct announcer *announcer;
    struct mutes *mutes;
    uint64_t secret;
};

/* Leads from a question back to its event. */
struct inquiry {
    const struct gate_settings *settings;
    struct event *const *events;
    struct weir_event *questions;
    const struct forecast *forecast; /* may be NULL */
};

/* These need the lock. The first comes before any event is given a lane. The second is for each
 * event with an alarm, once it is forwarded or rejected. */
void gate_note_waiting(struct gate *gate, weir_time now);
void gate_note_alarm(struct gate *gate, struct event *event, bool is_forwarded, bool is_new);
bool gate_release_one(struct gate *gate, struct event *event, weir_time now);

struct word_outlet gate_word_outlet(struct gate *gate);
