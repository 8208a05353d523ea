sources += files(
  'document.c',
  'navigate.c',
  'secret.c',
  'suggest.c',
  'values.c',
)
