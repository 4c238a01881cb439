#!/bin/sh
# Stands in for the C or C++ compiler of a build script: records the command, then runs clang.
case $0 in
*++) driver=c++ mode=g++ ;;
*) driver=cc mode=gcc ;;
esac
compile() { "$UCSAN_CLANG" --driver-mode=$mode "$@"; }

compiles='' output=$* previous=''
for word; do
    [ "$word" = -c ] && compiles=yes
    [ "$previous" = -o ] && output=$word
    previous=$word
done
if [ -z "$compiles" ] || [ -z "${OUT_DIR:-}" ]; then
    compile "$@"
    exit
fi

# Only the build script uses this object, so it is made as cheaply as the code allows.
# shellcheck disable=SC2086 # The variable is a list of flags.
compile "$@" $UCSAN_LENIENT -O0 -g0 || compile "$@" $UCSAN_LENIENT 2>/dev/null || exit

records=${OUT_DIR%/*}/ucsan-commands
name=$(printf '%s/%s' "$PWD" "$output" | sha1sum)
mkdir -p "$records" && printf '%s\0' "$PWD" $driver "$@" >"$records/${name%% *}"
