/* Inside a storm, tells the signal from the flood.
 *
 * Kinds that flood are sampled down to what the source normally sends. All other kinds draw on a
 * second bucket, where the rarer a kind is, the deeper it may reach. */
#pragma once

#include <weir.h>

struct sampler_rates {
    float signal;        /* for kinds that do not flood */
    float normal;        /* the flood fills the source up to this */
    float routine_limit; /* a kind floods above this if it is routine, */
    float novel_limit;   /* and above this if it is not */
};

struct sampler {
    struct sampler_rates rates;
    float signal_tokens;
    float normal_tokens;
    float one_offs; /* fading count of events whose kinds are both new and rare */
    float since_sample;
};

enum sample { SAMPLE_SIGNAL, SAMPLE_FLOOD, SAMPLE_SHED };

void sampler_start(struct sampler *sampler, struct sampler_rates rates);
void sampler_refill(struct sampler *sampler, float elapsed);

/* `heat` is the kind's fading count, with this event in it. */
enum sample sampler_judge(struct sampler *sampler, float heat, bool routine, bool minor);
