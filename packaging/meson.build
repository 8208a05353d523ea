# What `meson install` puts beside the program. `./dev package` makes a .deb of the same.
prefix = get_option('prefix')
data = get_option('datadir') / 'weir'
manual = get_option('datadir') / 'doc/weir'
paths = {
  'bindir': prefix / get_option('bindir'),
  'datadir': prefix / data,
  'docdir': prefix / manual,
  'config': prefix / get_option('sysconfdir') / 'weir/weir.yaml',
}

configure_file(
  input: 'weir.service.in',
  output: 'weir.service',
  configuration: paths,
  install_dir: 'lib/systemd/system',
)
install_data('weir.sysusers', rename: 'weir.conf', install_dir: 'lib/sysusers.d')
install_data('weir.yaml', install_dir: data)
meson.add_install_script('install_config.sh', files('weir.yaml'), paths['config'])

install_man(configure_file(input: 'weir.1.in', output: 'weir.1', configuration: paths))
custom_target(
  input: '../docs/configuration.md',
  output: 'weir.yaml.5',
  command: [python, files('../tools/man_page.py'), '@INPUT@'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man5',
)
install_data(
  'weir.bash',
  rename: 'weir',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_subdir('../docs', install_dir: manual, strip_directory: true)
install_data('../CHANGELOG.md', '../LICENSE', install_dir: manual)
install_data('../examples/flood.c', install_dir: manual / 'examples')
install_data('monitoring/alerts.yml', 'monitoring/grafana.json', install_dir: data / 'monitoring')
install_data('../mibs/WEIR-MIB.txt', install_dir: get_option('datadir') / 'snmp/mibs')

# libweir. Before 1.0, each minor release may change the structs in weir.h.
version = meson.project_version().split('.')
shared = shared_library(
  'weir',
  link_whole: libweir,
  version: meson.project_version(),
  soversion: version[0] == '0' ? '0.' + version[1] : version[0],
  install: true,
)

# An archive cannot hide what its members share. So they become one object, with the rest made local.
compiler = meson.get_compiler('c')
to_machine_code = compiler.get_id() == 'gcc' ? ['-flinker-output=nolto-rel'] : ['-flto']
whole = custom_target(
  input: libweir,
  output: 'whole.o',
  command: [
    compiler.cmd_array(),
    ['-r', '-nostdlib', '-fPIC', to_machine_code],
    ['-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'],
  ],
)
sealed = custom_target(
  input: whole,
  output: 'libweir.o',
  command: [find_program('objcopy'), '--localize-hidden', '--strip-debug', '@INPUT@', '@OUTPUT@'],
)
static_library('weir', sealed, install: true)

install_headers('../include/weir.h')
import('pkgconfig').generate(
  name: 'libweir',
  filebase: 'weir',
  description: 'Decides which events pass and which are held back',
  libraries: ['-L${libdir}', '-lweir'],
)
