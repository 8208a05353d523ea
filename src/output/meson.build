sources += files(
  'lifecycle.c',
  'offer.c',
  'sender.c',
  'settings.c',
  'spill.c',
)
