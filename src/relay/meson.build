libraries += dependency('libcap-ng')
sources += files(
  'custody.c',
  'inputs.c',
  'keeper.c',
  'pipeline.c',
  'privileges.c',
  'relay.c',
  'reload.c',
  'route.c',
  'settings.c',
  'voice.c',
  'workers.c',
)
