/* Verdicts that are given in advance. With a lease, a thread may treat a busy source's ordinary
 * events without the engine, and tell it afterwards how many they were.
 *
 * No lease admits more than a limit would. One that admits is paid for from the source's burst when
 * it is granted, and none does so under a quota or a budget. While one refuses, its holder must
 * still ask about as many events as the limit could have made room for. */
#pragma once

#include <weir.h>

/* How long a lease lasts at most. */
#define LEASE_TERM (WEIR_SECOND / 20)

/* A lease covers no event that is larger, is protected, has an alarm or is above minor. */
enum { LARGEST_LEASED = 1024 };

/* For all such events of a calm source. */
struct lease {
    uint64_t source; /* its hash */
    uint32_t granted;
    uint32_t lent; /* of the burst */
    struct weir_verdict verdict;
    float quota_rate; /* if it refuses */
};

/* Before a source runs out of burst, the engine has `recall` settle all of its leases that admit.
 * That must be set before any is granted. */
void leases_recall_by(struct weir *engine, void recall(uint64_t source, void *context),
                      void *context);

/* Fills in a lease for its `source`, or returns false. */
bool lease_grant(struct weir *engine, struct lease *lease);
void lease_settle(struct weir *engine, const struct lease *lease, uint32_t used);

/* The engine learns from one in so many of the events that such a lease has covered. */
enum { LEASED_FOR_EACH_STUDIED = 256 };
void lease_study(struct weir *engine, const struct weir_event *event, void *context);

/* For the events of a storm that have one kind and one severity, and every mark of its flood. */
struct flood_lease {
    struct weir_event like; /* one of them; its holder must keep the `kind_name` */
    uint32_t round;         /* in which the marks were learned */
    weir_time until;
    float sample_rate;
    struct weir_verdict verdict;
    size_t mark_count;
    struct weir_field marks[WEIR_FIELDS_MAX];
};

/* Fills in a lease for events like this one, which has just been judged, or returns false. */
bool flood_lease_grant(struct weir *engine, const struct weir_event *event, void *context,
                       struct flood_lease *lease);

/* Returns whether the lease goes on, with a new `until`. */
bool flood_lease_settle(struct weir *engine, struct flood_lease *lease, uint32_t used,
                        uint64_t bytes);
