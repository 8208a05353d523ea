sources += files(
  'backlog.c',
  'block.c',
  'browse.c',
  'journal.c',
  'segment.c',
  'spool.c',
)
