sources += files(
  'announcer.c',
  'event_line.c',
  'folds.c',
  'gate.c',
  'memory.c',
  'naming.c',
  'selector.c',
  'settings.c',
  'tally.c',
  'wording.c',
)
