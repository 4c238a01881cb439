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
pub fn opaque(_: std::process::Child) { unsafe { fill(std::ptr::null_mut(), 0) } }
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
        .prints("skipped demo::opaque: no way is known to build a `std::process::Child`");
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

/// Scans one of the files in `rust/`, whose findings must be high and just those that it marks.
fn finds_what_is_marked(name: &str, source: &str) {
    let folder = Folder::with(&[(name, source)]);
    let report = folder.json(&format!("scan {name} --budget 2s --format json"), 1);
    let marked =
        |(line, text): (u64, &str)| Some((line, text.split_once("// finds: ")?.1.to_owned()));
    let mut expected: Vec<_> = (1..).zip(source.lines()).filter_map(marked).collect();
    let mut surplus = Vec::new();
    for finding in rows(&report, "findings") {
        let message = finding["message"].as_str().unwrap();
        let is_it = |(line, text): &(u64, String)| {
            finding["line"] == *line && message.contains(text) && finding["confidence"] == "high"
        };
        match expected.iter().position(is_it) {
            Some(at) => _ = expected.remove(at),
            None => surplus.push(format!(
                "{} {message} {} {}",
                finding["line"], finding["confidence"], finding["confirmation"]
            )),
        }
    }
    assert!(
        expected.is_empty() && surplus.is_empty(),
        "missed {expected:?}, and found {surplus:#?}"
    );
    for entry in rows(&report, "entries").filter(|own| own["verdict"] == "complete") {
        let name = entry["entry"].as_str().unwrap();
        assert!(
            !name.ends_with("trusted_weight") && !name.contains('{'),
            "{entry}"
        );
    }
}

#[test]
fn methods_are_called_in_sequences_and_one_mistake_is_one_finding() {
    finds_what_is_marked("sequences.rs", include_str!("rust/sequences.rs"));
}

#[test]
fn mutation_repeats_calls_and_tries_odd_floats() {
    finds_what_is_marked("mutants.rs", include_str!("rust/mutants.rs"));
}

#[test]
fn safe_traits_misbehave_and_unsafe_ones_do_not() {
    finds_what_is_marked("stand_ins.rs", include_str!("rust/stand_ins.rs"));
}

#[test]
fn the_preconditions_of_the_standard_library_are_checked() {
    finds_what_is_marked("preconditions.rs", include_str!("rust/preconditions.rs"));
}

#[test]
fn formatters_futures_processor_extensions_and_macros_are_reached() {
    finds_what_is_marked("reach.rs", include_str!("rust/reach.rs"));
}

#[test]
fn what_a_crate_hands_to_its_caller_is_read() {
    finds_what_is_marked("handed_over.rs", include_str!("rust/handed_over.rs"));
}

#[test]
fn a_finding_is_placed_at_the_free_or_the_constructor_that_causes_it() {
    finds_what_is_marked("causes.rs", include_str!("rust/causes.rs"));
}

/// The loader runs code of the standard library, which no run has to undo.
#[test]
fn runs_share_a_process() {
    let source = "pub fn count(key: u8, other: u8) -> usize {
        let keys = std::collections::HashSet::from([key & 3, other & 3]);
        unsafe { *[0, 1, 2].get_unchecked(keys.len()) }
    }";
    let folder = Folder::with(&[("keys.rs", source)]);
    let run = folder.succeeds("run keys.rs --entry count -j1 --budget 2s --stats");
    run.says(" runs, 1 forks");
}

#[test]
fn a_trait_that_its_own_box_implements_is_built_from_another_type() {
    let source = "pub unsafe trait Node { fn at(&self) -> usize; }
        unsafe impl Node for Box<dyn Node> { fn at(&self) -> usize { (**self).at() } }
        unsafe impl Node for u8 { fn at(&self) -> usize { (*self).into() } }
        pub fn peek(node: &dyn Node) -> u8 { unsafe { *[0; 4].get_unchecked(node.at()) } }";
    let folder = Folder::with(&[("nodes.rs", source)]);
    let run = folder.ucsan("run nodes.rs --entry peek --no-confirm");
    run.exits(1).prints("out-of-bounds");
}

