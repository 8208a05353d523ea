#include "format/json/shapes.h"

const char *const SCALE_NAMES[] = {"words",   "syslog", "score",  "suricata",
                                   "windows", "wazuh",  "bunyan", NULL};

#define SHIPPED_HOST "asset_id host.name "
#define SHIPPED_TIME " @timestamp event_time"
#define SEVERITY_WORDS "severity log.level "

const struct shape SHAPES[] = {
    /* journald */
    {.fields =
         {
             [ROLE_MARKER] = "__REALTIME_TIMESTAMP __CURSOR _HOSTNAME",
             [ROLE_HOST] = SHIPPED_HOST "_HOSTNAME",
             [ROLE_FAMILY] = "SYSLOG_IDENTIFIER _COMM",
             [ROLE_KIND] = "MESSAGE_ID",
             [ROLE_MESSAGE] = "MESSAGE",
             [ROLE_SEVERITY] = "PRIORITY=syslog " SEVERITY_WORDS,
             [ROLE_TIME] = "__REALTIME_TIMESTAMP" SHIPPED_TIME,
             [ROLE_FACILITY] = "SYSLOG_FACILITY",
         }},
    /* Windows, from NXLog, Fluent Bit, PowerShell or Winlogbeat. `host` is the collector. */
    {.fields =
         {
             [ROLE_MARKER] = "EventID winlog.event_id",
             [ROLE_HOST] = "asset_id Hostname Computer winlog.computer_name host.name",
             [ROLE_FAMILY] = "Channel winlog.channel SourceName",
             [ROLE_KIND] = "EventID winlog.event_id",
             [ROLE_MESSAGE] = "Message message",
             [ROLE_SEVERITY] = "Level=windows Severity " SEVERITY_WORDS,
             [ROLE_TIME] = "@timestamp event_time TimeCreated UtcTime EventTime",
             [ROLE_CATEGORY] = "event.category",
         },
     .caseless_family = true},
    /* Wazuh */
    {.fields =
         {
             [ROLE_MARKER] = "rule.level",
             [ROLE_HOST] = "asset_id agent.name host.name manager.name",
             [ROLE_KIND] = "rule.id",
             [ROLE_MESSAGE] = "rule.description full_log",
             [ROLE_SEVERITY] = "rule.level=wazuh",
             [ROLE_TIME] = "timestamp" SHIPPED_TIME,
             [ROLE_CATEGORY] = "rule.groups",
         }},
    /* Suricata. `host` is the sensor; `src_ip` is whoever it saw. */
    {.fields =
         {
             [ROLE_MARKER] = "flow_id alert.signature_id stats.uptime",
             [ROLE_HOST] = SHIPPED_HOST "host",
             [ROLE_FAMILY] = "event_type",
             [ROLE_KIND] = "alert.signature_id vendor_alarm_code event.action event.code",
             [ROLE_MESSAGE] = "message",
             [ROLE_SEVERITY] = "alert.severity=suricata " SEVERITY_WORDS "event.severity=score",
             [ROLE_TIME] = "timestamp" SHIPPED_TIME,
         }},
    /* Zeek. Its `host` is what an HTTP client asked for. */
    {.fields =
         {
             [ROLE_MARKER] = "id.orig_h _path _write_ts",
             [ROLE_HOST] = SHIPPED_HOST "_system_name",
             [ROLE_FAMILY] = "_path",
             [ROLE_KIND] = "note name service",
             [ROLE_MESSAGE] = "msg",
             [ROLE_SEVERITY] = SEVERITY_WORDS,
             [ROLE_TIME] = "ts" SHIPPED_TIME,
         }},
    /* Alarms, ECS, and what application loggers write */
    {.fields =
         {
             [ROLE_HOST] = SHIPPED_HOST "source.ip host.hostname hostname host",
             [ROLE_KIND] = "vendor_alarm_code event.action event.code event_type",
             [ROLE_MESSAGE] = "message msg",
             [ROLE_SEVERITY] = SEVERITY_WORDS "log.syslog.severity.code=syslog "
                                              "event.severity=score level=bunyan",
             [ROLE_TIME] = "@timestamp event_time timestamp time ts",
             [ROLE_INSTANCE] = "instance alarm_id managed_object interface",
             [ROLE_CATEGORY] = "event.category",
             [ROLE_FACILITY] = "log.syslog.facility.code",
         },
     .has_alarms = true},
};

const size_t SHAPE_COUNT = G_N_ELEMENTS(SHAPES);
