#!/bin/sh
# Stands in for a compiler on a 64-bit Arm machine. Each kernel must compile for one, with the flags that it is given,
# and then runs here with vectors as narrow, through the portable code. The objects are left in $ARM_OBJECTS.
set -e
source=$(sed -E 's/^  return (32|64);$/  return 16;/')
flags=$(printf '%s\n' "$@" | grep -E '^-[fO]')
printf '%s\n' "$source" | clang --target=aarch64-linux-gnu $flags -nostdinc \
  -Werror=implicit-function-declaration -c -x c - -o "$(mktemp -p "$ARM_OBJECTS")"
printf '%s\n' "$source" | gcc "$@" -march=x86-64 -O0