#[test]
fn the_items_of_a_dependency_and_the_tests_of_a_package_are_used() {
    let manifest = package(
        "demo",
        "[workspace]\n[features]\nfast = []\n[dependencies]\nwire.path = 'wire'",
    );
    let wire = "pub trait Source { fn at(&self, at: usize) -> u8; }
        pub struct Frame(Vec<u8>);
        impl Frame {
            pub fn of(bytes: Vec<u8>) -> Self { Self(bytes) }
            pub fn bytes(&self) -> &[u8] { &self.0 }
        }";
    let library = "pub struct Pair(pub [u8; 2]);
        impl wire::Source for Pair { fn at(&self, at: usize) -> u8 { unsafe { *self.0.get_unchecked(at) } } }
        pub fn kind(frame: &wire::Frame) -> u8 { unsafe { *frame.bytes().get_unchecked(0) } }
        pub fn timed(_: std::time::Instant, key: &str) -> u8 { unsafe { *key.as_bytes().get_unchecked(2) } }
        fn hidden(at: usize) -> u8 { unsafe { *[0].get_unchecked(at) } }
        #[test] fn inside() { hidden(0); }
        #[cfg(feature = \"fast\")] pub fn fast() { unsafe {} }";
    let test = "#[test] fn keyed() { assert_eq!(demo::timed(now(), \"abc\"), 99); }
        fn now() -> std::time::Instant { std::time::Instant::now() }";
    let folder = Folder::with(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", library),
        ("tests/keys.rs", test),
        ("wire/Cargo.toml", &package("wire", "")),
        ("wire/src/lib.rs", wire),
    ]);
    let scan = folder.ucsan("scan --tests --format json").exits(1);
    let report = scan
        .says("behind features that are off: fast")
        .says("of 4 unsafe blocks")
        .json();
    let mut found: Vec<_> = rows(&report, "findings")
        .map(|f| format!("{} {}", f["line"], f["confirmation"]["confirmed"]))
        .collect();
    found.sort();
    assert_eq!(found, ["2 true", "3 true", "4 true"], "{report:#}");
    assert_eq!(report["skipped"][0]["name"], "demo::timed");
}

#[test]
fn a_fuzz_target_is_followed_into_the_c_of_another_package() {
    let manifest = package("demo", "[workspace]\n[dependencies]\nsys.path = 'sys'");
    let library = "pub fn blank(_: std::time::Instant, length: usize) {
        if length < 4 { unsafe { sys::fill(vec![0; 2].as_mut_ptr(), length) } }
    }";
    let target = "libfuzzer_sys::fuzz_target!(|data: &[u8]| {
        demo::blank(std::time::Instant::now(), data.len());
    });";
    let binding = r#"extern "C" { pub fn fill(to: *mut u8, length: usize); }"#;
    let folder = Folder::with(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", library),
        ("fuzz/fuzz_targets/blank.rs", target),
        ("sys/Cargo.toml", &package("sys", "")),
        ("sys/build.rs", BUILD_SCRIPT),
        ("sys/fill.c", FILL),
        ("sys/src/lib.rs", binding),
    ]);
    let report = folder.json("scan --tests --format json", 1);
    let found: Vec<_> = rows(&report, "findings")
        .map(|f| format!("{} {}", f["entry"], f["function"]).replace('"', ""))
        .collect();
    assert_eq!(found, ["demo::{fuzz target blank} fill"], "{report:#}");
}

#[test]
fn a_scan_that_can_start_nothing_fails() {
    let source = "pub fn peek(_: std::process::Child) { unsafe { *(8 as *mut u8) = 0 } }
        #[macro_export] macro_rules! poke { () => { unsafe { *(8 as *mut u8) = 1 } } }";
    let folder = Folder::with(&[("closed.rs", source)]);
    folder.refuses("scan closed.rs", "no function could be started");
    let list = folder.ucsan("list closed.rs");
    list.prints("closed::poke!: it is a macro with unsafe code");
}

#[test]
fn a_seed_passes_once_the_unsafe_block_is_gone() {
    let source = |body| format!("pub fn get(all: &[u32], at: usize) -> u32 {{ {body} }}");
    let folder = Folder::with(&[("lookup.rs", &source("unsafe { *all.get_unchecked(at) }"))]);
    let report = folder.json("scan lookup.rs --no-confirm --format json", 1);
    let replay = format!("replay {}", report["findings"][0]["seed"].as_str().unwrap());
    folder.ucsan(&replay).exits(1);
    folder.write("lookup.rs", source("all[at]"));
    folder.succeeds(&replay);
}
