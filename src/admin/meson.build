sources += files(
  'attack.c',
  'metrics.c',
  'server.c',
  'snapshot.c',
  'sources.c',
  'status.c',
)
