/* Prints the events a second that some threads cut, decode and judge through one gate. They read
 * from memory, so that no sender takes a core from them. */
#include "gate/gate.h"
#include "relay/settings.h"
#include "transport/stream/reader.h"

#include <err.h>
#include <stdio.h>

struct worker {
    struct gate *gate;
    const struct gate_settings *settings;
    struct text load;
    long rounds;
    uint64_t events;
    GThread *thread;
};

static void count(struct event *events, size_t judged, void *worker) {
    (void)events;
    ((struct worker *)worker)->events += judged;
}

static void take_read(struct framer *framer, struct gate_reader *reader, struct text input) {
    struct message messages[MESSAGES_AT_ONCE];
    while (input.size) {
        gate_read(reader, messages, framer_read(framer, &input, messages, MESSAGES_AT_ONCE),
                  clock_now());
        gate_flush(reader);
    }
}

static void *work(void *data) {
    struct worker *worker = data;
    struct sender sender = sender_named("bench");
    struct framer framer;
    framer_init(&framer, &sender, READ_BUFFER_SIZE, worker->settings->format->counted_start);
    struct gate_reader *reader = gate_reader_new(worker->gate, count, worker);
    gate_reader_use_leases(reader);
    for (long round = 0; round < worker->rounds; round++)
        for (struct text rest = worker->load; rest.size; rest = text_after(rest, READ_BUFFER_SIZE))
            take_read(&framer, reader, text_first(rest, READ_BUFFER_SIZE));
    gate_reader_free(reader);
    framer_destroy(&framer);
    return NULL;
}

int main(int argc, char **argv) {
    g_autofree char *contents = NULL;
    size_t size;
    struct settings *settings = argc == 5 ? settings_load(argv[1], NULL, TO_TRY, NULL) : NULL;
    if (!settings || !g_file_get_contents(argv[2], &contents, &size, NULL))
        errx(2, "usage: workers SETTINGS FILE THREADS ROUNDS");
    contents = g_realloc(contents, size + TEXT_PADDING);
    long threads = strtol(argv[3], NULL, 10);
    g_autofree struct worker *workers = g_new(struct worker, threads);
    struct gate *gate = gate_new(&settings->pipelines->gate, 1, NULL);
    weir_time began = clock_monotonic();
    for (long i = 0; i < threads; i++) {
        workers[i] = (struct worker){gate, &settings->pipelines->gate, .load = {contents, size},
                                     .rounds = strtol(argv[4], NULL, 10) / threads};
        workers[i].thread = g_thread_new("worker", work, &workers[i]);
    }
    uint64_t events = 0;
    for (long i = 0; i < threads; i++) {
        g_thread_join(workers[i].thread);
        events += workers[i].events;
    }
    printf("%.0f\n", (double)events / in_seconds(clock_monotonic() - began));
    gate_free(gate);
    settings_free(settings);
    return 0;
}
