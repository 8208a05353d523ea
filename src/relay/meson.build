sources += files(
  'keeper.c',
  'pipeline.c',
  'relay.c',
  'route.c',
  'settings.c',
  'workers.c',
)
