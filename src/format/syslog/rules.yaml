# Built-in rules for syslog. A pipeline's own rules come before these.

# ASA and FTD log each denied packet at levels 1 and 2. As priority events, they would let a port
# scan pass every limit.
- match:
    kind: '/^(ASA|FTD|PIX|FWSM)-(\w+-)?[0-2]-(1060(0[1267]|1[3678]|2[012])|106100)$/'
  severity: minor

# Juniper's IDP keeps the PRI of its log stream, whatever it found.
- match: {kind: "*IDP_ATTACK_LOG_EVENT*", text: '/threat-severity="?CRITICAL/'}
  severity: critical
- match: {kind: "*IDP_ATTACK_LOG_EVENT*", text: '/threat-severity="?HIGH/'}
  severity: major

# Windows events, sent as JSON in syslog: a cleared log, and logons.
- match: {kind: '/(^|:)(security:1102|system:104)$/'}
  severity: major

# Authentication, beside the auth and authpriv facilities.
- match:
    kind:
      - '/^(ASA|FTD)-(\w+-)?\d-(1130\d\d|1090\d\d|60500[45]|61110[12]|7160(0[12]|3[89]|40))$/'
      - '/^(SEC_LOGIN|DOT1X|MAB|AUTHMGR|AUTHPRIV)-\d-/'
      - '/^pan:(AUTH|GLOBALPROTECT|SYSTEM:(auth|globalprotect))/'
      - '/^fortinet:01(0003200[123]|010(3942[456]|3994[78])|020430\d\d)$/'
      - '/(^|:)security:(462[45]|4648|4740|476[89]|477[16])$/'
      - '/fail(ed|ure)?[-_](password|log[io]n)|(log[io]n|authentication)[-_]fail|invalid-user/'
      - '/auth_failed|^charon.*authentication-of|^cise_(passed|failed)/'
  protect: true
- match: {kind: ["openvpn*", "ovpn-*"], text: auth}
  protect: true

# Links and routing neighbours: "up" clears the "down" of the same interface or peer.
- match:
    kind: [LINK-3-UPDOWN, LINK-5-UPDOWN, LINEPROTO-5-UPDOWN, PKT_INFRA-LINK-3-UPDOWN,
           PKT_INFRA-LINEPROTO-5-UPDOWN]
    text: changed state to up
  severity: cleared
- match:
    kind: [LINK-3-UPDOWN, LINK-5-UPDOWN, PKT_INFRA-LINK-3-UPDOWN]
  alarm: link
  instance: {text: '/Interface ([^ ,]+)/'}
- match:
    kind: [LINEPROTO-5-UPDOWN, PKT_INFRA-LINEPROTO-5-UPDOWN]
  alarm: line-protocol
  instance: {text: '/Interface ([^ ,]+)/'}

- match: {kind: ETHPORT-5-IF_UP}
  severity: cleared
- match:
    kind: [ETHPORT-5-IF_UP, ETHPORT-5-IF_DOWN_LINK_FAILURE, ETHPORT-5-IF_DOWN_ERROR_DISABLED,
           ETHPORT-5-IF_DOWN_ADMIN_DOWN, ETHPORT-5-IF_DOWN_NONE]
  alarm: link
  instance: {text: '/Interface ([^ ,]+)/'}

- match: {kind: [BGP-5-ADJCHANGE, ROUTING-BGP-5-ADJCHANGE], text: '/ Up\b|new state Established/'}
  severity: cleared
- match: {kind: [BGP-5-ADJCHANGE, ROUTING-BGP-5-ADJCHANGE]}
  alarm: bgp
  instance: {text: '/(?:neighbor|peer) (\S+)/'}

- match: {kind: [OSPF-5-ADJCHG, ROUTING-OSPF-5-ADJCHG], text: ' to FULL'}
  severity: cleared
- match: {kind: [OSPF-5-ADJCHG, ROUTING-OSPF-5-ADJCHG]}
  alarm: ospf
  instance: {text: '/Nbr (\S+ on \S+)/'}

- match: {kind: ["mib2d:SNMP_TRAP_LINK_UP", "rpd:RPD_OSPF_NBRUP"]}
  severity: cleared
- match: {kind: ["mib2d:SNMP_TRAP_LINK_UP", "mib2d:SNMP_TRAP_LINK_DOWN"]}
  alarm: link
  instance: {text: '/(?:ifName |interface-name=")([^ "]+)/'}
- match: {kind: ["rpd:RPD_OSPF_NBRUP", "rpd:RPD_OSPF_NBRDOWN"]}
  alarm: ospf
  instance: {text: '/neighbor(?: |-address=")([^ "]+)/'}
