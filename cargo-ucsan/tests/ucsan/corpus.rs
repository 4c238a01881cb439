//! The corpus, and what a long search shows of itself.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Folder, UCSAN, findings, rows};

/// No engine finds the bug on line 8, which needs the text of [`PASSWORD`], and the paths have no end.
const LOCKED: &str = "#include <stddef.h>
#include <stdint.h>
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) hash = (hash ^ hash >> 29 ^ data[i]) * 0x100000001b3;
    if (size > 2 && data[0] == 'a' && data[1] == 'b') return 0;
    if (size == 21 && hash == HASH)
        return data[size];
    return 0;
}
";
const PASSWORD: &str = "open sesame, please!\n";
const OWN_CORPUS: &str = "target/ucsan/LLVMFuzzerTestOneInput/corpus";

fn locked() -> Folder {
    let step = |hash: u64, byte| (hash ^ hash >> 29 ^ u64::from(byte)).wrapping_mul(0x100000001b3);
    let hash = PASSWORD.bytes().fold(0xcbf29ce484222325, step);
    Folder::with(&[("h.c", &LOCKED.replace("HASH", &format!("{hash}u")))])
}

fn contents(folder: &Folder, name: &str) -> BTreeSet<Vec<u8>> {
    let files = folder.files_in(name).into_iter();
    files.map(|path| fs::read(path).unwrap()).collect()
}

/// The one corpus below a folder.
fn only_corpus(folder: &Folder, name: &str) -> PathBuf {
    let mut all = fs::read_dir(folder.path(name)).unwrap();
    let only = all.next().unwrap().unwrap().path();
    assert!(all.next().is_none());
    only
}

/// The sides that each finder had taken first, by the end.
fn credit(entry: &Value, finder: &str) -> u64 {
    let last = rows(&entry["search"], "timeline").last().unwrap();
    last[finder].as_u64().unwrap()
}

#[test]
fn a_users_corpus_is_read_and_only_added_to() {
    for engine in ["auto", "fuzz", "concolic"] {
        let folder = locked();
        // This is where AFL++ keeps its inputs.
        folder.write("in/default/queue/id:000000,time:0", PASSWORD);
        for useless in ["zz", "zy", "zx"] {
            folder.write(format!("in/{useless}"), useless);
        }
        let before = contents(&folder, "in");
        let line = format!("h.c --time 2s --solver fast --corpus in --engine {engine}");
        let report = folder.report(&line, 1);
        assert_eq!(findings(&report), [(152, 8)], "{engine}");
        assert!(report["findings"][0]["found_after"].as_f64().unwrap() < 2.0);
        let after = contents(&folder, "in");
        assert!(after.is_superset(&before) && after.len() > before.len());
        assert!(!folder.path(OWN_CORPUS).exists());
    }
}

#[test]
fn a_second_run_goes_on_where_the_first_stopped() {
    let folder = locked();
    let first = &folder.report("h.c --time 2s --solver fast", 0)["entries"][0];
    assert_eq!(credit(first, "earlier"), 0);
    assert!(
        contents(&folder, OWN_CORPUS)
            .iter()
            .any(|input| input.starts_with(b"ab"))
    );
    let second = &folder.report("h.c --time 2s --solver fast", 0)["entries"][0];
    assert_eq!(credit(second, "earlier"), first["coverage"]["covered"]);
    let files = folder.files_in(OWN_CORPUS);
    assert_eq!(second["search"]["corpus"], files.len());
    assert!(files.len() < 40, "{}", files.len());
}

#[test]
fn an_entry_that_takes_objects_has_a_corpus_until_its_code_changes() {
    let source = "struct node { struct node *next; int key; };
        int sum(struct node *n) { int s = 0; for (; n; n = n->next) if (n->key == 7) s++; return s; }";
    let folder = Folder::with(&[("a.c", source)]);
    let run = || folder.ucsan("run a.c --entry sum --time 1s -j 1").exits(0);
    let corpus = || contents(&folder, "target/ucsan/sum/corpus");
    run();
    let first = corpus();
    assert!((2..=4).contains(&first.len()), "{}", first.len());
    run();
    assert_eq!(corpus(), first);

    folder.write("a.c", source.replace("int key", "long key"));
    folder.write(
        only_corpus(&folder, "target/ucsan/sum/corpus").join("raw"),
        "abc",
    );
    run().says("raw is skipped, since the entry takes more than bytes");
    assert!(corpus().len() > 2 && corpus().is_disjoint(&first));
}

