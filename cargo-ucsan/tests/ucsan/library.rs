//! Scans through a library's public API, `contracts` and `harness`.

mod causes;
mod export;

use serde_json::Value;

use crate::scan::{graded, marked};
use crate::support::{Folder, clang, finish, rows};

const NOTES: &str = include_str!("library/notes.c");
const SHEET: &str = include_str!("library/sheet.cpp");

fn libraries() -> Folder {
    Folder::with(&[
        ("notes.c", NOTES),
        ("notes.h", include_str!("library/notes.h")),
        ("sound.c", include_str!("library/sound.c")),
        ("sound.h", include_str!("library/sound.h")),
        ("sheet.cpp", SHEET),
        ("sheet.h", include_str!("library/sheet.h")),
    ])
}

fn text<'a>(row: &'a Value, field: &str) -> &'a str {
    row[field].as_str().unwrap()
}

/// Whether a reproducer passes under AddressSanitizer.
fn passes(folder: &Folder, reproducer: &str, source: &str) -> bool {
    let line = format!("-g -w -fsanitize=address -I. {reproducer} {source} -o repro");
    folder.run(clang(), &line).exits(0);
    finish(&mut folder.command(folder.path("repro"), "")).code == Some(0)
}

fn assert_has_contract(printed: &str, function: &str, contract: &str) {
    let heading = format!("[contracts.{function}]\n");
    let table = printed.split_once(&heading).unwrap().1;
    let table = table.split("\n\n").next().unwrap();
    assert!(table.contains(contract), "{contract} in:\n{printed}");
}

#[test]
fn bugs_that_need_real_calls_are_shown_with_reproducers() {
    let folder = libraries();
    let report = folder.json("scan notes.c --public notes.h --time 20s --format json", 1);
    assert_eq!(graded(&report), marked(NOTES));
    assert!(rows(&report, "findings").all(|finding| finding["confirmation"]["confirmed"] == true));
    let finding = |function: &str| {
        rows(&report, "findings")
            .find(|row| row["function"] == function)
            .unwrap()
    };
    let calls = rows(finding("stream_step"), "calls").map(|call| call.as_str().unwrap());
    let calls = calls.collect::<Vec<_>>().join("\n");
    assert!(
        calls.contains("stream_init(&") && calls.contains(".avail_in = 1"),
        "{calls}"
    );

    let (reproducer, seed) = (
        text(finding("lexer_feed"), "reproducer"),
        text(finding("lexer_feed"), "seed"),
    );
    assert!(!passes(&folder, reproducer, "notes.c"));
    assert!(folder.read(seed).contains("\"schema\": 2"));
    folder
        .ucsan(&format!("replay {seed}"))
        .exits(1)
        .prints("lexer_feed");
    folder
        .succeeds(&format!("seed report {seed}"))
        .prints("lexer_open(&");
    folder.succeeds(&format!("seed reproduce {seed} -o again.c"));
    assert_eq!(folder.read("again.c"), folder.read(reproducer));
    folder.write(
        "notes.c",
        NOTES.replace("if (data[i] == '%') {", "if (0) {"),
    );
    assert!(passes(&folder, reproducer, "notes.c"));
    folder.succeeds(&format!("replay {seed}")).prints("passed");
}

#[test]
fn broken_contracts_are_not_shown_and_what_was_not_called_is_named() {
    let report = libraries().json("scan sound.c --public sound.h --time 8s --format json", 0);
    assert!(report["hidden"].as_u64().unwrap() > 0);
    let skipped: Vec<_> = rows(&report, "skipped")
        .map(|row| (text(row, "name"), text(row, "reason")))
        .collect();
    let names: Vec<_> = skipped.iter().map(|(name, _)| *name).collect();
    assert_eq!(
        names,
        [
            "defined_elsewhere",
            "describe",
            "describe_list",
            "hidden_value"
        ]
    );
    assert!(skipped[3].1.contains("no call makes the `struct hidden *`"));
    let coverage = &report["libraries"][0]["coverage"];
    assert!(
        coverage["covered"].as_u64().unwrap() * 10 >= coverage["branches"].as_u64().unwrap() * 8
    );
}

