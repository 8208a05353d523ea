libraries += dependency('libcap-ng')
sources += files(
  'custody.c',
  'deferrals.c',
  'history.c',
  'inputs.c',
  'keeper.c',
  'kind_tally.c',
  'loops.c',
  'pipeline.c',
  'privileges.c',
  'relay.c',
  'reload.c',
  'route.c',
  'samples.c',
  'settings.c',
  'voice.c',
  'workers.c',
)
