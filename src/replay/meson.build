sources += files(
  'alarm_history.c',
  'filter.c',
  'job.c',
  'replay.c',
)
