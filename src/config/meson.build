sources += files(
  'document.c',
  'navigate.c',
  'suggest.c',
  'values.c',
)