#[test]
fn objects_of_cpp_come_from_constructors() {
    let report = libraries().json("scan sheet.cpp --public sheet.h --time 8s --format json", 1);
    assert_eq!(graded(&report), marked(SHEET));
    assert!(
        report["findings"]
            .to_string()
            .contains("new office::Counter()")
    );
    assert_eq!(report["skipped"][0]["name"], "office::Sheet::cell");
}

/// `counter_read` writes through `out` only once the counter has been raised.
fn counter() -> Folder {
    let header = "typedef struct counter counter;
        counter *counter_new(void);
        void counter_raise(counter *c);
        void counter_read(counter *c, int *out);";
    let source = "#include <stdlib.h>
        #include \"counter.h\"
        struct counter { int value; };
        counter *counter_new(void) { return calloc(1, sizeof(counter)); }
        void counter_raise(counter *c) { c->value++; }
        void counter_read(counter *c, int *out) { if (c->value > 2) *out = c->value; }";
    Folder::with(&[("counter.h", header), ("counter.c", source)])
}

#[test]
fn a_null_that_trials_survived_stays_a_guess_in_contracts_and_in_a_replay() {
    let folder = counter();
    let printed = folder.succeeds("contracts counter.c --public counter.h");
    let guess = "\n# nullable = [\"out\"]  # out: trial calls survived it";
    assert_has_contract(&printed.stdout, "counter_read", guess);
    folder.write("ucsan.toml", &printed.stdout);

    let line = "scan counter.c --public counter.h --time 5s --min-confidence low --format json";
    let report = folder.json(line, 1);
    let finding = rows(&report, "findings").find(|row| row["calls"].is_array());
    let finding = finding.unwrap();
    assert_eq!(finding["confidence"], "low");
    let replayed = folder.ucsan(&format!("replay {}", text(finding, "seed")));
    let replayed = replayed.exits(1).prints("low, from `counter_read`");
    let replayed = replayed.prints("counter_raise(");
    assert!(!replayed.stdout.contains("main"), "{}", replayed.stdout);

    let mut seed: Value = serde_json::from_str(&folder.read(text(finding, "seed"))).unwrap();
    seed.as_object_mut().unwrap().remove("judgement").unwrap();
    folder.write("unjudged.seed", seed.to_string());
    folder.ucsan("replay unjudged.seed").exits(1);
}

#[test]
fn a_crash_on_a_stated_null_is_high() {
    let folder = counter();
    folder.write("ucsan.toml", "[contracts.counter_read]\nnullable = ['out']");
    let scan = folder.ucsan("scan counter.c --public counter.h --time 5s");
    let scan = scan.exits(1).prints("null dereference");
    let scan = scan.prints("high, from `counter_read`");
    // Most programs still pass a real output.
    scan.prints("2 of 2 branches by public calls");
}

#[test]
fn a_stated_null_excuses_no_other_misuse() {
    let header = "typedef struct box box;
        box *box_new(void);
        void box_fill(box *b);
        int box_peek(box *b, void (**hook)(void));
        void box_get(box *b, int *out, int *count);";
    let source = "#include <stdlib.h>
        #include \"box.h\"
        struct box { int *item, fills; };
        box *box_new(void) { return calloc(1, sizeof(box)); }
        void box_fill(box *b) { static int item; b->item = &item; b->fills++; }
        int box_peek(box *b, void (**hook)(void)) { return *b->item; }
        void box_get(box *b, int *out, int *count) { if (!out && b->fills > 2) *count = 1; }";
    let stated = "contracts.box_peek.nullable = ['hook']\ncontracts.box_get.nullable = ['out']";
    let folder = Folder::with(&[("box.h", header), ("box.c", source), ("ucsan.toml", stated)]);
    let line = "scan box.c --public box.h --time 5s --min-confidence low --format json";
    let report = folder.json(line, 1);
    for function in ["box_peek", "box_get"] {
        let mut own = rows(&report, "findings").filter(|row| row["function"] == function);
        assert!(own.any(|row| row["calls"].is_array()), "{report:#}");
    }
    assert!(rows(&report, "findings").all(|row| row["confidence"] == "low"));
}

