executable('many_hosts', 'many_hosts.c', build_by_default: false)
