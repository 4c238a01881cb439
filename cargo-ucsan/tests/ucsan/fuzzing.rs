//! The fast tier, by itself.

use serde_json::Value;

use crate::support::{Folder, findings};

/// They are named in flags, so that the body of each harness starts on line 2.
const HEADERS: &str = "-include stdint.h -include stdlib.h -include string.h";
const HARNESS: &str = "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {";

fn harness(body: &str) -> Folder {
    Folder::with(&[("a.c", &format!("{HARNESS}\n{body}\nreturn 0;\n}}"))])
}

#[track_caller]
fn fuzz(folder: &Folder, flags: &str, code: i32) -> Value {
    let line = format!("{flags} --engine fuzz --time 2s --no-confirm -- {HEADERS}");
    let report = folder.report(&line, code);
    assert!(!folder.has_process());
    report
}

/// The contents of the inputs that were set aside with this prefix.
fn set_aside(folder: &Folder, prefix: &str) -> Vec<Vec<u8>> {
    let mut files = folder.files_in("");
    files.retain(|file| {
        file.to_string_lossy()
            .contains(&format!("set-aside/{prefix}"))
    });
    files
        .iter()
        .map(|file| std::fs::read(file).unwrap())
        .collect()
}

#[test]
fn a_bug_behind_magic_values_is_found() {
    let folder = harness(
        r#"uint64_t magic;
        if (size < 24) return 0;
        memcpy(&magic, data, 8);
        if (magic != 0x1122334455667788 || memcmp(data + 8, "open sesame", 11)) return 0;
        switch (data[20] << 8 | data[21]) { case 0x0abc: return data[size]; case 1: return 1; }"#,
    );
    assert_eq!(findings(&fuzz(&folder, "a.c -j 2", 1)), [(152, 6)]);
}

#[test]
fn a_static_function_of_scalars_is_fuzzed_beside_main_and_missing_functions() {
    let source = "int missing(void); extern int nowhere[];
        static int store(long key, short index, const char *name) {
            char slots[8] = {0};
            if (index == 1) return missing() + nowhere[1];
            if (key == -987654321987 && index == 8 && !strcmp(name, \"a long name\")) slots[index] = 1;
            return slots[0];
        }
        int main(int count, char **words) { return store(count, count, words[0]); }";
    let folder = Folder::with(&[("a.c", source)]);
    let report = fuzz(&folder, "a.c --entry store -j 1", 1);
    assert_eq!(findings(&report), [(152, 5)]);
}

#[test]
fn a_harness_in_cpp_is_initialised_once_and_may_throw() {
    let source = r#"#include <fuzzer/FuzzedDataProvider.h>
        static int starts;
        static std::string *word = new std::string("ready");
        extern "C" int LLVMFuzzerInitialize(int *, char ***) { return starts++, 0; }
        extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
            FuzzedDataProvider input(data, size);
            uint32_t number = input.ConsumeIntegral<uint32_t>();
            try { if (number % 2) throw 1; } catch (int) { return 0; }
            if (starts == 1 && word->size() == 5 && number == 0xfeedface) return data[size];
            return 0;
        }"#;
    let folder = Folder::with(&[("a.cpp", source)]);
    assert_eq!(findings(&fuzz(&folder, "a.cpp -j 1", 1)), [(152, 9)]);
}

#[test]
fn hangs_huge_allocations_and_a_shallow_crash_hide_nothing() {
    let folder = harness(
        r#"if (size < 12) return 0;
        if (data[0] % 4 == 1) for (;;) {}
        if (data[0] % 4 == 2) free(malloc(1ul << 33));
        if (data[1] > 16) return data[size];
        if (!memcmp(data + 4, "deep bug", 8)) abort();"#,
    );
    let mut found = findings(&fuzz(&folder, "a.c -j 1", 1));
    found.sort();
    assert_eq!(found, [(152, 5), (171, 6)]);
    for (prefix, remainder) in [("timeout-", 1), ("oom-", 2)] {
        let inputs = set_aside(&folder, prefix);
        assert!(!inputs.is_empty(), "{prefix}");
        assert!(inputs.iter().all(|input| input[0] % 4 == remainder));
    }
}

#[test]
fn nesting_is_deepened_until_the_stack_runs_out() {
    let source = format!(
        "static int nest(const uint8_t *data, size_t size) {{
            volatile char room[400] = {{0}};
            return size && *data == '[' ? nest(data + 1, size - 1) + room[0] : 0;
        }}
        {HARNESS} return nest(data, size); }}"
    );
    let report = fuzz(&Folder::with(&[("a.c", &source)]), "a.c -j 1", 1);
    assert!(report["findings"].to_string().contains("stack exhaustion"));
}

