cmocka = dependency('cmocka')

foreach name : [
]
  test(name, executable('test_' + name, name + '.c', dependencies: [internals, cmocka]))
endforeach
