# Built-in rules for traps. A pipeline's own rules come before these. names.c has the OIDs.

- {match: {kind: coldStart}, severity: major}
- {match: {kind: [warmStart, authenticationFailure, egpNeighborLoss]}, severity: minor}

- {match: {kind: [linkDown, linkUp]}, alarm: link, instance: {field: interface}}
- {match: {kind: linkDown}, severity: major}
- {match: {kind: linkUp}, severity: cleared}

# The peer's address is the index. The older pair of traps does not give it as a value.
- match:
    kind: [bgpBackwardTransition, bgpBackwardTransNotification, bgpEstablished,
           bgpEstablishedNotification]
  alarm: bgp
  instance: {field: [bgpPeerState.index, bgpPeerRemoteAddr]}
- {match: {kind: [bgpBackwardTransition, bgpBackwardTransNotification]}, severity: major}
- {match: {kind: [bgpEstablished, bgpEstablishedNotification]}, severity: cleared}

# OSPF has one trap for both directions. An adjacency is healthy when it is twoWay(4) or full(8).
- {match: {kind: ospfNbrStateChange, field: {ospfNbrState: [4, 8]}}, severity: cleared}
- match: {kind: ospfNbrStateChange}
  severity: major
  alarm: ospf-neighbour
  instance: {field: [ospfNbrIpAddr, ospfNbrAddressLessIndex]}
- {match: {kind: ospfVirtNbrStateChange, field: {ospfVirtNbrState: 8}}, severity: cleared}
- match: {kind: ospfVirtNbrStateChange}
  severity: major
  alarm: ospf-virtual-neighbour
  instance: {field: [ospfVirtNbrArea, ospfVirtNbrRtrId]}
- {match: {kind: ospfv3NbrStateChange, field: {ospfv3NbrState: [4, 8]}}, severity: cleared}
- match: {kind: ospfv3NbrStateChange}
  severity: major
  alarm: ospfv3-neighbour
  instance: {field: ospfv3NbrState.index}
- {match: {kind: ospfIfStateChange, field: {ospfIfState: [4, 5, 6, 7]}}, severity: cleared}
- match: {kind: ospfIfStateChange}
  severity: major
  alarm: ospf-interface
  instance: {field: [ospfIfIpAddress, ospfAddressLessIf]}
- {match: {kind: ospfVirtIfStateChange, field: {ospfVirtIfState: 4}}, severity: cleared}
- match: {kind: ospfVirtIfStateChange}
  severity: major
  alarm: ospf-virtual-interface
  instance: {field: [ospfVirtIfAreaId, ospfVirtIfNeighbor]}

- {match: {kind: [risingAlarm, fallingAlarm]}, alarm: rmon, instance: {field: alarmIndex}}
- {match: {kind: risingAlarm}, severity: minor}
- {match: {kind: fallingAlarm}, severity: cleared}

- match: {kind: [entStateOperDisabled, entStateOperEnabled]}
  alarm: entity
  instance: {field: entStateAdmin.index}
- {match: {kind: entStateOperDisabled}, severity: major}
- {match: {kind: entStateOperEnabled}, severity: cleared}

# ITU-ALARM-MIB's perceived severity, in any trap.
- {match: {field: {ituAlarmPerceivedSeverity: 1}}, severity: cleared}
- {match: {field: {ituAlarmPerceivedSeverity: 3}}, severity: critical}
- {match: {field: {ituAlarmPerceivedSeverity: 4}}, severity: major}
- {match: {field: {ituAlarmPerceivedSeverity: [2, 5, 6]}}, severity: minor}

# ALARM-MIB. The model pointer ends in the alarm's state, which stands for a perceived severity
# (RFC 3877, section 5.4); the rest of it names the alarm.
- match: {kind: [alarmActiveState, alarmClearState]}
  alarm: alarm-mib
  instance: {field: [alarmActiveModelPointer.parent, alarmActiveResourceId]}
- {match: {kind: alarmClearState}, severity: cleared}
- {match: {kind: alarmActiveState, field: {alarmActiveModelPointer: "*.6"}}, severity: critical}
- {match: {kind: alarmActiveState, field: {alarmActiveModelPointer: "*.5"}}, severity: major}
- {match: {kind: alarmActiveState}, severity: minor}

# Any other trap with a perceived severity is cleared by the same trap, for the same resource.
- {match: {field: {ituAlarmPerceivedSeverity: "?*"}}, instance: {field: alarmActiveResourceId}}

# CISCO-ENTITY-ALARM-MIB.
- match: {kind: [ceAlarmAsserted, ceAlarmCleared]}
  alarm: cisco-entity
  instance: {field: [ceAlarmHistEntPhysicalIndex, ceAlarmHistAlarmType]}
- {match: {kind: ceAlarmCleared}, severity: cleared}
- {match: {kind: ceAlarmAsserted, field: {ceAlarmHistSeverity: 1}}, severity: critical}
- {match: {kind: ceAlarmAsserted, field: {ceAlarmHistSeverity: 2}}, severity: major}
- {match: {kind: ceAlarmAsserted, field: {ceAlarmHistSeverity: 3}}, severity: minor}