#[test]
fn contracts_are_learnt_printed_and_read_back() {
    let folder = libraries();
    let line = "contracts sound.c --public sound.h";
    let printed = folder.succeeds(line).stdout;
    for (function, contract) in [
        ("node_add", "keeps = [\"child\"]  # child: behaviour"),
        ("node_delete", "frees = [\"n\"]"),
        ("node_delete", "\n# nullable = [\"n\"]"),
        ("stack_init", "initialises = [\"s\"]"),
        ("stack_init", "fails = \"not-positive\""),
        ("cursor_init", "fails = \"nonzero\"  # type"),
        ("step_back", "outputs = [\"steps_p\"]"),
        ("reader_peek", "after = [\"reader_set_input\"]"),
        ("green_sum", "\"pixels\" = \"count * 3\""),
        ("image_sum", "\"image\" = \"width * height\""),
        ("key_parity", "\"key\" = \"16\" }  # key: type"),
        ("escape", "the size of `out` is not known"),
        ("fits", "strings = [\"name\"]"),
    ] {
        assert_has_contract(&printed, function, contract);
    }
    folder.write("ucsan.toml", &printed);
    let without_sources = |text: &str| {
        Vec::from_iter(
            text.lines()
                .map(|line| line.split('#').next().unwrap().to_owned()),
        )
    };
    let again = folder.succeeds(line).prints("child: ucsan.toml").stdout;
    assert_eq!(without_sources(&again), without_sources(&printed));
}

#[test]
fn a_stated_contract_overrules_a_learnt_one_and_a_wrong_one_is_named() {
    let folder = libraries();
    let line = "scan sound.c --public sound.h --filter green_sum --time 3s --format json";
    folder.write(
        "ucsan.toml",
        "[contracts.green_sum]\nbuffers = { pixels = 'count * 2' }",
    );
    assert_eq!(folder.json(line, 1)["findings"][0]["confidence"], "high");
    assert_eq!(
        folder.json(&format!("{line} --no-confirm"), 1)["findings"][0]["confidence"],
        "medium"
    );
    for (contract, message) in [
        (
            "buffers = { pixels = 'width * 3' }",
            "no parameter `width`; its parameters are `pixels`, `count`",
        ),
        ("buffers = { pixels = 'count + count' }", "is no size"),
        (
            "frees = ['count']",
            "`count` is a `size_t`, and not a struct or a handle",
        ),
        (
            "after = ['absent']",
            "`absent` under `after` is no public function",
        ),
    ] {
        folder.write("ucsan.toml", format!("[contracts.green_sum]\n{contract}"));
        folder
            .refuses(line, message)
            .says("in the contracts of `green_sum`");
    }
}

#[test]
fn a_header_that_does_not_parse_costs_only_itself() {
    let folder = libraries();
    folder.write("broken.h", "int broken(unknown_type x y);");
    let done = folder.succeeds("contracts sound.c --public broken.h --public sound.h");
    done.prints("[contracts.node_new]")
        .says("broken.h does not parse")
        .says("broken.h:1: ");
    folder
        .ucsan("scan sound.c --public broken.h --public sound.h --time 1s --deny-incomplete")
        .exits(4)
        .prints("broken.h");
    folder.refuses(
        "contracts sound.c --public absent.h",
        "cannot read the public header absent.h",
    );
    folder
        .succeeds("contracts sound.c")
        .says("the public headers are taken to be sound.h");
}

