tools = []
foreach name : ['floor', 'sender', 'sink', 'decisions', 'kafka_peer', 'workers']
  tools += executable(name, name + '.c', dependencies: internals, build_by_default: false)
endforeach
tools += shared_module('lock_clock', 'lock_clock.c', build_by_default: false)
alias_target('bench-tools', tools)
