sources += files(
  'alarm_history.c',
  'client.c',
  'common.c',
  'courier.c',
  'ctl.c',
  'replay.c',
  'run.c',
  'simulate.c',
  'spool.c',
  'spool_filter.c',
  'spool_list.c',
)
