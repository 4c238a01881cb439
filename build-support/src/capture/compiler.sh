#!/bin/sh
# Stands in for the C or C++ compiler of a build script, which thus configures its code for clang.
case $0 in
*++) mode=g++ ;;
*) mode=gcc ;;
esac
compile() { "$UCSAN_CLANG" --driver-mode=$mode "$@"; }

for word; do
    [ "$word" = -c ] || continue
    # Only the build script uses this object, so it is made as cheaply as the code allows.
    # shellcheck disable=SC2086 # The variable is a list of flags.
    compile "$@" $UCSAN_LENIENT -O0 -g0 || compile "$@" $UCSAN_LENIENT 2>/dev/null
    exit
done
compile "$@"
