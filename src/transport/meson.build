sources += files(
  'bookmark.c',
  'datagram_input.c',
  'datagram_sink.c',
  'file_input.c',
  'file_sink.c',
  'framer.c',
  'reader.c',
  'sockets.c',
  'stream_input.c',
  'stream_sink.c',
  'table.c',
)
