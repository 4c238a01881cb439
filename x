#!/usr/bin/env bash
# Sets this machine up, then shows, tests or checks the project. Run it with no argument for help.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

# As pass/Cargo.toml chooses it.
llvm=22
[[ ${RUSTFLAGS:-} != *ucsan_llvm23* ]] || llvm=23

# Debian's names for what each job needs.
to_build=(build-essential pkg-config "llvm-$llvm-dev" "clang-$llvm" "libclang-$llvm-dev"
    "libclang-rt-$llvm-dev" "libpolly-$llvm-dev" "lld-$llvm" libz3-dev)
to_test=("libc++-$llvm-dev" "libc++abi-$llvm-dev" csmith libcsmith-dev musl-tools gdb
    cmake meson automake)
to_lint=(shellcheck)

say() { printf '\n==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2 && exit 2; }
have() { command -v "$1" >/dev/null; }
run() { say "$*" && "$@"; }

need_rust() {
    have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    have cargo || fail "Rust is not installed; get it from https://rustup.rs"
}

# Without Debian's packages, all that can be done is to look for the main tools.
need_elsewhere() {
    local config version
    for config in "llvm-config-$llvm" llvm-config; do
        version=$("$config" --version 2>/dev/null) || continue
        if [[ $version == "$llvm".* ]] && pkg-config --exists z3 2>/dev/null &&
            { have "clang-$llvm" || have clang; } && { have "ld.lld-$llvm" || have ld.lld; }; then
            return
        fi
    done
    fail "this needs x86-64 Linux with LLVM $llvm (libraries, headers and llvm-config), clang $llvm with
libclang and compiler-rt, lld, Z3 with its headers, pkg-config and a C++ compiler.
Install your system's packages for those, or conda-forge's as the README says. On Debian they are: $*"
}

need() {
    need_rust
    if ! have apt-get || ! have dpkg-query; then
        need_elsewhere "$@"
        return
    fi
    local package missing=() root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        have sudo || fail "packages are missing; as root, run: apt-get install ${missing[*]}
Without root, see Installing in the README."
        root=(sudo)
    fi
    say "Installing Debian packages with apt-get: ${missing[*]}"
    local apt=("${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    # One unreachable source fails the update, although the others may have all that is needed.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        fail "apt-get could not install ${missing[*]}.
Debian 13 has LLVM $llvm, and Debian 12 has it in bookworm-security. Elsewhere, see Installing in the README."
}

# 1 is the exit code for findings.
finds_bug() {
    local status=0
    run "$@" || status=$?
    ((status == 1)) || fail "the example should end with exit code 1, not $status"
}

demo() {
    need "${to_build[@]}"
    run cargo build --locked --bins
    finds_bug cargo ucsan scan examples/lines/lines.c --public examples/lines/lines.h
}

run_tests() {
    need "${to_build[@]}" "${to_test[@]}"
    run cargo test --locked --workspace --no-fail-fast "$@"
}

# Our own C and C++. Programs that tests explore have bugs on purpose, and are data.
# The benchmarks' harnesses and programs need headers that only `./x bench` fetches.
lint_c() {
    local file include=()
    while IFS= read -r file; do include+=("-I$file"); done < <(git ls-files '*/include/*.h' | xargs -r dirname | sort -u)
    include+=(-isystem "$("llvm-config-$llvm" --includedir)")
    say "clang-$llvm -Wall -Wextra -Werror"
    while IFS= read -r file; do
        local standard=gnu17
        [[ $file == *.c ]] || standard=c++17
        # The build puts this header in front of each model.
        local prelude=()
        [[ $file != runtime/models/* ]] || prelude=(-include runtime/models/model.h)
        "clang-$llvm" "-std=$standard" "${prelude[@]}" -fsyntax-only -fno-builtin -Wall -Wextra -Werror "${include[@]}" "$file"
    done < <(git ls-files '*.c' '*.cc' '*.cpp' ':!:testsuite/*' ':!:*/tests/*' ':!:benches/libraries/*' ':!:benches/programs/*')
}

lint() {
    need "${to_build[@]}" "${to_lint[@]}"
    if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
        run rustup component add rustfmt clippy
    fi
    run cargo fmt --all --check
    local scripts
    mapfile -t scripts < <(git ls-files '*.sh')
    run shellcheck x .ci/run "${scripts[@]}"
    lint_c
    run cargo clippy --locked --workspace --all-targets -- -D warnings
    run cargo clippy --locked --package cargo-ucsan --no-default-features -- -D warnings
}

bench() {
    need "${to_build[@]}"
    local built ucsan=()
    built=$(realpath -m "${CARGO_TARGET_DIR:-target}")
    if [[ " $* " != *" --ucsan"[\ =]* ]]; then
        run cargo build --locked --release --bin cargo-ucsan
        ucsan=(--ucsan "$built/release/cargo-ucsan")
    fi
    run cargo build --locked --package ucsan-benches --bin compare
    cd "$OLDPWD"
    "$built/debug/compare" --llvm "$llvm" "${ucsan[@]}" "$@"
}

# Installs what `cargo package` makes, and uses it once its sources are gone.
try_install() {
    need "${to_build[@]}"
    local work crate name examples=$PWD/examples
    work=$(mktemp -d)
    # shellcheck disable=SC2064 # The name is local, so it is expanded now.
    trap "rm -rf ${work@Q}" EXIT
    run cargo package --locked --workspace --no-verify --allow-dirty --target-dir "$work/packed"
    mkdir -p "$work/sources/.cargo" "$work/empty"
    cd "$work/sources"
    echo '[patch.crates-io]' >.cargo/config.toml
    for crate in ../packed/package/*.crate; do
        tar -xzf "$crate"
        name=$(basename "$crate" .crate)
        [[ $name != ucsan-* ]] || echo "${name%-*} = { path = '$name' }" >>.cargo/config.toml
    done
    mv .cargo cargo-ucsan-*/ && sed -i "s|path = '|&../|" cargo-ucsan-*/.cargo/config.toml
    run cargo install --path cargo-ucsan-*/ --root "$work/root" --target-dir "$work/sources/target" "$@"
    cd "$work/empty"
    rm -rf "$work/sources" "$work/packed"
    PATH=$work/root/bin:$PATH
    run cargo-ucsan ucsan run linklist
    cp "$examples"/record.c .
    finds_bug cargo-ucsan ucsan scan --time 10s --build 'cc -c record.c && ar cr librecord.a record.o'
    cargo new --quiet --lib --vcs none peek
    echo 'pub fn peek(i: u8) -> u8 { unsafe { *[0u8; 4].as_ptr().add(i.into()) } }' >peek/src/lib.rs
    finds_bug cargo-ucsan ucsan scan --manifest-path peek/Cargo.toml
    run ko-clang++ --version
    run cargo-mset mset test --sanitizer asan --filter double_free
}

case ${1:-} in
demo) demo ;;
test) run_tests "${@:2}" ;;
lint) lint ;;
install-test) try_install "${@:2}" ;;
bench) bench "${@:2}" ;;
setup) need "${to_build[@]}" ;;
*)
    cat <<'HELP'
Usage: ./x COMMAND

  demo    build, and find a bug in the library in examples/lines
  test    run the tests; further arguments go to `cargo test`
  lint    rustfmt, clippy, shellcheck, and clang's warnings on our C and C++
  bench   compare with libFuzzer; with --cc, with AddressSanitizer; with --klee PATH, with KLEE.
          With --recall, scan crates with a published bug
  setup   only install what the build needs
  install-test
          package the crates, install them in a temporary folder, and try the commands

Each first installs the Debian packages that it lacks, and says so.
HELP
    [[ ${1:-} =~ ^(|-h|--help|help)$ ]] || exit 2
    ;;
esac
