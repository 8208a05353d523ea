sources += files(
  'decisions.c',
  'log_file.c',
  'simulation.c',
  'timeline.c',
)
