libraries += dependency('openssl', version: '>= 3.0')

sources += files(
  'bookmark.c',
  'connections.c',
  'datagram_input.c',
  'datagram_sink.c',
  'file_input.c',
  'file_sink.c',
  'foreign_file.c',
  'framer.c',
  'inbox.c',
  'raw_udp.c',
  'reader.c',
  'return_path.c',
  'settings.c',
  'sockets.c',
  'steering.c',
  'steering_program.c',
  'stream_input.c',
  'stream_sink.c',
  'table.c',
  'tls.c',
  'tls_settings.c',
)

subdir('http')
subdir('kafka')
