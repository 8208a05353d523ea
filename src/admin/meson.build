sources += files(
  'metrics.c',
  'server.c',
  'snapshot.c',
  'sources.c',
  'status.c',
)
