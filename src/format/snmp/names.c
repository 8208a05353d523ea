#include "format/snmp/names.h"

#define MIB_2 "1.3.6.1.2.1."
#define SNMP_MODULES "1.3.6.1.6.3."
#define CISCO_ALARMS "1.3.6.1.4.1.9.9.138."
#define WEIR_MIB "1.3.6.1.4.1.8072.9999.9999.9465."

/* TEXT, for a constant's initialiser. */
#define TEXT_OF(literal)                                                                           \
    { literal, sizeof(literal) - 1 }

struct named {
    const char *name;
    struct text oid;
};

static const struct named TRAPS[] = {
    {"coldStart", TEXT_OF(SNMP_MODULES "1.1.5.1")},
    {"warmStart", TEXT_OF(SNMP_MODULES "1.1.5.2")},
    {"linkDown", TEXT_OF(SNMP_MODULES "1.1.5.3")},
    {"linkUp", TEXT_OF(SNMP_MODULES "1.1.5.4")},
    {"authenticationFailure", TEXT_OF(SNMP_MODULES "1.1.5.5")},
    {"egpNeighborLoss", TEXT_OF(SNMP_MODULES "1.1.5.6")},
    {"ospfVirtIfStateChange", TEXT_OF(MIB_2 "14.16.2.1")},
    {"ospfNbrStateChange", TEXT_OF(MIB_2 "14.16.2.2")},
    {"ospfVirtNbrStateChange", TEXT_OF(MIB_2 "14.16.2.3")},
    {"ospfIfStateChange", TEXT_OF(MIB_2 "14.16.2.16")},
    {"bgpEstablishedNotification", TEXT_OF(MIB_2 "15.0.1")},
    {"bgpBackwardTransNotification", TEXT_OF(MIB_2 "15.0.2")},
    {"bgpEstablished", TEXT_OF(MIB_2 "15.7.1")},
    {"bgpBackwardTransition", TEXT_OF(MIB_2 "15.7.2")},
    {"risingAlarm", TEXT_OF(MIB_2 "16.0.1")},
    {"fallingAlarm", TEXT_OF(MIB_2 "16.0.2")},
    {"newRoot", TEXT_OF(MIB_2 "17.0.1")},
    {"topologyChange", TEXT_OF(MIB_2 "17.0.2")},
    {"entConfigChange", TEXT_OF(MIB_2 "47.2.0.1")},
    {"alarmActiveState", TEXT_OF(MIB_2 "118.0.2")},
    {"alarmClearState", TEXT_OF(MIB_2 "118.0.3")},
    {"entStateOperEnabled", TEXT_OF(MIB_2 "131.0.1")},
    {"entStateOperDisabled", TEXT_OF(MIB_2 "131.0.2")},
    {"ospfv3NbrStateChange", TEXT_OF(MIB_2 "191.0.2")},
    {"ceAlarmAsserted", TEXT_OF(CISCO_ALARMS "2.0.1")},
    {"ceAlarmCleared", TEXT_OF(CISCO_ALARMS "2.0.2")},
    {"weirStormStart", TEXT_OF(WEIR_MIB "0.1")},
    {"weirStormUpdate", TEXT_OF(WEIR_MIB "0.2")},
    {"weirStormEnd", TEXT_OF(WEIR_MIB "0.3")},
    {"weirNotice", TEXT_OF(WEIR_MIB "0.4")},
};

