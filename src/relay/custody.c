#include "relay/custody.h"

enum custody pipeline_secure(const struct pipeline *pipeline, struct receipt receipt,
                             weir_time patience) {
    enum custody worst = CUSTODY_SAFE;
    for (size_t i = 0; i < pipeline->settings->output_count; i++) {
        enum custody own = output_secure(pipeline->outputs[i], receipt, patience);
        worst = MAX(worst, own);
    }
    enum custody rejected =
        pipeline->keeper ? keeper_secure(pipeline->keeper, receipt) : CUSTODY_SAFE;
    return MAX(worst, rejected);
}

bool pipeline_can_secure(const struct pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->settings->output_count; i++) {
        struct output_status status = output_status(pipeline->outputs[i]);
        if (!status.connected && (!pipeline->spool || status.disk_failing))
            return false;
    }
    /* Only a write shows that the disk has recovered, so let one be tried now and then. */
    weir_time now = clock_monotonic();
    return !pipeline->keeper || !keeper_has_lost_since(pipeline->keeper, now - WEIR_SECOND);
}
