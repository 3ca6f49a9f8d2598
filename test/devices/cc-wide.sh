#!/bin/sh
# Stands in for a compiler on a machine with AVX-512. Each kernel must compile for one, and then runs here with
# vectors as wide, through the portable code.
source=$(sed -E 's/^  return (16|32);$/  return 64;/')
for compiler in gcc ${ALSO_CHECK_WITH:-}; do
  printf '%s\n' "$source" |
    "$compiler" -march=skylake-avx512 -Werror=implicit-function-declaration -S -o /dev/null -x c - || exit 1
done
printf '%s\n' "$source" | gcc "$@" -O1