static const struct named OBJECTS[] = {
    {"sysUpTime", TEXT_OF(MIB_2 "1.3")},
    {"sysName", TEXT_OF(MIB_2 "1.5")},
    {"snmpTrapOID", TEXT_OF(SNMP_MODULES "1.1.4.1")},
    {"snmpTrapEnterprise", TEXT_OF(SNMP_MODULES "1.1.4.3")},
    {"snmpTrapAddress", TEXT_OF(SNMP_MODULES "18.1.3")},
    {"ifIndex", TEXT_OF(MIB_2 "2.2.1.1")},
    {"ifDescr", TEXT_OF(MIB_2 "2.2.1.2")},
    {"ifType", TEXT_OF(MIB_2 "2.2.1.3")},
    {"ifAdminStatus", TEXT_OF(MIB_2 "2.2.1.7")},
    {"ifOperStatus", TEXT_OF(MIB_2 "2.2.1.8")},
    {"ifName", TEXT_OF(MIB_2 "31.1.1.1.1")},
    {"ifAlias", TEXT_OF(MIB_2 "31.1.1.1.18")},
    {"ospfRouterId", TEXT_OF(MIB_2 "14.1.1")},
    {"ospfIfIpAddress", TEXT_OF(MIB_2 "14.7.1.1")},
    {"ospfAddressLessIf", TEXT_OF(MIB_2 "14.7.1.2")},
    {"ospfIfState", TEXT_OF(MIB_2 "14.7.1.12")},
    {"ospfVirtIfAreaId", TEXT_OF(MIB_2 "14.9.1.1")},
    {"ospfVirtIfNeighbor", TEXT_OF(MIB_2 "14.9.1.2")},
    {"ospfVirtIfState", TEXT_OF(MIB_2 "14.9.1.7")},
    {"ospfNbrIpAddr", TEXT_OF(MIB_2 "14.10.1.1")},
    {"ospfNbrAddressLessIndex", TEXT_OF(MIB_2 "14.10.1.2")},
    {"ospfNbrRtrId", TEXT_OF(MIB_2 "14.10.1.3")},
    {"ospfNbrState", TEXT_OF(MIB_2 "14.10.1.6")},
    {"ospfVirtNbrArea", TEXT_OF(MIB_2 "14.11.1.1")},
    {"ospfVirtNbrRtrId", TEXT_OF(MIB_2 "14.11.1.2")},
    {"ospfVirtNbrState", TEXT_OF(MIB_2 "14.11.1.5")},
    {"bgpPeerState", TEXT_OF(MIB_2 "15.3.1.2")},
    {"bgpPeerRemoteAddr", TEXT_OF(MIB_2 "15.3.1.7")},
    {"bgpPeerLastError", TEXT_OF(MIB_2 "15.3.1.14")},
    {"alarmIndex", TEXT_OF(MIB_2 "16.3.1.1.1")},
    {"alarmActiveResourceId", TEXT_OF(MIB_2 "118.1.2.2.1.10")},
    {"alarmActiveModelPointer", TEXT_OF(MIB_2 "118.1.2.2.1.13")},
    {"ituAlarmPerceivedSeverity", TEXT_OF(MIB_2 "121.1.1.1.1.1")},
    {"entStateAdmin", TEXT_OF(MIB_2 "131.1.1.1.2")},
    {"entStateAlarm", TEXT_OF(MIB_2 "131.1.1.1.5")},
    {"ospfv3NbrState", TEXT_OF(MIB_2 "191.1.9.1.8")},
    {"ceAlarmHistEntPhysicalIndex", TEXT_OF(CISCO_ALARMS "1.3.3.1.3")},
    {"ceAlarmHistAlarmType", TEXT_OF(CISCO_ALARMS "1.3.3.1.4")},
    {"ceAlarmHistSeverity", TEXT_OF(CISCO_ALARMS "1.3.3.1.5")},
    {"weirTopic", TEXT_OF(WEIR_MIB "1.1")},
    {"weirMessage", TEXT_OF(WEIR_MIB "1.2")},
    {"weirPipeline", TEXT_OF(WEIR_MIB "1.3")},
    {"weirSource", TEXT_OF(WEIR_MIB "1.4")},
    {"weirNormalRate", TEXT_OF(WEIR_MIB "1.5")},
    {"weirRate", TEXT_OF(WEIR_MIB "1.6")},
    {"weirAdmitted", TEXT_OF(WEIR_MIB "1.7")},
    {"weirRejected", TEXT_OF(WEIR_MIB "1.8")},
    {"weirRemedy", TEXT_OF(WEIR_MIB "1.9")},
    {"weirOriginIpv6", TEXT_OF(WEIR_MIB "1.10")},
};

static bool is_v1_form(struct text oid, struct text of) {
    size_t last_dot = strrchr(of.data, '.') - of.data;
    struct text rest = text_after(oid, last_dot);
    return text_starts(oid, text_first(of, last_dot)) && text_starts(rest, TEXT(".0")) &&
           text_equal(text_after(rest, 2), text_after(of, last_dot));
}

const char *snmp_trap_name(struct text oid) {
    for (size_t i = 0; i < G_N_ELEMENTS(TRAPS); i++)
        if (text_equal(oid, TRAPS[i].oid) || is_v1_form(oid, TRAPS[i].oid))
            return TRAPS[i].name;
    return NULL;
}

const char *snmp_object_oid(struct text name) {
    for (size_t i = 0; i < G_N_ELEMENTS(OBJECTS); i++)
        if (text_equal_caseless(name, text_of(OBJECTS[i].name)))
            return OBJECTS[i].oid.data;
    return NULL;
}

const char *snmp_object_name(struct text oid, struct text *instance) {
    for (size_t i = 0; i < G_N_ELEMENTS(OBJECTS); i++) {
        *instance = text_after(oid, OBJECTS[i].oid.size);
        if ((!instance->size || *instance->data == '.') && text_starts(oid, OBJECTS[i].oid))
            return OBJECTS[i].name;
    }
    return NULL;
}
