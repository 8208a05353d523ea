libweir = static_library(
  'engine',
  files(
    'alarms.c', 'baseline.c', 'budget.c', 'control.c', 'decide.c', 'engine.c', 'habits.c',
    'handover.c', 'heat.c', 'memory.c', 'names.c', 'pace.c', 'policy.c', 'pool.c',
    'population.c', 'records.c', 'routine.c', 'sampler.c',
    'storms.c', 'surge.c', 'table.c', 'talkers.c', 'vocabulary.c',
  ),
  gnu_symbol_visibility: 'hidden', # but for what weir.h declares
  include_directories: includes,
  dependencies: xxhash.partial_dependency(compile_args: true),
)