#[test]
fn data_of_the_projects_tests_is_a_start() {
    let source = "unsigned last(const unsigned char *data, unsigned long size) {
        unsigned long hash = 0;
        for (unsigned long i = 0; i < size; i++) hash = (hash ^ hash >> 7) * 0x9e3779b97f4a7c15 + data[i];
        return hash == HASH ? data[size] : 0;
    }";
    let sample = b"a sample that no search would guess";
    let step = |hash: u64, &byte: &u8| {
        (hash ^ hash >> 7)
            .wrapping_mul(0x9e3779b97f4a7c15)
            .wrapping_add(byte.into())
    };
    let source = source.replace("HASH", &format!("{}ul", sample.iter().fold(0, step)));
    let folder = Folder::with(&[("lib/src/a.c", &source)]);
    folder.write("lib/tests/data/one.txt", sample);
    let report = folder.json(
        "scan lib/src/a.c --tests --time 3s --engine fuzz --format json",
        1,
    );
    assert!(
        report["findings"][0]["calls"][0]
            .as_str()
            .unwrap()
            .contains("no search would guess")
    );
}

#[test]
fn the_harness_builds_and_finds_a_bug_without_us() {
    let folder = libraries();
    let source = NOTES.replace(
        "static void drop_text(note *n) { free(n->text); }",
        "static void drop_text(note *n) { (void)n; }",
    );
    folder.write("notes.c", source);
    folder
        .succeeds("harness -o fuzz notes.c --public notes.h --time 4s")
        .says("Wrote");
    assert!(!folder.files_in("fuzz/corpus").is_empty());
    finish(folder.command("sh", "fuzz/build.sh").env("CC", clang())).exits(0);
    let done = folder.run(
        folder.path("fuzz/harness"),
        "-seed=1 -runs=5000000 fuzz/corpus",
    );
    done.says("AddressSanitizer").says("notes.c");
}

#[test]
fn files_descriptors_and_callbacks_give_input() {
    const INPUTS: &str = include_str!("library/inputs.c");
    let folder = Folder::with(&[
        ("inputs.c", INPUTS),
        ("inputs.h", include_str!("library/inputs.h")),
    ]);
    let line = "scan inputs.c --public inputs.h --format json --time";
    let report = folder.json(&format!("{line} 6s"), 1);
    assert_eq!(graded(&report), marked(INPUTS));
    for finding in rows(&report, "findings") {
        assert!(!passes(&folder, text(finding, "reproducer"), "inputs.c"));
    }
    // However short the next scan is, it shows them again.
    std::fs::remove_dir_all(folder.path("target/ucsan/public-api/corpus")).unwrap();
    let again = folder.json(&format!("{line} 1ms --engine fuzz"), 1);
    assert_eq!(graded(&again), marked(INPUTS));
    folder
        .succeeds("contracts inputs.c --public inputs.h")
        .prints("inputs = [\"what\"]  # what: behaviour");
}

#[test]
fn the_calls_of_tests_and_examples_give_contracts_and_first_programs() {
    let step = |code: u64, &byte: &u8| {
        (code ^ code >> 7)
            .wrapping_mul(0x9e3779b97f4a7c15)
            .wrapping_add(byte.into())
    };
    let key = b"open \"sesame\"\n\xff\0".iter().fold(1234, step);
    let source = include_str!("library/vault.c").replace("KEY", &format!("{key}ul"));
    let folder = Folder::with(&[
        ("lib/src/vault.c", &source),
        ("lib/src/vault.h", include_str!("library/vault.h")),
        ("lib/examples/a.c", include_str!("library/vault_example.c")),
        ("lib/tests/broken.c", "#include <absent.h>\nint main( {"),
    ]);
    let words = "lib/src/vault.c --public lib/src/vault.h";
    let line = format!("scan {words} --time 4s --engine fuzz --format json");
    folder.json(&line, 0);
    let report = folder.json(&format!("{line} --tests"), 1);
    assert_eq!(graded(&report), marked(&source));

    let printed = folder
        .succeeds(&format!("contracts {words} --tests"))
        .stdout;
    for (function, contract) in [
        ("vault_new", "after = [\"vault_library_start\"]  # callers"),
        ("vault_new", "nullable = [\"owner\"]  # owner: callers"),
        ("vault_put", "{ \"p\" = \"q + 1\" }  # p: callers"),
        ("vault_choose", "after = [\"vault_unlock\"]  # callers"),
        ("reader_event", "not_with = [\"reader_token\"]"),
    ] {
        assert_has_contract(&printed, function, contract);
    }
}

