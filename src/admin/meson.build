sources += files(
  'access.c',
  'attack.c',
  'commands.c',
  'dashboard.c',
  'metrics.c',
  'request.c',
  'server.c',
  'snapshot.c',
  'source.c',
  'sources.c',
  'status.c',
  'storms.c',
)
