/* The output's own thread: connects, and sends what waits. It is the only one that may block. */
#include "output/state.h"

#include "base/threads.h"
#include "output/answered_sink.h"

static const weir_time FIRST_RETRY = 50 * MILLISECOND;
static const weir_time LONGEST_RETRY = WEIR_SECOND;
static const weir_time IDLE_CHECK = WEIR_SECOND;
static const weir_time FAIL_BACK_INTERVAL = 5 * WEIR_SECOND;

struct sender_state {
    struct output *output;
    struct buffer records; /* the flight's undelivered events, unpacked */
    struct buffer events;
    weir_time retry;
    weir_time last_fail_back;
    weir_time paced_until;
    bool outage_is_logged;
};

void output_disconnect(struct output *output, const GError *why) {
    output->sink->close(output->sink);
    output->sink = NULL;
    output->flight.encoded = output->status.connected = false;
    output_update_readiness(output);
    pthread_cond_broadcast(&output->progress);
    pthread_cond_signal(&output->work);
    if (why)
        log_failure(output->site->log, "output_down", output->settings->name, why);
}

/* Tries the first `count` addresses, and takes the first that answers. */
static bool connect_among(struct output *output, size_t count, GError **error) {
    for (size_t i = 0; i < count && !output->stopping; i++) {
        const struct endpoint *endpoint = &output->settings->endpoints[i];
        struct sink *sink = endpoint->transport->connect(endpoint, error && !*error ? error : NULL);
        if (!sink)
            continue;
        if (output->settings->share == SHARE_ANSWERED)
            sink = answered_sink_new(sink, output->settings, output->site->log);
        else
            log_event(output->site->log, LOG_INFO, "output_connected",
                      json_pack("{ss}", "to", endpoint->url));
        pthread_mutex_lock(&output->lock);
        if (output->sink)
            output_disconnect(output, NULL);
        output->sink = sink;
        output->endpoint = i;
        output->status.connected = true;
        output->is_recovering = output->status.waiting_on_disk > 0;
        output->arrivals = 0;
        output_update_readiness(output);
        pthread_mutex_unlock(&output->lock);
        return true;
    }
    return false;
}

static void pause_before_retry(struct sender_state *state) {
    struct output *output = state->output;
    weir_time until = clock_monotonic() + state->retry;
    pthread_mutex_lock(&output->lock);
    while (state->retry && !output->stopping && !output->wants_retry && clock_monotonic() < until)
        condition_wait_until(&output->progress, &output->lock, until);
    output->wants_retry = false;
    pthread_mutex_unlock(&output->lock);
    state->retry = CLAMP(2 * state->retry, FIRST_RETRY, LONGEST_RETRY);
}

static void reconnect(struct sender_state *state) {
    struct output *output = state->output;
    g_autoptr(GError) error = NULL;
    pause_before_retry(state);
    bool connected = connect_among(output, output->settings->endpoint_count, &error);
    if (!connected && error && !state->outage_is_logged)
        log_failure(output->site->log, "output_down", output->settings->name, error);
    state->outage_is_logged = !connected;
    state->last_fail_back = clock_monotonic();
    pthread_mutex_lock(&output->lock);
    output->failed_attempts += !connected;
    pthread_cond_broadcast(&output->progress);
    pthread_mutex_unlock(&output->lock);
}

/* Needs both locks. */
static void recount_disk(struct output *output, enum weir_lane lane) {
    output->status.waiting_on_disk -= output->on_disk[lane] - output->backlogs[lane].events;
    output->on_disk[lane] = output->backlogs[lane].events;
    output_update_readiness(output);
}

