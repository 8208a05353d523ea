# Built-in rules for JSON events. A pipeline's own rules come before these.

# Windows: somebody cleared the audit log, or another event log.
- match: {kind: ["security:1102", "system:104"]}
  severity: major

# Windows: logons, lockouts, Kerberos, NTLM and the network policy server.
- match:
    kind: ["security:4624", "security:4625", "security:4634", "security:4647", "security:4648",
           "security:4672", "security:4740", "security:4768", "security:4769", "security:4771",
           "security:4776", "security:6272", "security:6273"]
  protect: true

# Failed logins, where nothing but the action or the message says so.
- match:
    kind: '/fail(ed|ure)?[-_ ](password|log[io]n)|(log[io]n|authentication)[-_ ]fail|invalid-user/'
  protect: true
