libraries += dependency('libcrypto', version: '>= 3.0')

sources += files(
  'admission.c',
  'announce.c',
  'classify.c',
  'decode.c',
  'encode.c',
  'fields.c',
  'format.c',
  'informs.c',
  'json.c',
  'names.c',
  'responder.c',
  'settings.c',
  'usm/algorithms.c',
  'usm/clocks.c',
  'usm/keyring.c',
  'usm/local_engine.c',
  'wire/ber.c',
  'wire/oid.c',
  'wire/read.c',
  'wire/write.c',
)
sources += custom_target(
  input: 'rules.yaml',
  output: 'rules.c',
  command: [embed, 'SNMP_RULES', '@INPUT@', '@OUTPUT@'],
)
