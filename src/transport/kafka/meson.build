libraries += dependency('rdkafka', version: '>= 2.0', include_type: 'system')
if get_option('b_sanitize') == 'thread'
  libraries += declare_dependency(
    sources: files('../../../tests/support/c11_threads.c'),
    link_args: '-Wl,--export-dynamic',
  )
endif

sources += files(
  'group.c',
  'handover.c',
  'headers.c',
  'input.c',
  'lookup.c',
  'merge.c',
  'offsets.c',
  'partition.c',
  'settings.c',
  'sink.c',
)
