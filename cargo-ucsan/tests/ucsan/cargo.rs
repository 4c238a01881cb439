//! Cargo's settings, and toolchains that do not fit.

use serde_json::Value;

use crate::support::{Done, Folder, OVERFLOW, UCSAN, finish, package, rows};

const PEEK: &str = "pub fn peek(i: u8) -> u8 { unsafe { *[0u8; 4].as_ptr().add(i as usize % 5) } }";
const SCAN: &str = "scan --offline --format json --no-confirm --budget 20s";

/// Names its compiler itself, and offers one of its two headers.
const BUILD_SCRIPT: &str = r#"fn main() {
    let script = "gcc -c store.c -o $OUT_DIR/store.o && ar cr $OUT_DIR/libstore.a $OUT_DIR/store.o";
    assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
    println!("cargo:rustc-link-search={}", std::env::var("OUT_DIR").unwrap());
    println!("cargo:rustc-link-lib=static=store");
    println!("cargo:include=api");
}"#;

fn with(folder: &Folder, line: &str, variables: &[(&str, &str)]) -> Done {
    finish(folder.command(UCSAN, line).envs(variables.iter().copied()))
}

fn faulty(report: &Value) -> Vec<&str> {
    let names = rows(report, "findings").map(|row| row["function"].as_str().unwrap());
    names.collect()
}

fn with_c() -> Folder {
    Folder::with(&[
        ("Cargo.toml", &package("demo", "[workspace]")),
        ("src/lib.rs", PEEK),
        ("build.rs", BUILD_SCRIPT),
        ("store.c", &format!("{OVERFLOW}void inner(void) {{}}")),
        ("api/store.h", "int store(unsigned index);"),
    ])
}

#[test]
fn the_new_build_layout_keeps_the_rust_the_c_and_its_headers() {
    let folder = with_c();
    let new_layout = [
        ("RUSTC_BOOTSTRAP", "1"),
        ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"),
    ];
    let done = with(&folder, "list --offline --format json", &new_layout).exits(0);
    assert_eq!(done.stderr.matches("warning").count(), 0, "{done:?}");
    let listing = done.json();
    let entries =
        rows(&listing, "entries").map(|row| format!("{} {}", row["entry"], row["exported"]));
    assert_eq!(
        Vec::from_iter(entries),
        [
            r#""demo::peek" true"#,
            r#""inner" false"#,
            r#""store" true"#
        ]
    );
    let built = folder.path("target/ucsan/.cache/cargo/x86_64-unknown-linux-gnu/debug");
    assert!(
        built.is_dir()
            && !built
                .join("deps")
                .read_dir()
                .is_ok_and(|own| own.count() > 0)
    );
}

#[test]
fn a_script_offers_the_headers_of_its_root_but_none_in_its_folders_of_sources() {
    for offer in ["root=prefix", "include=api"] {
        let folder = with_c();
        folder.write("build.rs", BUILD_SCRIPT.replace("include=api", offer));
        folder.write("prefix/include/store.h", "int store(unsigned index);");
        folder.write("api/parts/part.h", "void inner(void);");
        folder.write("api/parts/part.c", "");
        folder.write("src/lib.rs", "");
        let done = folder.succeeds("contracts --offline");
        assert!(!done.stdout.contains("inner"), "{done:?}");
        done.prints("[contracts.store]");
    }
}

