#include "format/flow/output/ledger.h"

#include "base/hash.h"
#include "format/flow/parts/reader.h"
#include "format/flow/wire/sflow.h"

#include <pthread.h>

enum { ACCOUNTS = 4096, EXPORTER_ACCOUNTS = 1024, TICKS_TO_PAY = 3, TICKS_TO_FORGIVE = 120 };
enum unit { PACKETS, BYTES, UNITS };

struct account {
    uint64_t key;
    uint64_t exporter;
    uint64_t owed[UNITS]; /* wraps below zero where a sample had to overpay */
    uint32_t takers;
    uint32_t unpaid_ticks;
};

struct ledger {
    const struct prefixes *prefixes;
    pthread_mutex_t lock; /* guards the rest */
    struct record_reader reader;
    struct account by_target[ACCOUNTS];
    /* What no record to its own target came for. Any sample of a storm takes from here. */
    struct account by_exporter[EXPORTER_ACCOUNTS];
};

struct ledger *ledger_new(const struct prefixes *prefixes) {
    struct ledger *ledger = g_new0(struct ledger, 1);
    ledger->prefixes = prefixes;
    pthread_mutex_init(&ledger->lock, NULL);
    return ledger;
}

void ledger_free(struct ledger *ledger) {
    record_reader_destroy(&ledger->reader);
    g_free(ledger);
}

struct ledger *ledger_lock(struct ledger *ledger) {
    pthread_mutex_lock(&ledger->lock);
    return ledger;
}

void ledger_unlock(struct ledger *ledger) {
    pthread_mutex_unlock(&ledger->lock);
}

static uint64_t exporter_of(const struct event *event) {
    const struct address *address = &event->sender->address;
    return hash_text((struct text){(const char *)address, sizeof *address}, 0);
}

static uint64_t target_of(const struct ledger *ledger, uint64_t exporter, const struct flow *flow) {
    return ip_hash(prefix_of(ledger->prefixes, flow->destination), exporter + flow->protocol);
}

static void hand_to_exporter(struct ledger *ledger, struct account *account) {
    struct account *heir = &ledger->by_exporter[account->exporter % EXPORTER_ACCOUNTS];
    for (size_t unit = 0; unit < UNITS; unit++) {
        heir->owed[unit] += account->owed[unit];
        heir->key = account->owed[unit] ? account->exporter : heir->key;
    }
    *account = (struct account){0};
}

void ledger_tick(struct ledger *ledger) {
    ledger_lock(ledger);
    for (struct account *account = ledger->by_target; account < ledger->by_target + ACCOUNTS;
         account++)
        if (account->key && ++account->unpaid_ticks > TICKS_TO_PAY)
            hand_to_exporter(ledger, account);
    for (struct account *account = ledger->by_exporter;
         account < ledger->by_exporter + EXPORTER_ACCOUNTS; account++)
        if (account->key && ++account->unpaid_ticks > TICKS_TO_FORGIVE)
            *account = (struct account){0};
    ledger_unlock(ledger);
}

void ledger_owe(struct ledger *ledger, const struct event *event, const struct flow *flow) {
    uint64_t exporter = exporter_of(event);
    uint64_t key = target_of(ledger, exporter, flow);
    struct account *account = &ledger->by_target[key % ACCOUNTS];
    if (account->key != key) {
        hand_to_exporter(ledger, account);
        *account = (struct account){.key = key, .exporter = exporter};
    }
    account->owed[PACKETS] += flow->packets * flow->sampling;
    account->owed[BYTES] += flow->bytes * flow->sampling;
}

/* A record, and the accounts that it takes from. */
struct taker {
    struct flow flow;
    const struct template *template;
    size_t count;
    struct account *accounts[2];
};

static void find_accounts(struct ledger *ledger, const struct event *event,
                          const struct context *context, struct taker *taker) {
    taker->count = 0;
    if (!record_read(&ledger->reader, context, event->payload, &taker->flow, &taker->template))
        return;
    uint64_t exporter = exporter_of(event);
    uint64_t key = target_of(ledger, exporter, &taker->flow);
    if (ledger->by_target[key % ACCOUNTS].key == key)
        taker->accounts[taker->count++] = &ledger->by_target[key % ACCOUNTS];
    if (event->reason == WEIR_STORM_SAMPLE &&
        ledger->by_exporter[exporter % EXPORTER_ACCOUNTS].key == exporter)
        taker->accounts[taker->count++] = &ledger->by_exporter[exporter % EXPORTER_ACCOUNTS];
}

void ledger_expect(struct ledger *ledger, const struct event *const *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct context context;
        struct taker taker;
        if (!context_read(events[i], &context))
            continue;
        find_accounts(ledger, events[i], &context, &taker);
        for (size_t j = 0; j < taker.count; j++)
            taker.accounts[j]->takers++;
    }
}

static int64_t share_of(const struct account *account, enum unit unit) {
    return (int64_t)account->owed[unit] / MAX(account->takers, 1);
}

/* Each step of the counter is worth `scale`. What does not fit stays owed. */
static void raise_counter(char *record, struct place place, uint64_t scale, struct account *account,
                          enum unit unit) {
    if (!place.size || share_of(account, unit) <= 0)
        return;
    uint64_t value = get_number(record + place.at, place.size);
    uint64_t steps = MIN(share_of(account, unit) / scale, largest_number(place.size) - value);
    put_number(record + place.at, place.size, value + steps);
    account->owed[unit] -= steps * scale;
}

/* An sFlow sample is one frame times a rate. The rate carries the packets, and the frame takes the
 * mean length of all that it now stands for. */
static void raise_sample(char *record, size_t size, struct account *account) {
    struct text sample = {record, size};
    size_t rate_at = sflow_sampling_rate_at(sample);
    uint64_t old_rate = get32(record + rate_at);
    raise_counter(record, (struct place){rate_at, 4}, 1, account, PACKETS);
    uint64_t rate = get32(record + rate_at);
    uint32_t captured;
    size_t length_at = sflow_frame_length_at(sample, &captured);
    if (!length_at || rate == old_rate)
        return;
    uint64_t own_bytes = old_rate * get32(record + length_at);
    double mean = ((double)own_bytes + (double)share_of(account, BYTES)) / (double)rate;
    uint32_t length = (uint32_t)MAX(MIN(mean, UINT16_MAX), captured);
    put_number(record + length_at, 4, length);
    account->owed[BYTES] -= rate * length - own_bytes;
}

void ledger_pay(struct ledger *ledger, const struct event *event, const struct context *context,
                char *record) {
    struct taker taker;
    struct places room;
    find_accounts(ledger, event, context, &taker);
    for (size_t i = 0; i < taker.count; i++) {
        struct account *account = taker.accounts[i];
        if (taker.template) {
            const struct place *of = template_locate(taker.template, event->payload, &room)->of;
            raise_counter(record, of[ROLE_PACKETS], MAX(taker.flow.sampling, 1), account, PACKETS);
            raise_counter(record, of[ROLE_BYTES], MAX(taker.flow.sampling, 1), account, BYTES);
        } else {
            raise_sample(record, event->payload.size, account);
        }
        account->takers -= account->takers > 0;
        account->unpaid_ticks = 0;
    }
}