#[test]
fn leaks_are_not_blamed_on_a_later_input() {
    let folder = harness("memset(malloc(4 << 20), 1, 4 << 20);");
    let line = "a.c -j 1";
    let report = fuzz(&folder, line, 0);
    assert!(report["entries"][0]["runs"].as_u64() > Some(0));
    assert_eq!(set_aside(&folder, "oom-").len(), 0);
}

#[test]
fn a_dictionary_gives_words_that_the_code_does_not_show() {
    let folder = harness(
        "uint32_t hash = 0;
        for (size_t i = 0; i < size && i < 6; i++) hash = hash * 31 + (data[i] ^ 0x55);
        if (hash == 1133884460u) return data[size];",
    );
    folder.write(
        "words",
        "\u{feff}# Keywords\r\n\r\nkey@1=\"se\\x63ret\"\r\n",
    );
    let report = fuzz(&folder, "a.c -j 1 --dict words", 1);
    assert_eq!(findings(&report), [(152, 4)]);

    folder.write("words", "\"fine\"\nsecret\n");
    let line = |name| format!("run a.c --dict {name} -- {HEADERS}");
    folder.refuses(
        &line("words"),
        "words:2: this is no entry of a dictionary; write",
    );
    folder.refuses(&line("absent"), "absent");
}

#[test]
fn wild_code_is_confined_and_costs_only_its_run() {
    let wild = include_str!("wild.c");
    let source = format!(
        "{wild}
        #include <stdint.h>
        #include <string.h>
        {HARNESS}
            static int (*const all[])(unsigned) = {{
                starts_processes, signals, opens_socket, stops_its_timer, changes_files,
                closes_descriptors, writes_to_descriptors, ends_process, starts_thread,
                waits_for_ever, writes_over_the_plan, writes_over_the_tables,
            }};
            if (size < 10) return 0;
            if (data[0] < sizeof all / sizeof *all) return all[data[0]](0);
            return memcmp(data + 1, \"sanctuary\", 9) ? 0 : data[size];
        }}
        __attribute__((constructor)) static void early(void) {{
            raw(SYS_unlink, (long)\"precious\", 0, 0);
            if (raw(SYS_clone, CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD, 0, 0) >= 0) abort();
        }}"
    );
    let folder = Folder::with(&[("a.c", &source), ("precious", "kept")]);
    let mut victim = std::process::Command::new("sleep")
        .arg("600")
        .spawn()
        .unwrap();
    for first in 0..12 {
        folder.write(format!("corpus/{first}"), [first; 10]);
    }
    let line = format!(
        "run a.c --engine fuzz --corpus corpus --time 6s -j 1 --no-confirm --format json -- -DVICTIM={}",
        victim.id()
    );
    let done = folder.ucsan(&line);
    let is_alive = victim.try_wait().unwrap().is_none();
    let _ = victim.kill();
    let _ = victim.wait();
    assert!(is_alive);
    let codes = findings(&done.exits(1).json());
    assert!(codes.iter().any(|&(code, _)| code == 152), "{codes:?}");
    assert_eq!(folder.read("precious"), "kept");
    assert!(!folder.path("made").exists() && !folder.path("moved").exists());
    assert!(!folder.has_process());
}

#[test]
fn a_harness_that_cannot_start_is_named() {
    let folder = harness("}\nint missing(void);\nint LLVMFuzzerInitialize() { missing();");
    let line = format!("run a.c --engine fuzz --time 1s -- {HEADERS}");
    folder.refuses(&line, "calls a function that no source defines");
}

#[test]
fn an_array_that_starts_a_global_struct_does_not_stop_the_build() {
    let source = "static struct { int now[4], most[4]; } counts;
        int count(const unsigned char *data, unsigned long size) { return size && data[0] < 5 ? counts.now[data[0]] : 0; }";
    let folder = Folder::with(&[("a.c", source)]);
    let report = folder.report("a.c --entry count --engine fuzz --time 2s --no-confirm", 1);
    assert_eq!(report["findings"][0]["kind"], "out-of-bounds");
}
