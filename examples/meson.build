# The install tests build it against the installed library; this tells clang-tidy how to compile it.
executable('flood', 'flood.c', link_with: libweir, include_directories: includes, build_by_default: false)