#[test]
fn a_library_in_one_header_is_called_through_its_declarations() {
    let header = "int tiny_last(const char *text, int length);
#ifdef TINY_IMPLEMENTATION
static int at(const char *text, int index) { return text[index]; }
int tiny_last(const char *text, int length) { return length > 1 && *text == '!' ? at(text, length) : 0; }
#endif
";
    let folder = Folder::with(&[("tiny.h", header), ("tiny.c", "#include \"tiny.h\"\n")]);
    let line =
        "scan tiny.c --public tiny.h --time 2s --format json -- -DNDEBUG -D TINY_IMPLEMENTATION";
    let report = folder.json(line, 1);
    assert_eq!(graded(&report), [(3, "high".into())]);
    assert_eq!(report["libraries"][0]["functions"], 1);
}

#[test]
fn untyped_handles_options_flags_and_cursors_are_used() {
    const SHAPES: &str = include_str!("library/shapes.c");
    let folder = Folder::with(&[
        ("shapes.c", SHAPES),
        ("shapes.h", include_str!("library/shapes.h")),
    ]);
    let report = folder.json(
        "scan shapes.c --public shapes.h --engine fuzz --time 5s --format json",
        1,
    );
    assert_eq!(graded(&report), marked(SHAPES));
}

fn lines_example() -> Folder {
    Folder::with(&[
        ("lines.c", include_str!("../../../examples/lines/lines.c")),
        ("lines.h", include_str!("../../../examples/lines/lines.h")),
    ])
}

#[test]
fn a_mutable_string_is_also_tried_as_room_for_output() {
    let folder = lines_example();
    let report = folder.json("scan lines.c --time 8s --format json", 1);
    // Only a call with room gets past the first long line that is copied out.
    let source = folder.read("lines.c");
    let line = source.lines().position(|line| line.contains("length > 80"));
    let mut branches = rows(&report["branches"], "lines.c");
    let branch = branches.find(|row| row["line"] == line.unwrap() + 1);
    assert_eq!(branch.unwrap()["by_calls"], serde_json::json!([true, true]));
    assert!(rows(&report, "findings").all(|row| row["kind"] == "use-after-free"));
}

#[test]
fn the_page_has_the_calls_the_contracts_and_what_was_not_reached() {
    let folder = lines_example();
    let more = "static int secret(int key) { if (key) return 1; return 2; }
        int lines_check(lines *reader) { return reader->size > 1ul << 40 && secret(reader->size); }";
    folder.write("lines.c", folder.read("lines.c") + more);
    let more = "int lines_check(lines *reader); int lines_print(const char *format, ...);";
    folder.write("lines.h", folder.read("lines.h") + more);
    let page = folder
        .ucsan("scan lines.c --time 6s --format html")
        .exits(1);
    page.prints("<li>lines *lines_1 = lines_new();</li>")
        .prints("<tr><td><code>lines_print</code>")
        .prints("Public calls took no branch of 1 function")
        .prints("<tr><td><code>secret</code><td><code><a href=\"#file-0-44\">")
        .prints("<tr id=\"file-0-44\" class=\"invented\">")
        .prints("frees = [&#34;reader&#34;]");
}

#[test]
fn a_source_without_a_header_keeps_the_extensions_that_it_asks_for() {
    let source = "#define _GNU_SOURCE\n#include <string.h>\n\
        int last(void) { char text[] = \"a:b\"; return *strchrnul(text, ':'); }";
    let folder = Folder::with(&[("a.c", source)]);
    let report = folder.json("scan a.c --min-confidence low --format json", 0);
    assert_eq!(report["libraries"][0]["functions"], 1);
}

