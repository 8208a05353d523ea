project(
  'weir',
  'c',
  version: '0.2.1',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c17',
    'warning_level=2',
    'werror=true',
    'optimization=3',
    'debug=true',
    'b_lto=true',
    'b_pie=true',
  ],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DWEIR_VERSION="@0@"'.format(meson.project_version()),
  '-fstack-protector-strong',
  language: 'c',
)
# GCC otherwise copies two-word structs as one vector, which stalls on the stores that made them.
add_project_arguments('-fno-tree-slp-vectorize', language: 'c')
# It also makes short copies and fills with `rep`, which takes longer to start than libc takes to end.
# clang-tidy reads the commands of a sanitized build, and does not know this option.
if get_option('b_sanitize') == 'none'
  add_project_arguments(
    meson.get_compiler('c').get_supported_arguments('-mstringop-strategy=libcall'),
    language: 'c',
  )
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', language: 'c')

includes = include_directories('include', 'src')
python = find_program('python3')
embed = [python, files('tools/embed.py')]

glib = dependency('glib-2.0', version: '>= 2.72', include_type: 'system')
xxhash = dependency('libxxhash', version: '>= 0.8')
libraries = [
  glib,
  xxhash.partial_dependency(compile_args: true),
  dependency('jansson'),
  dependency('libcurl'),
  dependency('libevent_core'),
  dependency('libevent_pthreads'),
  dependency('liblz4'),
  dependency('libmicrohttpd'),
  dependency('libpcre2-8'),
  dependency('libsystemd'),
  dependency('threads'),
  dependency('yaml-0.1'),
  dependency('zlib'),
  meson.get_compiler('c').find_library('m'),
]

# Each folder adds its files to `sources`, and uses only the folders above it in this list.
sources = []
sources_up_to = {}
foreach folder : [
  'engine',
  'base',
  'scan',
  'config',
  'format',
  'transport',
  'spool',
  'gate',
  'output',
  'simulate',
  'tune',
  'inspect',
  'relay',
  'replay',
  'words',
  'web',
  'admin',
  'cli',
]
  subdir('src' / folder)
  sources_up_to += {folder: sources}
endforeach

internals = declare_dependency(
  link_with: [
    static_library('internals', sources, include_directories: includes, dependencies: libraries),
    libweir,
    kernels,
  ],
  include_directories: includes,
  dependencies: libraries,
)

entry = files('src/cli/main.c')
if get_option('b_sanitize') == 'thread'
  entry += files('tests/support/early_signals.c')
endif
weir = executable('weir', entry, dependencies: internals, install: true)

# A sanitized build is for tests, and is never installed.
if get_option('b_sanitize') == 'none'
  subdir('packaging')
endif
subdir('examples')
subdir('bench')
subdir('tests/faults')
if get_option('tests')
  subdir('tests/unit')
  subdir('fuzz')
endif
