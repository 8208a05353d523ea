libraries += dependency('libcap-ng')
sources += files(
  'custody.c',
  'deferrals.c',
  'inputs.c',
  'keeper.c',
  'loops.c',
  'pipeline.c',
  'privileges.c',
  'relay.c',
  'reload.c',
  'route.c',
  'settings.c',
  'voice.c',
  'watch/history.c',
  'watch/kind_tally.c',
  'watch/samples.c',
  'workers.c',
)