static bool board_from_disk(struct output *output, enum weir_lane lane) {
    struct backlog *backlog = &output->backlogs[lane];
    if (!backlog->events)
        return false;
    uint64_t counted = backlog->events - backlog->cursor.delivered;
    struct block *block = block_new();
    bool found = backlog_peek(backlog, block);
    pthread_mutex_lock(&output->lock);
    if (found) {
        output->flight = (struct flight){block, lane, backlog->cursor.delivered, .on_disk = true};
    } else {
        output->status.waiting -= MIN(counted, output->status.waiting);
        output->status.dropped += counted;
        recount_disk(output, lane);
        block_free(block);
    }
    pthread_mutex_unlock(&output->lock);
    if (!found)
        log_event(output->site->log, LOG_ERROR, "backlog_damaged",
                  json_pack("{ss sI}", "output", output->settings->name, "events_lost",
                            (json_int_t)counted));
    return found;
}

static bool board_from_memory(struct output *output, enum weir_lane lane) {
    pthread_mutex_lock(&output->lock);
    struct block *block = block_queue_take(&output->lanes[lane]);
    if (block)
        output->flight = (struct flight){.block = block, .lane = lane};
    output_update_readiness(output);
    pthread_mutex_unlock(&output->lock);
    return block;
}

static bool board(struct output *output) {
    pthread_mutex_lock(&output->disk_lock);
    bool boarded = output->flight.block;
    for (size_t lane = 0; !boarded && lane < WEIR_LANES; lane++)
        boarded = board_from_disk(output, lane) || board_from_memory(output, lane);
    pthread_mutex_unlock(&output->disk_lock);
    return boarded;
}

static void land(struct output *output) {
    struct flight *flight = &output->flight;
    pthread_mutex_lock(&output->disk_lock);
    if (flight->on_disk)
        backlog_pop(&output->backlogs[flight->lane]);
    pthread_mutex_lock(&output->lock);
    recount_disk(output, flight->lane);
    /* Records that could not be unpacked were never sent. */
    uint64_t unsent = flight->block->summary.events - flight->delivered;
    output->status.waiting -= unsent;
    output->status.dropped += unsent;
    output->status.disk_failing &= output->status.waiting > 0;
    block_queue_recycle(&output->lanes[flight->lane], flight->block);
    *flight = (struct flight){0};
    pthread_cond_broadcast(&output->progress);
    pthread_mutex_unlock(&output->lock);
    pthread_mutex_unlock(&output->disk_lock);
}

/* Returns the flight's undelivered events. */
static const struct event *const *unpack(struct sender_state *state, size_t *count) {
    const struct flight *flight = &state->output->flight;
    size_t most = flight->block->summary.events + 1;
    struct record *records =
        (struct record *)buffer_reserve(&state->records, most * sizeof *records);
    const struct event **events =
        (const struct event **)buffer_reserve(&state->events, most * sizeof(void *));
    struct text rest = buffer_text(&flight->block->records);
    size_t unpacked = 0;
    for (; unpacked + 1 < most; unpacked++) {
        records[unpacked].sender = unpacked ? records[unpacked - 1].sender : (struct sender){0};
        if (!block_next(&rest, &records[unpacked]))
            break;
        events[unpacked] = &records[unpacked].event;
    }
    size_t skipped = MIN(flight->delivered, unpacked);
    *count = unpacked - skipped;
    return events + skipped;
}

static void refuse_next_frame(struct sender_state *state) {
    struct output *output = state->output;
    size_t refused = wire_frame(&output->wire, output->wire.frames_sent++)->events;
    size_t count;
    const struct event *const *events = unpack(state, &count);
    for (size_t i = 0; i < MIN(refused, count); i++)
        output->site->refuse(events[i], output->site->context);
    pthread_mutex_lock(&output->lock);
    output->flight.delivered += refused;
    output->status.waiting -= refused;
    output->status.refused += refused;
    pthread_mutex_unlock(&output->lock);
}

/* Needs the lock. */
static void count_as_sent(struct output *output, size_t events) {
    output->flight.delivered += events;
    output->status.waiting -= events;
    output->status.sent += events;
}

