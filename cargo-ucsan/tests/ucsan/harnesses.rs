//! Harnesses that were written for libFuzzer, and the solver's work on a corpus of their inputs.

use serde_json::Value;

use crate::support::{Folder, findings};

const SOLVER: &str = "--engine concolic --corpus corpus -j 1";

/// A harness whose body starts on line 6, after the line `before`.
fn harness(before: &str, body: &str) -> Folder {
    let text = format!(
        "#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n{before}\n\
         int LLVMFuzzerTestOneInput(const uint8_t *in, size_t n) {{\n{body}\nreturn 0; }}\n"
    );
    Folder::with(&[("a.c", &text)])
}

/// The report has one finding, which is certain, and whose seed replays.
#[track_caller]
fn assert_proven(folder: &Folder, report: &Value, code: u64, line: u64) {
    assert_eq!(findings(report), [(code, line)], "{report:#}");
    let finding = &report["findings"][0];
    assert_eq!(finding["confidence"], "high", "{finding:#}");
    assert_eq!(finding["confirmation"]["confirmed"], true, "{finding:#}");
    let seed = finding["seed"].as_str().unwrap();
    let replayed = folder.ucsan(&format!("replay {seed}")).exits(1);
    replayed.prints(finding["id"].as_str().unwrap());
}

#[test]
fn a_harness_gets_a_real_buffer_and_a_fresh_process() {
    let folder = harness(
        "static int slot = 1; static char *name = \"abc\";",
        "if (!in || in + n < in || (uintptr_t)in < 4096) abort();
         if (slot++ != 1 || name[3]) abort();
         char *copy = malloc(n + 1);
         copy[n] = 0;
         memcpy(copy, in, n);
         free(copy);",
    );
    let report = folder.report(&format!("a.c {SOLVER} --budget 5s"), 0);
    assert_eq!(report["entries"][0]["coverage"]["covered"], 5);
}

#[test]
fn the_buffer_has_exactly_its_size() {
    let folder = harness("", "if (n == 7 && in[0] == 'x') return in[7];");
    let report = folder.report(&format!("a.c {SOLVER}"), 1);
    assert_proven(&folder, &report, 152, 6);
}

#[test]
fn no_entry_gets_a_length_or_an_address_that_wraps() {
    let source = "#include <stdint.h>
        #include <stdlib.h>
        #include <string.h>
        struct text { char *data; size_t length; };
        void parameters(const uint8_t *data, size_t size) {
            if (size + 16 < size || (uintptr_t)data + size < (uintptr_t)data) abort();
        }
        void fields(const struct text *text) {
            char *copy = malloc(text->length + 1);
            if (copy && text->data) memcpy(copy, text->data, text->length);
            free(copy);
        }";
    let folder = Folder::with(&[("a.c", source)]);
    for entry in ["parameters", "fields"] {
        let line = format!("a.c --entry {entry} --engine concolic --budget 3s");
        assert_eq!(findings(&folder.report(&line, 0)), []);
    }
}

#[test]
fn the_initialiser_runs_once_before_the_entry_and_in_the_reproducer() {
    let folder = harness(
        "extern char *table; extern int calls;",
        "if (calls != 1) abort();\nif (n == 1 && in[0] <= 8) return table[in[0]];",
    );
    folder.write(
        "start.c",
        "#include <stdlib.h>
         #include <string.h>
         char *table; int calls;
         int LLVMFuzzerInitialize(int *argc, char ***argv) {
             if (*argc != 1 || !strlen((*argv)[0]) || (*argv)[*argc]) abort();
             table = calloc(8, 1);
             calls++;
             return 0;
         }",
    );
    let report = folder.report(&format!("a.c start.c {SOLVER}"), 1);
    assert_proven(&folder, &report, 152, 7);
}

#[test]
fn a_cpp_harness_may_use_the_data_provider() {
    let source = r#"#include <fuzzer/FuzzedDataProvider.h>
        static std::string keyword = "open";
        extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
            FuzzedDataProvider provider(data, size);
            int index = provider.ConsumeIntegralInRange<int>(0, 8);
            if (provider.ConsumeIntegral<uint32_t>() != 0xfeedc0de) return 0;
            if (provider.ConsumeBytesAsString(4) != keyword) return 0;
            int *slots = new int[8]();
            int value = slots[index];
            delete[] slots;
            return value;
        }"#;
    let folder = Folder::with(&[("a.cpp", source)]);
    let report = folder.report(&format!("a.cpp {SOLVER} --budget 5s"), 1);
    assert_proven(&folder, &report, 152, 9);
}

