sources += files(
  'client.c',
  'common.c',
  'courier.c',
  'ctl.c',
  'playback.c',
  'replay.c',
  'run.c',
  'simulate.c',
  'spool.c',
  'spool_list.c',
  'tune.c',
)
