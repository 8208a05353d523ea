sources += files(
  'answered_sink.c',
  'lifecycle.c',
  'offer.c',
  'sender.c',
  'settings.c',
  'spill.c',
)
