sources += files(
  'format.c',
  'layouts.c',
  'paths.c',
  'scanner.c',
  'schema.c',
  'shapes.c',
)
sources += custom_target(
  input: 'rules.yaml',
  output: 'rules.c',
  command: [embed, 'JSON_RULES', '@INPUT@', '@OUTPUT@'],
)
