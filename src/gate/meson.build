sources += files(
  'announcer.c',
  'event_line.c',
  'folds.c',
  'gate.c',
  'memory.c',
  'naming.c',
  'search.c',
  'selector.c',
  'series.c',
  'settings.c',
  'tally.c',
  'wording.c',
)