#[test]
fn headers_that_are_missing_or_guessed_and_broken_are_named() {
    let folder = Folder::with(&[
        (
            "a.c",
            "typedef int count;\n#include \"a.h\"\n#include \"b.h\"\nint one(count n) { return n; } int two(void) { return 2; }",
        ),
        ("a.h", "int one(count n);"),
        ("b.h", "int two(void);"),
    ]);
    folder
        .succeeds("contracts a.c")
        .prints("[contracts.two]")
        .says("a.h does not parse");
    let sources = (0..9).map(|number| {
        let name = format!("{number}.c");
        folder.write(&name, format!("int f{number}(void) {{ return 0; }}"));
        name
    });
    let sources = Vec::from_iter(sources).join(" ");
    folder
        .succeeds(&format!("scan {sources}"))
        .says("no public header was found");
}

#[test]
fn one_length_is_learnt_for_two_buffers_that_are_compared() {
    let source = "int differ(const unsigned char *a, const unsigned char *b, unsigned long len) {
        while (len--) if (*a++ != *b++) return 1;
        return 0;
    }";
    let printed = Folder::with(&[("a.c", source)])
        .succeeds("contracts a.c")
        .stdout;
    assert_has_contract(&printed, "differ", r#"{ "a" = "len", "b" = "len" }"#);
}

#[test]
fn a_contract_that_can_have_no_effect_is_named() {
    let source = "static int inner(int *p) { return !p; } int outer(char *data, int size) { return inner(&size); }";
    let folder = Folder::with(&[("a.c", source)]);
    for contract in [
        "frees = ['no.such']",
        "outputs = ['*none']",
        "buffers.data = 'size * 1.5'",
    ] {
        folder.write("ucsan.toml", format!("[contracts.outer]\n{contract}"));
        folder.refuses("contracts a.c", "it has no parameter");
    }
    folder.write("ucsan.toml", "[contracts.inner]\nnullable = ['p']");
    folder
        .succeeds("contracts a.c")
        .says("no program calls `inner`");
}

#[test]
fn a_unique_pointer_gives_its_object() {
    let header = "#include <memory>
        class Page { Page() = default; char cells[4] = {};
        public: static std::unique_ptr<Page> make(); int read(const char *data, unsigned long size); };";
    let source = "#include \"page.h\"
        std::unique_ptr<Page> Page::make() { return std::unique_ptr<Page>(new Page); }
        int Page::read(const char *data, unsigned long size) {
            return size && data[0] == '#' ? data[size] : cells[0]; /* bug: high */
        }";
    let folder = Folder::with(&[("page.h", header), ("page.cpp", source)]);
    let report = folder.json("scan page.cpp --time 3s --format json", 1);
    assert_eq!(graded(&report), marked(source));
}

#[test]
fn data_that_only_lets_a_constructor_succeed_decides_nothing() {
    let source = "#include <stdlib.h>\n#include <string.h>
        typedef struct link { int mode; } link;
        static link *make(void) { return calloc(1, sizeof(link)); }
        link *link_open(void) { return make(); }
        link *link_open_by(const char *driver) { return strcmp(driver, \"local\") ? 0 : make(); }
        void link_each(link *own, void (*visit)(void)) { own->mode = 1; if (visit) visit(); own->mode = 0; }
        /* Only for callbacks. */
        int link_mode(link *own) { char *names = calloc(2, 1); return names[own->mode - 1]; }";
    let folder = Folder::with(&[("a.c", source), ("tests/driver.txt", "local")]);
    let report = folder.json(
        "scan a.c --tests --time 2s --min-confidence low --format json",
        1,
    );
    assert!(graded(&report).contains(&(9, "low".into())), "{report}");
    assert!(
        graded(&report).iter().all(|(_, grade)| grade == "low"),
        "{report}"
    );
}
