#include "output/bale.h"

#include "base/check.h"
#include "gate/describe.h"
#include "transport/otlp/export.h"
#include "transport/otlp/records.h"

/* A queue counts a bale's bytes, and not what it would take once opened, so their number is
 * bounded. One Collector alone keeps ten requests under way. */
enum { MOST_BALES = 32, OPENED_BLOCKS_IN_A_BALE = 2, NOTES_IN_A_RUN = 256 };

/* A bale's notes are a record for each run of events that are alike but for these, which are its
 * payload. The rest of each event is read again from the request. */
struct note {
    uint8_t severity;
    uint8_t flags;
    uint8_t reason;
};

bool bales_suit(const struct output_settings *settings) {
    bool suits = settings->format == format_named("json");
    for (size_t i = 0; i < settings->endpoint_count; i++)
        suits &= settings->endpoints[i].takes_bales;
    return suits;
}

/* ---- Packing ---- */

static bool can_be_baled(const struct event *event) {
    return event_has_tag(event, TAG_OTLP) && event->lane == WEIR_LANE_ORDINARY;
}

static bool have_same_tags(const struct event *a, const struct event *b) {
    return a->tagged == b->tagged &&
           (a->tagged == 1U << TAG_OTLP ||
            (text_equal(event_tag(a, TAG_INDEX), event_tag(b, TAG_INDEX)) &&
             text_equal(event_tag(a, TAG_SOURCETYPE), event_tag(b, TAG_SOURCETYPE))));
}

/* A line of a trace has the kind of its first line, so that must be noted. */
static bool are_alike(const struct event *a, const struct event *b) {
    return !a->continues && !b->continues && a->alarm == b->alarm && a->sender == b->sender &&
           a->policy == b->policy && a->arrival.wall == b->arrival.wall && have_same_tags(a, b) &&
           text_equal_often_same(a->source, b->source) && text_equal_often_same(a->host, b->host);
}

/* Returns how many events the run has. */
static size_t note_run(struct buffer *notes, const struct event *const *events, size_t count) {
    const struct event *first = *events;
    struct note run[NOTES_IN_A_RUN];
    size_t size = 0;
    do
        run[size] =
            (struct note){events[size]->severity, events[size]->flags, events[size]->reason};
    while (++size < MIN(count, NOTES_IN_A_RUN) && are_alike(first, events[size]));
    record_add(notes, &(struct event){.payload = {(const char *)run, size * sizeof *run},
                                      .host = first->host,
                                      .source = first->source,
                                      .kind_name = first->continues ? first->kind_name : TEXT(""),
                                      .alarm = first->alarm,
                                      .sender = first->sender,
                                      .arrival = first->arrival,
                                      .lane = first->lane,
                                      .tagged = first->tagged & ~(1U << TAG_OTLP),
                                      .policy = first->policy,
                                      .tags = first->tags});
    return size;
}

static bool has_room(const struct block_queue *queue, size_t request_size, size_t opened_size) {
    return request_size < queue->block_size &&
           opened_size < OPENED_BLOCKS_IN_A_BALE * queue->block_size;
}

/* Behind an ordinary block there is none, or mixed traffic would make many small requests. */
static struct block *bale_with_room(struct block_queue *queue, weir_time arrival) {
    struct block *last = g_queue_peek_tail(&queue->blocks);
    if (last && !block_is_bale(last))
        return NULL;
    if (last && has_room(queue, last->records.size, last->opened_size))
        return last;
    return queue->blocks.length < MOST_BALES ? block_queue_begin(queue, arrival) : NULL;
}

size_t bales_add(struct block_queue *queue, const struct event *const *events, size_t count) {
    struct block *bale =
        can_be_baled(*events) ? bale_with_room(queue, (*events)->arrival.monotonic) : NULL;
    if (!bale)
        return 0;
    size_t before = bale->records.size;
    size_t taken = 0;
    for (size_t size = before;
         taken < count && can_be_baled(events[taken]) && has_room(queue, size, bale->opened_size);
         taken++) {
        const struct event *event = events[taken];
        bool is_neighbour = taken && event->context.data == events[taken - 1]->context.data;
        size += event->tags[TAG_OTLP].size + (is_neighbour ? 0 : event->context.size);
        bale->opened_size +=
            block_weight(event->payload.size + event->context.size + event->tags[TAG_OTLP].size, 1);
    }
    for (size_t noted = 0; noted < taken;)
        noted += note_run(&bale->notes, events + noted, taken - noted);
    otlp_export_records(events, taken, &bale->records);
    bale->born = MIN(bale->born, (*events)->arrival.monotonic);
    bale->span = bale->summary.events += taken;
    queue->bytes += bale->records.size - before;
    queue->events += taken;
    return taken;
}

/* ---- Opening ---- */

struct bale_opener {
    struct describer *describer;
    struct slice slice;
    struct block *opened;
    struct record_cursor notes;
    struct record run; /* its payload has the notes that are left */
};

struct bale_opener *bale_opener_new(const struct gate_settings *settings) {
    struct bale_opener *opener = g_new0(struct bale_opener, 1);
    opener->describer = describer_new(settings);
    return opener;
}

void bale_opener_free(struct bale_opener *opener) {
    describer_free(opener->describer);
    buffer_free(&opener->slice.scratch);
    g_free(opener);
}

static void restore(struct bale_opener *opener, const struct event *described) {
    struct event *run = &opener->run.event;
    if (!run->payload.size && !CHECK(record_next(&opener->notes, &opener->run)))
        return;
    const struct note *note = (const struct note *)run->payload.data;
    const struct log_record *record = described->meta->wrapping->otlp;
    run->payload = text_after(run->payload, sizeof *note);
    struct event event = *run;
    event.payload = described->payload;
    event.context = record->groups;
    event.kind_name = run->kind_name.size ? run->kind_name : described->kind_name;
    event.severity = note->severity;
    event.flags = note->flags;
    event.reason = note->reason;
    event_set_tag(&event, TAG_OTLP, record->protobuf);
    block_add(opener->opened, &event);
}

static void restore_all(const struct event *described, size_t count, void *opener) {
    for (size_t i = 0; i < count; i++)
        restore(opener, &described[i]);
}

struct block *bale_open(struct bale_opener *opener, const struct block *bale) {
    struct block *opened = opener->opened = block_new();
    opened->sequence = bale->sequence;
    opened->born = bale->born;
    opener->notes = (struct record_cursor){.records = buffer_text(&bale->notes)};
    opener->run = (struct record){0};
    struct slice *slice = &opener->slice;
    struct sender sender = sender_named("");
    struct record_reader reader = {0};
    CHECK(!records_open(&reader, buffer_text(&bale->records), bale->opened_size));
    for (bool is_last = false; !is_last;) {
        slice->count = slice->scratch.size = 0;
        is_last = records_fill(&reader, &sender, SIZE_MAX, slice);
        describer_read(opener->describer, slice->messages, slice->count, restore_all, opener);
    }
    records_free(&reader);
    CHECK(opened->summary.events == bale->summary.events);
    return opened;
}
