sources += files(
  'answered_sink.c',
  'flight.c',
  'lifecycle.c',
  'offer.c',
  'parcels.c',
  'repeat.c',
  'sender.c',
  'settings.c',
  'spill.c',
  'tail.c',
)
