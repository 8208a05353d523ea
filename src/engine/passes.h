/* Verdicts that are given in advance. With a pass, a thread may treat a busy source's ordinary
 * events without the engine, and tell it afterwards how many they were.
 *
 * No pass admits more than a limit would. One that admits is paid for from the source's burst when
 * it is granted, and none does so under a quota or a budget. While one refuses, its holder must
 * still ask about as many events as the limit could have made room for. */
#pragma once

#include <weir.h>

/* How long a pass lasts at most, and so how late the engine may count an event. */
#define PASS_TERM (WEIR_SECOND / 20)

/* A pass covers no event that is larger, is protected, has an alarm or is above minor. */
enum { LARGEST_PASSED = 1024 };

/* For all such events of a calm source. */
struct pass {
    uint64_t source; /* its hash */
    uint32_t granted;
    uint32_t lent; /* of the burst */
    struct weir_verdict verdict;
    float quota_rate; /* if it refuses */
};

/* Fills in a pass for its `source`, or returns false. */
bool pass_grant(struct weir *engine, struct pass *pass);
void pass_settle(struct weir *engine, const struct pass *pass, uint32_t used);

/* The engine learns from one in so many of the events that such a pass has covered. */
enum { PASSED_FOR_EACH_STUDIED = 256 };
void pass_study(struct weir *engine, const struct weir_event *event, void *context);

/* For the events of a storm that have one kind and one severity, and every mark of its flood. */
struct flood_pass {
    struct weir_event like; /* one of them; its holder must keep the `kind_name` */
    uint32_t round;         /* in which the marks were learned */
    weir_time until;
    float sample_rate;
    struct weir_verdict verdict;
    size_t mark_count;
    struct weir_field marks[WEIR_FIELDS_MAX];
};

/* Fills in a pass for events like this one, which has just been judged, or returns false. */
bool flood_pass_grant(struct weir *engine, const struct weir_event *event, void *context,
                      struct flood_pass *pass);

/* Returns whether the pass goes on, with a new `until`. */
bool flood_pass_settle(struct weir *engine, struct flood_pass *pass, uint32_t used, uint64_t bytes);
