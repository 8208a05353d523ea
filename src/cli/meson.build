sources += files(
  'client.c',
  'common.c',
  'courier.c',
  'ctl.c',
  'replay.c',
  'run.c',
  'simulate.c',
  'spool.c',
  'spool_list.c',
)
