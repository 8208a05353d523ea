cmocka = dependency('cmocka')

foreach name : [
  'engine', 'fields', 'framer', 'incidents', 'json_scanner', 'kafka_notes', 'late_kinds', 'outline',
  'leases', 'padded', 'reader', 'records', 'series', 'skeleton', 'syncs', 'syslog', 'timestamp',
]
  test(name, executable('test_' + name, name + '.c', dependencies: [internals, cmocka]))
endforeach

subdir('snmp')
subdir('flow')
