fs = import('fs')
dygraphs = get_option('dygraphs')
dygraphs_licence = get_option('dygraphs_licence')
foreach path : [dygraphs, dygraphs_licence]
  if not fs.is_file(path)
    error(
      path,
      'is missing. Install libjs-dygraphs, or set -Ddygraphs and -Ddygraphs_licence.',
    )
  endif
endforeach

sources += files('page.c')
foreach name, path : {
  'DYGRAPHS': dygraphs,
  'DYGRAPHS_LICENCE': dygraphs_licence,
  'STYLE': 'style.css',
  'COMMON': 'common.js',
  'CHART': 'chart.js',
  'DASHBOARD_BODY': 'dashboard/body.html',
  'DASHBOARD_API': 'dashboard/api.js',
  'DASHBOARD_OVERVIEW': 'dashboard/overview.js',
  'DASHBOARD_INSPECTOR': 'dashboard/inspector.js',
  'DASHBOARD_MAIN': 'dashboard/main.js',
  'REPORT_BODY': 'report/body.html',
  'REPORT_MAIN': 'report/main.js',
}
  sources += custom_target(
    input: path,
    output: name.to_lower() + '.c',
    command: [embed, 'WEB_' + name, '@INPUT@', '@OUTPUT@'],
  )
endforeach