/// Lets only inputs with the hash of `input` pass, which is beyond the solver for a long one.
fn guard(input: &[u8]) -> String {
    let step =
        |hash: u64, &byte: &u8| (hash ^ hash >> 29 ^ u64::from(byte)).wrapping_mul(0x1_0000_01b3);
    format!(
        "uint64_t h = 0; if (n < {0}) return 0; \
         for (size_t i = 0; i < {0}; i++) h = (h ^ h >> 29 ^ in[i]) * 0x1000001b3; \
         if (h != {1}ull) return 0;",
        input.len(),
        input.iter().fold(0, step)
    )
}

fn noise(length: usize) -> Vec<u8> {
    (0..length).map(|at| (at * 37 % 251) as u8).collect()
}

#[test]
fn a_fault_after_more_steps_and_calls_than_a_trace_holds_is_found_and_replays() {
    let input = noise(90_000);
    let folder = harness(
        "static int depth(const uint8_t *p, int n) { return n && *p != 255 ? depth(p + 1, n - 1) + 1 : 0; }",
        &format!(
            "{}\nif (depth(in, 30000) == 30000) return in[n];",
            guard(&input)
        ),
    );
    folder.write("corpus/long", &input);
    let report = folder.report(&format!("a.c {SOLVER} --budget 2s"), 1);
    assert_proven(&folder, &report, 152, 7);
}

#[test]
fn the_solver_opens_a_branch_and_breaks_a_check_far_into_an_input_of_the_corpus() {
    let mut input = noise(3000);
    let body = format!(
        "{} if (n < 3005) return 0;
         uint32_t magic; memcpy(&magic, in + 3000, 4);
         char slots[200] = {{0}};
         if (magic * 3 == 0x8badf00d) slots[in[3004]] = 1;",
        guard(&input)
    );
    input.extend([0; 5]);
    let folder = harness("", &body);
    folder.write("corpus/long", &input);
    let report = folder.report(&format!("a.c {SOLVER} --budget 5s"), 1);
    assert_proven(&folder, &report, 152, 9);
    let is_solved = |path: &std::path::PathBuf| {
        let bytes = std::fs::read(path).unwrap();
        bytes.starts_with(&input[..3000]) && bytes != input
    };
    assert!(folder.files_in("corpus").iter().any(is_solved));
}

/// Each run must find the blocks of the set-up as that left them, whatever earlier runs did there.
#[test]
fn runs_share_one_set_up_and_leave_it_as_it_was() {
    let set_up = "static struct state { int count; char name[4]; int unset; } *state; static char *name; \
        int LLVMFuzzerInitialize(int *argc, char ***argv) { \
            state = malloc(sizeof *state); state->count = 0; name = state->name; *name = 1; return 0; }";
    let folder = harness(
        set_up,
        "if (state->count++ || (*name)++ != 1) abort();
         if (n != 1) return 0;
         if (in[0] < 9) state->unset = in[0];
         if (in[0] == 20 && state->unset) return 1;
         if (in[0] == 30) free(state);
         return *name;",
    );
    let mut found = findings(&folder.report(&format!("a.c {SOLVER} --no-confirm"), 1));
    found.sort_unstable();
    assert_eq!(found, [(150, 9), (151, 11)]);
}

#[test]
fn stack_exhaustion_is_a_finding_only_once_the_fast_tier_has_seen_it() {
    let folder = harness(
        "static int odd(const uint8_t *); static int even(const uint8_t *p) { volatile char pad[64]; pad[*p & 7] = 1; \
         return (*p > 200 ? odd(p) : 0) + pad[*p & 7]; } \
         static int odd(const uint8_t *p) { return even(p) * 3 + *p; }",
        "if (n) return even(in);",
    );
    let report = folder.report(&format!("a.c {SOLVER} --budget 2s"), 0);
    assert_eq!(report["entries"][0]["verdict"], "bounded");
    let report = folder.report("a.c --engine fuzz --budget 2s -j 1", 1);
    assert_eq!(report["findings"][0]["kind"], "stack-exhaustion");
    assert_proven(&folder, &report, 181, 4);
}
