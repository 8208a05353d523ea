tools = []
foreach name : ['floor', 'sender', 'sink', 'decisions', 'kafka_peer']
  tools += executable(name, name + '.c', dependencies: internals, build_by_default: false)
endforeach
alias_target('bench-tools', tools)
