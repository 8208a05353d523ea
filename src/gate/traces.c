/* The engine judges every line, so that it sees a flood of traces at its true size. Where that
 * would tear a trace, the first line's verdict wins. Lines that then pass beyond the engine's limit
 * are a debt, which later traces of that source and kind pay off by being held back whole. Lines
 * that it would have passed are a credit, on which a later trace passes as the flood's sample. */
#include "gate/traces.h"

#include "base/continuation.h"
#include "base/hash.h"
#include "format/common/severity.h"

enum { SENDERS = 2048, DEBTS = 1024 };

/* A writer's buffer may be flushed in the middle of a trace. */
static const weir_time LONGEST_GAP = 10 * WEIR_SECOND;
/* A debt is forgiven once the engine has had nothing against that kind for this long. */
static const weir_time DEBT_LIFE = 2 * WEIR_SECOND;
/* Nor may it silence a flood, of which the engine may pass only a line now and then. */
static const weir_time LONGEST_SILENCE = 9 * WEIR_SECOND;

static const uint32_t ORDINARY_PASSES =
    1U << WEIR_ALLOWED | 1U << WEIR_RARE_KIND | 1U << WEIR_STORM_SAMPLE;

struct names {
    char text[3 * (WEIR_NAME_MAX + 1) + TEXT_PADDING];
};

/* A sender's latest first line. */
struct opener {
    uint64_t sender;
    struct event line; /* only what describes it; its texts are in the batch or in `names` */
    struct text tags[EVENT_TAGS];
    size_t followers;
    struct weir_verdict fate;
    uint64_t fate_sender;
    uint64_t kept_in; /* the batch */
    bool uses_second;
    struct names names[2]; /* in turns, since the batch's events may point at the earlier */
};

struct debt {
    uint64_t flood; /* its source and kind */
    int64_t lines;  /* negative for a credit */
    weir_time last_refusal;
    weir_time last_growth;
    struct weir_verdict refusal;
};

struct traces {
    uint64_t batch;
    bool has_any; /* in this batch */
    size_t last_count;
    uint16_t lasts[BATCH_EVENTS + 1]; /* the events after which the sender changes */
    struct debt debts[DEBTS];
    struct opener openers[SENDERS];
};

struct traces *traces_new(void) {
    return g_new0(struct traces, 1);
}

void traces_free(struct traces *traces) {
    g_free(traces);
}

/* A connection is told by its address and port, and two files may have the same name. */
static uint64_t key_of(const struct sender *sender) {
    const struct address *address = &sender->address;
    if (address_is_set(address))
        return hash_text((struct text){(const char *)address->bytes, sizeof address->bytes},
                         address->port);
    return hash_text(sender_name(sender), (uintptr_t)sender);
}

static bool may_follow(const struct event *event, const struct opener *opener) {
    const struct event *first = &opener->line;
    return opener->followers < MOST_CONTINUATIONS &&
           event->arrival.monotonic - first->arrival.monotonic <= LONGEST_GAP &&
           (!event->host.size || text_equal(event->host, first->host)) &&
           (!event->source.size || text_equal(event->source, first->source));
}

static void follow(struct event *event, struct opener *opener) {
    const struct event *first = &opener->line;
    opener->followers++;
    opener->line.arrival = event->arrival;
    event->host = first->host;
    event->source = first->source;
    event->kind = first->kind;
    event->kind_name = first->kind_name;
    event->alarm = 0;
    event->is_debug = first->is_debug;
    event->matches = first->matches;
    event->flags &= ~EVENT_UNPARSED | first->flags;
    event->flags |= first->flags & EVENT_PROTECTED;
    if (first->severity != WEIR_CLEARED)
        event->severity = worse_severity(event->severity, first->severity);
    for (enum event_tag tag = TAG_SOURCETYPE; tag <= TAG_INDEX; tag++)
        if (event_has_tag(first, tag))
            event_set_tag(event, tag, opener->tags[tag]);
}

static void open_with(struct opener *opener, uint64_t sender, const struct event *event) {
    opener->sender = sender;
    opener->line = *event;
    opener->followers = event->continues ? opener->followers : 0;
    for (enum event_tag tag = TAG_SOURCETYPE; tag <= TAG_INDEX; tag++)
        opener->tags[tag] = event_tag(event, tag);
}

static char *keep(char *room, struct text *name) {
    *name = text_first(*name, WEIR_NAME_MAX);
    name->data = memcpy(room, name->data, name->size);
    room[name->size] = '\0';
    return room + name->size + 1;
}

/* A datagram or a record is whole, and the copies would be made for each. */
static bool is_from_stream(const struct event *event) {
    return event->flags & EVENT_ONE_LINE && !event->meta;
}

/* A continuation line is described as its first line, so the last of either sort will do. */
static void remember(struct traces *traces, const struct event *last) {
    uint64_t sender = key_of(last->sender);
    struct opener *opener = &traces->openers[sender % SENDERS];
    if (opener->kept_in == traces->batch)
        return;
    opener->kept_in = traces->batch;
    open_with(opener, is_from_stream(last) ? sender : 0, last);
    opener->uses_second = !opener->uses_second;
    char *room = keep(opener->names[opener->uses_second].text, &opener->line.host);
    keep(keep(room, &opener->line.source), &opener->line.kind_name);
}

