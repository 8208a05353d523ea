sources += files(
  'backlog.c',
  'block.c',
  'browse.c',
  'journal.c',
  'record.c',
  'replay_ledger.c',
  'segment.c',
  'shelf.c',
  'source_index.c',
  'spool.c',
)
