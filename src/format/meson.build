sources += files(
  'common/kinds.c',
  'common/lines.c',
  'common/severity.c',
  'rules/apply.c',
  'rules/configure.c',
  'rules/grams.c',
  'table.c',
)

subdir('json')
subdir('syslog')
subdir('snmp')
subdir('flow')
