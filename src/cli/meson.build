sources += files(
  'client.c',
  'common.c',
  'ctl.c',
  'run.c',
  'simulate.c',
  'spool.c',
  'spool_filter.c',
  'spool_list.c',
)
