#!/bin/sh
# Stands before rustc in a cargo build. For each crate of the target it also asks for bitcode, and
# records the command beside that, as words that end with a zero byte.
#
# A workspace's own wrapper may change the command, so that gets this script, under the name `rustc`,
# as its compiler. The second record then replaces the first.

wrapper=''
case $0 in
*/rustc) set -- "$UCSAN_RUSTC" "$@" ;;
*)
    export UCSAN_CARGO=$PPID
    if [ "${3:-}" = --crate-name ]; then
        wrapper=$1
        shift
    fi
    ;;
esac

previous='' out='' name='' suffix='' target=''
for word; do
    case $previous in
    --out-dir) out=$word ;;
    --crate-name) name=$word ;;
    --target) target=$word ;;
    -C) case $word in extra-filename=*) suffix=${word#*=} ;; esac ;;
    esac
    previous=$word
done
# Build scripts and macros have no target, and the probes of a build script are no crate of cargo's.
if [ -z "$target" ] || [ -z "$out" ] || [ "$name" != "${CARGO_CRATE_NAME:-}" ]; then
    exec ${wrapper:+"$wrapper"} "$@"
fi

# Of the environment, only what cargo has set is kept. The rest may hold secrets.
{
    printf '%s\0' "$PWD" "$@"
    printf '\0'
    env -0 | LC_ALL=C grep -zE '^(CARGO_(PKG|MANIFEST|CRATE|BIN)_[A-Z_]*|OUT_DIR)='
    env -0 | LC_ALL=C sort -z - "/proc/$UCSAN_CARGO/environ" "/proc/$UCSAN_CARGO/environ" |
        LC_ALL=C uniq -zu | LC_ALL=C grep -zvE '^(UCSAN_[A-Z]*|CARGO_MAKEFLAGS|PWD|OLDPWD|SHLVL|_)='
} >"$out/$name$suffix.command"

# Nothing is linked, and only a plain library may unwind without `std`.
previous=''
for word; do
    shift
    [ "$previous" = --crate-type ] && word=lib
    set -- "$@" "$word"
    previous=$word
done
# shellcheck disable=SC2086 # The flags are separate words.
set -- "$@" --emit=llvm-bc --cap-lints=allow $UCSAN_RUST_FLAGS \
    ${UCSAN_MIRROR:+"--remap-path-prefix=$UCSAN_MIRROR=/"}

[ -n "$wrapper" ] || exec "$@"
export UCSAN_RUSTC="$1"
shift
exec "$wrapper" "${0%/*}/wrapped/rustc" "$@"
