foreach name : ['usm', 'damage']
  test(name, executable('test_' + name, name + '.c', dependencies: [internals, cmocka]))
endforeach