#[test]
fn rustflags_variables_and_a_wrapper_all_reach_the_code() {
    let settings = "[build]\nrustflags = ['-C', 'target-cpu=x86-64-v2']\n\
                    rustc-workspace-wrapper = 'bin/wrapper'\n[env]\nPRODUCT = 'x'";
    let source = format!(
        "pub const NAME: &str = env!(\"PRODUCT\");\n\
         #[cfg(all(target_feature = \"sse4.2\", wrapped))] {PEEK}"
    );
    let folder = Folder::with(&[
        ("Cargo.toml", &package("demo", "[workspace]")),
        (".cargo/config.toml", settings),
        ("src/lib.rs", &source),
    ]);
    folder.fake_tool("wrapper", r#"exec "$@" --cfg wrapped"#);
    let report = with(&folder, SCAN, &[("TOKEN", "not-for-the-cache")]);
    assert_eq!(faulty(&report.exits(1).json()), ["demo::peek"]);
    folder.run("grep", "-r not-for-the-cache target").exits(1);
}

#[test]
fn a_static_library_without_std_is_searched_whatever_its_types() {
    let deep = format!("{}u8{}", "Option<".repeat(40), ">".repeat(40));
    let source = format!(
        "#![no_std]\n#[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}\n\
         pub type Deep = {deep};\n{PEEK}"
    );
    let rest = "[lib]\ncrate-type = ['staticlib']\n[profile.dev]\npanic = 'abort'\n[workspace]";
    let folder = Folder::with(&[
        ("Cargo.toml", &package("demo", rest)),
        ("src/lib.rs", &source),
    ]);
    assert_eq!(faulty(&folder.json(SCAN, 1)), ["demo::peek"]);
}

#[test]
fn features_reach_a_dependency_that_is_renamed_or_indirect() {
    let renamed = "[dependencies]\nother = { package = 'inner', path = '../inner' }";
    let outer = package("app", "[dependencies]\nmiddle.path = '../../middle'");
    let folder = Folder::with(&[
        ("top/Cargo.toml", "[workspace]\nmembers = ['app']"),
        ("top/app/Cargo.toml", &outer),
        ("top/app/src/lib.rs", ""),
        ("middle/Cargo.toml", &package("middle", renamed)),
        ("middle/src/lib.rs", ""),
        ("inner/Cargo.toml", &package("inner", "[features]\nx = []")),
        (
            "inner/src/lib.rs",
            &format!("#[cfg(feature = \"x\")] {PEEK}"),
        ),
    ]);
    for project in ["middle", "top"] {
        let line = format!("list --offline --manifest-path {project}/Cargo.toml -p inner -F x");
        folder.succeeds(&line).prints("inner::peek");
    }
    assert_eq!(folder.read("top/app/Cargo.toml"), outer);
    assert_eq!(folder.files_in("top").len(), 3, "no lock file");
}

#[test]
fn without_a_lock_file_a_fault_is_still_in_the_users_own_file() {
    let needs = "[dependencies]\ninner.path = '../inner'";
    let folder = Folder::with(&[
        ("app/Cargo.toml", &package("app", needs)),
        ("app/src/lib.rs", "pub fn f(i: u8) -> u8 { inner::peek(i) }"),
        ("inner/Cargo.toml", &package("inner", "")),
        ("inner/src/lib.rs", PEEK),
    ]);
    let report = folder.json(&format!("{SCAN} --manifest-path app/Cargo.toml"), 1);
    assert_eq!(report["findings"][0]["file"], "inner/src/lib.rs");
}

#[test]
fn rust_that_leaves_no_bitcode_is_not_dropped_in_silence() {
    let folder = with_c();
    let without_bitcode =
        r#"for word; do shift; [ "$word" = --emit=llvm-bc ] || set -- "$@" "$word"; done"#;
    // The compiler that a wrapper is given would ask for the bitcode again.
    let script = format!(r#"{without_bitcode}; shift; exec rustc "$@""#);
    folder.fake_tool("wrapper", &script);
    let settings = "build.rustc-workspace-wrapper = 'bin/wrapper'";
    folder.write(".cargo/config.toml", settings);
    folder
        .succeeds("list --offline")
        .prints("failed demo@0.1.0: cargo left no bitcode of the crate `demo`");
}

#[test]
fn a_rustc_that_is_too_new_gives_way_to_an_installed_one_or_names_it() {
    let folder = with_c();
    let newer = r#"[ "$1" = -vV ] || exec rustc "$@"
        rustc -vV | sed 's/^LLVM version: .*/LLVM version: 99.1.0/'"#;
    folder.fake_tool("newer", newer);
    let newer = folder.path("bin/newer").display().to_string();
    let sysroot = folder.run("rustc", "--print sysroot").stdout;
    let rustup = format!(
        r#"[ "$1" = which ] && echo '{}/bin/rustc' || echo "$INSTALLED""#,
        sysroot.trim()
    );
    let path = folder.fake_tool("rustup", &rustup);
    let run = |line, installed| {
        let variables = [
            ("RUSTC", &*newer),
            ("PATH", &path),
            ("INSTALLED", installed),
        ];
        with(&folder, line, &variables).exits(0)
    };
    run("list --offline", "older (default)")
        .says("the toolchain older is used")
        .prints("demo::peek  exported");
    let remedy = "run `rustup toolchain install 1.95`";
    run("list --offline", "").prints("store  ").prints(remedy);
    run("doctor", "").prints("warning rustc").prints(remedy);
}

#[test]
fn a_crate_may_have_the_name_of_a_module_of_the_driver() {
    let folder = Folder::with(&[("input.rs", PEEK), ("watch.rs", PEEK)]);
    for name in ["input", "watch"] {
        let report = folder.report(&format!("{name}.rs --entry peek --no-confirm"), 1);
        assert_eq!(faulty(&report), [format!("{name}::peek")]);
    }
}
