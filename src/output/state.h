/* Shared by the files of this folder only. */
#pragma once

#include "output/parcels.h"
#include "output/tail.h"
#include "spool/backlog.h"

#include <pthread.h>

/* The block that is being sent. */
struct flight {
    struct block *block; /* NULL if there is none */
    enum weir_lane lane;
    size_t delivered;
    bool on_disk;      /* it is the first block of its lane's backlog */
    bool has_refusals; /* that may not be on disk yet */
    bool encoded;      /* the wire holds its undelivered events */
};

struct output {
    const struct output_settings *settings;
    const struct output_site *site;
    pthread_t thread;
    atomic_bool ready;
    atomic_bool stopping;

    /* Guards the backlogs, and the flight's coming and going. Taken before `lock`, and never by
     * a worker, so it may be held while the disk is slow. */
    pthread_mutex_t disk_lock;
    struct backlog backlogs[WEIR_LANES];
    weir_time last_sync;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work;
    pthread_cond_t progress;
    struct block_queue lanes[WEIR_LANES];
    uint64_t on_disk[WEIR_LANES];
    struct flight flight;
    weir_time in_transit; /* when the block on its way to disk was born; 0 if none is */
    weir_time unsynced;   /* the same for the oldest that is written but not synced */
    weir_time overdue;    /* what was born before this is written and synced without delay */
    weir_time last_loss;  /* when a sync last failed; 0 if none has */
    struct output_status status;
    bool is_recovering; /* from an outage, whose backlog is sent at a pace */
    uint64_t arrivals;  /* queued since the pace last looked */
    uint64_t failed_attempts;
    bool wants_retry; /* without the usual pause */

    /* These belong to the thread while `thread_is_sending`, and otherwise to who holds `lock`. */
    bool thread_is_sending;
    struct sink *sink;
    size_t endpoint;
    struct wire wire;
    struct buffer records; /* the flight's undelivered events, unpacked */
    struct buffer events;
    struct parcels parcels;
    struct sink *ended_sink; /* until the thread has learned what it delivered */
    struct tail tail;
    bool repeats_are_saved;
};

/* All of these need `lock`. */
size_t output_memory(const struct output *output);
bool output_overflows(const struct output *output); /* whether memory must go to disk now */
void output_update_readiness(struct output *output);
void output_disconnect(struct output *output, const GError *why);

void *output_run_sender(void *output);

/* For the output's own thread. Boarding returns whether there is a flight, and encoding the events
 * that the wire then holds. */
bool flight_board(struct output *output);
const struct event *const *flight_encode(struct output *output, size_t *count);
void flight_count_as_sent(struct output *output, size_t events); /* needs `lock` */
void flight_count_settled_parcels(struct output *output);
void flight_refuse_next_frame(struct output *output);
void flight_land(struct output *output);

/* In place of wire_clear. */
void output_retire_wire(struct output *output);

void repeat_load(struct output *output);
void repeat_settle_ended_sink(struct output *output);
uint64_t repeat_send(struct output *output);   /* returns how many events went */
uint64_t repeat_finish(struct output *output); /* returns how many are on disk */

/* These need `disk_lock`. */
bool output_spill_lane(struct output *output, enum weir_lane lane, weir_time born_before);
bool output_spill_flight(struct output *output, weir_time born_before);
