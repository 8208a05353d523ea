sources += files(
  'attack.c',
  'commands.c',
  'metrics.c',
  'server.c',
  'snapshot.c',
  'sources.c',
  'status.c',
)
