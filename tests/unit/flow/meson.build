foreach name : ['leaders', 'roster', 'sflow']
  test(name, executable('test_' + name, name + '.c', dependencies: [internals, cmocka]))
endforeach