static void survey(struct traces *traces, const struct batch *batch) {
    const struct event *events = batch->events;
    bool has_any = false;
    size_t last_count = 0;
    for (size_t i = 1; i < batch->count; i++) {
        has_any |= events[i].continues;
        if (G_UNLIKELY(events[i].sender != events[i - 1].sender))
            traces->lasts[last_count++] = i - 1;
    }
    traces->lasts[last_count] = batch->count - 1;
    traces->last_count = last_count + 1;
    traces->has_any = has_any || events->continues;
}

/* Of the events that a later line may follow. */
static void find_kinds(const struct traces *traces, const struct batch *batch) {
    const struct event *lasts[BATCH_EVENTS];
    size_t count = 0;
    if (traces->has_any)
        batch_find_kinds(batch->events, batch->count);
    for (size_t i = 0; i < traces->last_count; i++)
        count += is_from_stream(lasts[count] = &batch->events[traces->lasts[i]]);
    events_find_kinds(lasts, count);
}

void traces_adopt(struct traces *traces, struct batch *batch) {
    survey(traces, batch);
    find_kinds(traces, batch);
    for (size_t i = 0; traces->has_any && i < batch->count; i++) {
        struct event *event = &batch->events[i];
        uint64_t sender = key_of(event->sender);
        struct opener *opener = &traces->openers[sender % SENDERS];
        event->continues =
            event->continues && opener->sender == sender && may_follow(event, opener);
        if (event->continues)
            follow(event, opener);
        else
            open_with(opener, sender, event);
    }
    traces->batch++;
    for (size_t i = traces->last_count; i--;)
        if (traces->has_any || is_from_stream(&batch->events[traces->lasts[i]]))
            remember(traces, &batch->events[traces->lasts[i]]);
    size_t count = 0;
    for (size_t i = 0; i < traces->last_count; i++)
        count += is_from_stream(&batch->events[traces->lasts[count] = traces->lasts[i]]);
    traces->lasts[traces->last_count = count] = UINT16_MAX;
}

const uint16_t *traces_needed(const struct traces *traces) {
    return traces->has_any ? NULL : traces->lasts;
}

static struct debt *debt_of(struct traces *traces, const struct event *event) {
    uint64_t flood = hash_text(event->source, event->kind);
    struct debt *debt = &traces->debts[flood % DEBTS];
    if (debt->flood != flood || event->arrival.monotonic - debt->last_refusal > DEBT_LIFE)
        *debt = (struct debt){.flood = flood};
    if (event->arrival.monotonic - debt->last_growth > LONGEST_SILENCE)
        debt->lines = MIN(debt->lines, 0);
    return debt;
}

static void settle(struct traces *traces, const struct event *event, struct weir_verdict *verdict) {
    uint64_t sender = key_of(event->sender);
    struct opener *opener = &traces->openers[sender % SENDERS];
    struct debt *debt = debt_of(traces, event);
    bool passes = reason_is_among(verdict->reason, ORDINARY_PASSES);
    /* What a quota or a budget refuses stays refused, even if that tears a trace. */
    bool is_shed = reason_is_among(verdict->reason, REJECTED_REASONS) &&
                   verdict->limiter == WEIR_LEARNED_LIMITER;
    if (is_shed) {
        debt->last_refusal = event->arrival.monotonic;
        debt->refusal = *verdict;
    }
    if (!event->continues || opener->fate_sender != sender) {
        if (!event->alarm && passes && debt->lines > 0) {
            *verdict = debt->refusal;
            debt->lines--;
        } else if (!event->alarm && is_shed && debt->lines < 0) {
            *verdict = (struct weir_verdict){
                .reason = WEIR_STORM_SAMPLE, .lane = WEIR_LANE_ORDINARY, .policy = verdict->policy};
            debt->lines++;
        }
        opener->fate = *verdict;
        opener->fate_sender = sender;
    } else if (passes && reason_is_among(opener->fate.reason, REJECTED_REASONS)) {
        *verdict = opener->fate;
        debt->lines -= verdict->limiter == WEIR_LEARNED_LIMITER;
    } else if (is_shed && reason_admits(opener->fate.reason)) {
        *verdict = opener->fate;
        debt->lines++;
        debt->last_growth = event->arrival.monotonic;
    }
}

void traces_agree(struct traces *traces, const struct batch *batch, struct event *const *asked,
                  struct weir_verdict *verdicts, size_t count) {
    for (size_t i = 0; traces->has_any && i < count; i++)
        settle(traces, asked[i], &verdicts[i]);
    for (size_t i = 0, place = 0; !traces->has_any && i < traces->last_count; i++) {
        const struct event *last = &batch->events[traces->lasts[i]];
        place = count == batch->count ? traces->lasts[i] : place;
        while (place < count && asked[place] < last)
            place++;
        if (place < count && asked[place] == last)
            settle(traces, last, &verdicts[place]);
    }
}