static enum send_result send_wire(struct sender_state *state) {
    struct output *output = state->output;
    g_autoptr(GError) error = NULL;
    size_t first = output->wire.frames_sent;
    enum send_result result = output->sink->send(output->sink, &output->wire, true, &error);
    size_t sent = wire_events_sent(&output->wire, first);
    pthread_mutex_lock(&output->lock);
    count_as_sent(output, sent);
    if (result == SEND_BROKEN)
        output_disconnect(output, error);
    pthread_mutex_unlock(&output->lock);
    state->retry = result == SEND_DONE ? 0 : state->retry;
    return result;
}

/* A collector that has just come back gets the backlog at a pace, on top of the live rate. */
static void pay_for_flight(struct sender_state *state) {
    struct output *output = state->output;
    pthread_mutex_lock(&output->lock);
    if (output->is_recovering && output->flight.lane == WEIR_LANE_ORDINARY) {
        uint64_t free = MIN(output->arrivals, output->flight.delivered);
        double extra = (double)(output->flight.delivered - free);
        output->arrivals -= free;
        state->paced_until =
            clock_monotonic() + (weir_time)(extra / output->settings->drain_rate * WEIR_SECOND);
    }
    pthread_mutex_unlock(&output->lock);
}

/* Returns whether it waited. Priority events end the wait. */
static bool keep_pace(const struct sender_state *state) {
    struct output *output = state->output;
    pthread_mutex_lock(&output->lock);
    output->is_recovering &= output->status.waiting_on_disk > 0;
    bool waits = output->is_recovering && !output->flight.block && !output->stopping &&
                 clock_monotonic() < state->paced_until;
    for (size_t lane = 0; lane < WEIR_LANE_ORDINARY; lane++)
        waits &= !output->lanes[lane].bytes && !output->on_disk[lane];
    if (waits)
        condition_wait_until(&output->work, &output->lock, state->paced_until);
    pthread_mutex_unlock(&output->lock);
    return waits;
}

static void fly(struct sender_state *state) {
    struct output *output = state->output;
    if (!output->flight.encoded) {
        size_t count;
        const struct event *const *events = unpack(state, &count);
        wire_clear(&output->wire);
        output->settings->format->encode(output->settings->encoder, events, count, &output->wire);
        pthread_mutex_lock(&output->lock);
        output->flight.encoded = true;
        if (!wire_frame_count(&output->wire)) /* the format has no place for any of them */
            count_as_sent(output, count);
        pthread_mutex_unlock(&output->lock);
    }
    enum send_result result = send_wire(state);
    if (result == SEND_REFUSED) {
        refuse_next_frame(state);
    } else if (result == SEND_DONE) {
        pay_for_flight(state);
        land(output);
    }
}

/* Waits for work, or for the time to look at an idle connection. Returns whether it is up. */
static bool take_turn(struct output *output) {
    pthread_mutex_lock(&output->lock);
    output->thread_is_sending = false;
    if (output->sink && !output->status.waiting && !output->flight.block && !output->stopping)
        condition_wait_until(&output->work, &output->lock, clock_monotonic() + IDLE_CHECK);
    output->thread_is_sending = true;
    bool connected = output->sink;
    pthread_mutex_unlock(&output->lock);
    return connected;
}

void *output_run_sender(void *data) {
    struct output *output = data;
    struct sender_state state = {.output = output};
    while (!output->stopping) {
        if (!take_turn(output)) {
            reconnect(&state);
        } else if (output->endpoint && !output->flight.encoded &&
                   clock_monotonic() - state.last_fail_back >= FAIL_BACK_INTERVAL) {
            connect_among(output, output->endpoint, NULL);
            state.last_fail_back = clock_monotonic();
        } else if (keep_pace(&state)) {
            continue;
        } else if (board(output)) {
            fly(&state);
        } else {
            wire_clear(&output->wire);
            send_wire(&state);
        }
    }
    buffer_free(&state.records);
    buffer_free(&state.events);
    return NULL;
}