#[test]
fn two_harnesses_keep_their_corpora_apart() {
    let folder = locked();
    folder.write("other.c", folder.read("h.c").replace("'a'", "'x'"));
    folder.succeeds("run h.c --time 500ms --solver fast");
    let first = contents(&folder, OWN_CORPUS);
    let other = &folder.report("other.c --time 500ms --solver fast", 0)["entries"][0];
    assert_eq!(credit(other, "earlier"), 0);
    assert!(contents(&folder, OWN_CORPUS).is_superset(&first));
}

#[test]
fn a_bad_corpus_file_is_named_and_skipped() {
    let folder = locked();
    folder.succeeds("run h.c --time 200ms --solver fast");
    let corpus = only_corpus(&folder, OWN_CORPUS);
    let damaged = "0123456789012345678901234567890123456789";
    folder.write(corpus.join(damaged), "cut sh");
    folder.write(corpus.join("huge"), vec![0; 3 << 20]);
    folder.write(corpus.join("good"), PASSWORD);
    symlink("nowhere", corpus.join("dangling")).unwrap();
    let done = folder.ucsan("run h.c --time 1s --solver fast").exits(1);
    done.says(&format!("{damaged} is skipped, since it is damaged"))
        .says("huge is skipped, since it has 3145728 bytes")
        .says("dangling is skipped, since it cannot be read");
    assert_eq!(fs::read_to_string(corpus.join("good")).unwrap(), PASSWORD);
    folder.refuses("run h.c --corpus h.c", "that is no folder");
}

#[test]
fn a_log_gets_progress_and_a_kill_loses_nothing() {
    let folder = locked();
    folder.write("in/password", PASSWORD);
    let mut command = folder.command(UCSAN, "ucsan run h.c --time 10m --corpus in");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let is_progress = |line: &String| line.contains("runs/s") && line.contains(" 1 fault,");
    let line = lines
        .find_map(|line| line.ok().filter(is_progress))
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        line.contains("branches") && line.ends_with("m left"),
        "{line}"
    );
    assert!(folder.files_in("in").len() > 1);
    let files = folder.files_in("target/ucsan/LLVMFuzzerTestOneInput");
    let seed = files
        .iter()
        .find(|path| path.extension().is_some_and(|end| end == "seed"));
    let replay = format!("replay {}", seed.unwrap().display());
    folder.ucsan(&replay).exits(1).prints("out-of-bounds");
}

#[test]
fn the_page_plots_coverage_over_time() {
    let folder = locked();
    folder.write("in/empty", "");
    let page = folder.succeeds("run h.c --time 1s --corpus in --engine fuzz --format html");
    page.prints("aria-label=\"coverage over time\"")
        .prints("<path class=\"fuzz\"")
        .prints("<path class=\"earlier\"");
}

/// Each of its functions has more paths than a search can finish.
fn counters(count: usize) -> String {
    let function = |index| {
        format!(
            "int count_{index}(const unsigned char *data, unsigned size) {{
                 int n = 0;
                 for (unsigned i = 0; i < size; i++) if (data[i] == {index}) n++;
                 return n;
             }}\n"
        )
    };
    (1..=count).map(function).collect()
}

#[test]
fn time_limits_a_whole_scan() {
    let folder = Folder::with(&[("a.c", &counters(30))]);
    let report = folder.json("scan a.c --time 200ms --budget 1h -j 1 --format json", 0);
    assert_eq!(rows(&report, "entries").count(), 30);
    assert!(rows(&report, "entries").all(|entry| entry["verdict"] == "bounded"));
    let is_late = |entry: &&Value| entry["gaps"][0] == "the time ran out before its turn";
    assert!((20..30).contains(&rows(&report, "entries").filter(is_late).count()));
}

#[test]
fn merge_unites_the_corpora_of_partitions() {
    let folder = Folder::with(&[("a.c", &counters(6))]);
    for part in 1..=2 {
        folder.succeeds(&format!(
            "scan a.c --budget 400ms --partition hash:{part}/2 --out p{part}"
        ));
    }
    folder.write("all/count_1/corpus/mine", "kept");
    folder.succeeds("merge p1 p2 --out all");
    for index in 1..=6 {
        let corpus = |out| contents(&folder, &format!("{out}/count_{index}/corpus"));
        let parts = &corpus("p1") | &corpus("p2");
        assert!(!parts.is_empty() && corpus("all").is_superset(&parts));
    }
    assert_eq!(folder.read("all/count_1/corpus/mine"), "kept");
}
