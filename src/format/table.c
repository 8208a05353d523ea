#include "format/format.h"

extern const struct format SYSLOG_FORMAT, JSON_FORMAT, SNMP_FORMAT, FLOW_FORMAT;

static const struct format *const FORMATS[] = {&SYSLOG_FORMAT, &JSON_FORMAT, &SNMP_FORMAT,
                                               &FLOW_FORMAT};
const char *const FORMAT_NAMES[] = {"syslog", "json", "snmp", "flow", NULL};

const struct format *format_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_ascii_strcasecmp(FORMATS[i]->name, name) == 0)
            return FORMATS[i];
    return NULL;
}
