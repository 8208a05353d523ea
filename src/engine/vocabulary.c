/* The names and codes that outside scripts rely on. */
#include <weir.h>

static const struct {
    const char *name;
    enum weir_disposition disposition;
    const char *code;
} REASONS[WEIR_REASONS] = {
    [WEIR_ALLOWED] = {"ALLOWED", WEIR_ADMITTED, NULL},
    [WEIR_PRIORITY_BYPASS] = {"PRIORITY_BYPASS", WEIR_ADMITTED, NULL},
    [WEIR_ALARM_CLEAR] = {"ALARM_CLEAR", WEIR_ADMITTED, NULL},
    [WEIR_PROTECTED] = {"PROTECTED", WEIR_ADMITTED, NULL},
    [WEIR_RARE_KIND] = {"RARE_KIND", WEIR_ADMITTED, NULL},
    [WEIR_STORM_SAMPLE] = {"STORM_SAMPLE", WEIR_ADMITTED, NULL},
    [WEIR_QUEUE_FULL] = {"QUEUE_FULL", WEIR_DEFERRED, "ERR_RATELIMIT_002"},
    [WEIR_PRIORITY_ESCALATED] = {"PRIORITY_ESCALATED", WEIR_DEFERRED, "ERR_BACKPRESSURE_004"},
    [WEIR_PRIORITY_PACED] = {"PRIORITY_PACED", WEIR_DEFERRED, "ERR_RATELIMIT_009"},
    [WEIR_LIMIT_DEFERRED] = {"LIMIT_DEFERRED", WEIR_DEFERRED, "ERR_RATELIMIT_010"},
    [WEIR_STORM_DEFERRED] = {"STORM_DEFERRED", WEIR_DEFERRED, "ERR_RATELIMIT_011"},
    [WEIR_SUPERSEDED] = {"SUPERSEDED", WEIR_REJECTED, "ERR_RATELIMIT_012"},
    [WEIR_BUCKET_EMPTY] = {"BUCKET_EMPTY", WEIR_REJECTED, "ERR_RATELIMIT_001"},
    [WEIR_SHED_STORM_LOW_SEV] = {"SHED_STORM_LOW_SEV", WEIR_REJECTED, "ERR_RATELIMIT_003"},
    [WEIR_BUDGET_EXHAUSTED] = {"BUDGET_EXHAUSTED", WEIR_REJECTED, "ERR_RATELIMIT_005"},
    [WEIR_NEW_SOURCE_FLOOD] = {"NEW_SOURCE_FLOOD", WEIR_REJECTED, "ERR_RATELIMIT_006"},
    [WEIR_FOLDED] = {"FOLDED", WEIR_REJECTED, "ERR_RATELIMIT_007"},
    [WEIR_OUTPUT_FULL] = {"OUTPUT_FULL", WEIR_REJECTED, "ERR_BACKPRESSURE_008"},
    [WEIR_AUTH_FAILED] = {"AUTH_FAILED", WEIR_REJECTED, "ERR_AUTH_001"},
    [WEIR_MALFORMED] = {"MALFORMED", WEIR_REJECTED, "ERR_PARSE_001"},
    [WEIR_OVERSIZE] = {"OVERSIZE", WEIR_REJECTED, "ERR_PARSE_002"},
    [WEIR_REFUSED_DOWNSTREAM] = {"REFUSED_DOWNSTREAM", WEIR_REJECTED, "ERR_OUTPUT_001"},
};

const char *weir_severity_name(enum weir_severity severity) {
    static const char *const names[] = {"info", "minor", "major", "critical", "cleared"};
    return names[severity];
}

const char *weir_disposition_name(enum weir_disposition disposition) {
    static const char *const names[] = {"admitted", "deferred", "rejected"};
    return names[disposition];
}

const char *weir_reason_name(enum weir_reason reason) {
    return REASONS[reason].name;
}

const char *weir_reason_code(enum weir_reason reason) {
    return REASONS[reason].code;
}

enum weir_disposition weir_reason_disposition(enum weir_reason reason) {
    return REASONS[reason].disposition;
}
