//! Rust through cargo: what a scan selects, how it grades, and its reproducers.

use crate::support::{Folder, package, rows};

/// Compiles the C as the cc crate would, which these tests cannot download.
const BUILD_SCRIPT: &str = r#"fn main() {
    let object = format!("{}/fill.o", std::env::var("OUT_DIR").unwrap());
    let mut compiler = std::process::Command::new(std::env::var("CC").unwrap());
    assert!(compiler.args(["-c", "fill.c", "-o", &object]).status().unwrap().success());
}"#;

const FILL: &str = "void fill(char *to, unsigned long length) {
    if (length) to[length - 1] = 1;
}";

const LIBRARY: &str = r#"extern "C" { fn fill(to: *mut u8, length: usize); }
pub fn wrapper(to: &mut [u8]) { unsafe { fill(to.as_mut_ptr(), to.len() + 1) } }
pub fn plain(a: u8) -> u8 { a / 2 }
pub unsafe fn contract(list: &[u8]) -> u8 { *list.get_unchecked(0) }
pub struct Sealed { at: usize }
impl Sealed {
    pub fn get(&self) -> u8 { unsafe { *[1, 2].get_unchecked(self.at) } }
}
fn helper(at: usize) -> u8 { unsafe { *[1, 2].get_unchecked(at) } }
pub fn checked(at: usize) -> u8 { helper(at & 1) }
pub fn wide<T: Copy>(pair: &[T; 2]) -> T { unsafe { *pair.as_ptr().add(size_of::<T>() / 4) } }
pub fn user() -> fn(&[u64; 2]) -> u64 { wide::<u64> }
pub fn opaque(_: std::fs::File) { unsafe { fill(std::ptr::null_mut(), 0) } }
"#;

#[test]
fn a_package_is_scanned_into_its_c_and_graded_by_what_safe_code_can_do() {
    let folder = Folder::with(&[
        ("Cargo.toml", &package("demo", "[workspace]")),
        ("build.rs", BUILD_SCRIPT),
        ("fill.c", FILL),
        ("src/lib.rs", LIBRARY),
    ]);
    folder
        .succeeds("list")
        .prints("skipped demo::plain: it reaches no unsafe or foreign code")
        .prints("skipped demo::contract: it is an `unsafe fn`")
        .prints("skipped demo::opaque: no way is known to build a `std::fs::File`");
    let scan = folder.ucsan("scan --budget 20s --min-confidence low --format json");
    let report = scan.exits(1).json();
    let mut found: Vec<_> = rows(&report, "findings")
        .map(|f| format!("{} {} {}", f["function"], f["line"], f["confidence"]).replace('"', ""))
        .collect();
    found.sort();
    let expected = [
        "demo::Sealed::get 7 low",
        "demo::helper 9 low",
        "demo::wide 11 high",
        "fill 2 high",
    ];
    assert_eq!(found, expected, "{report:#}");
}

#[test]
fn a_source_that_cannot_be_read_is_not_taken_for_safe_code() {
    let manifest = package("demo", "[workspace]\n[dependencies]\ninner.path = 'inner'");
    let remap = "build.rustflags = [\"--remap-path-prefix=inner=/no/such\"]";
    let folder = Folder::with(&[
        ("Cargo.toml", &manifest),
        (".cargo/config.toml", remap),
        (
            "src/lib.rs",
            "pub fn outer(a: &[u8]) -> u8 { inner::first(a) }",
        ),
        ("inner/Cargo.toml", &package("inner", "")),
        (
            "inner/src/lib.rs",
            "pub fn first(a: &[u8]) -> u8 { unsafe { *a.as_ptr() } }",
        ),
    ]);
    folder
        .ucsan("list")
        .prints("cannot read /no/such/src/lib.rs");
}

#[test]
fn a_reproducer_is_a_safe_test_that_the_toolchain_fails() {
    let source = "pub fn last(list: Vec<u16>, skip: Option<u8>) -> u16 {
        match skip { Some(7) if list.len() == 2 => unsafe { *list.get_unchecked(2) }, _ => 0 }
    }";
    let folder = Folder::with(&[("pick.rs", source)]);
    let report = folder.report("pick.rs --entry last", 1);
    let finding = &report["findings"][0];
    assert_eq!(finding["input"][1]["value"], "Some(7)");
    let seed = finding["seed"].as_str().unwrap();
    let line = format!("seed reproduce {seed} -o repro.rs");
    let written = folder.succeeds(&line);
    let text = folder.read("repro.rs");
    assert!(!text.contains("unsafe {"), "{text}");
    folder.shell(&written.stdout).exits(0);
    let test = folder.run(folder.path("a.out"), "--nocapture");
    test.says("unsafe precondition");
}
