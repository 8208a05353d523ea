libraries += dependency('libpcap')

sources += files(
  'capture/capture.c',
  'capture/fragments.c',
  'capture/packet.c',
  'capture/streams.c',
  'census.c',
  'datagram_file.c',
  'decisions.c',
  'log_file.c',
  'outcome.c',
  'recording.c',
  'simulation.c',
  'timeline.c',
)
