#!/bin/sh
# Stands before rustc in a cargo build. For each crate of the target it also asks for bitcode, and
# records the command beside that, as words that end with a zero byte.

previous='' out='' name='' suffix=''
for word in "$@"; do
    case $previous in
        --out-dir) out=$word ;;
        --crate-name) name=$word ;;
        -C) case $word in extra-filename=*) suffix=${word#*=} ;; esac ;;
    esac
    previous=$word
done
[ "$out" = "$UCSAN_RUST_OUTPUT" ] || exec "$@"

{
    printf '%s\0' "$PWD" "$@"
    printf '\0'
    env -0 | grep -zE '^(CARGO_(PKG|MANIFEST|CRATE|BIN)_[A-Z_]*|OUT_DIR)='
} >"$out/$name$suffix.command"

# shellcheck disable=SC2086 # The flags are separate words.
exec "$@" --emit=llvm-bc $UCSAN_RUST_FLAGS
