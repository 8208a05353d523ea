variants = {'portable': ['-DSCAN_PORTABLE']}
if host_machine.cpu_family() == 'x86_64'
  modern = ['-mavx2', '-mbmi', '-mbmi2', '-mpclmul']
  widest = ['-mavx512bw', '-mavx512vbmi', '-mavx512vbmi2', '-mgfni']
  variants += {'sse2': [], 'avx2': modern, 'avx512': modern + widest}
endif

kernels = []
foreach name, flags : variants
  kernels += static_library(
    'scan_' + name,
    'kernels.c',
    c_args: flags + ['-DSCAN_VARIANT=' + name],
    include_directories: includes,
    dependencies: glib,
    override_options: ['b_lto=false'],
  )
endforeach

sources += files('dispatch.c', 'json_unescape.c')
