//! What `harness` writes for a project that is no single file.

use serde_json::json;

use crate::support::{Folder, finish};

const HEADER: &str = "typedef struct reader reader; typedef struct item item;
reader *reader_new(void);
item *reader_parse(reader *own, const char *data, unsigned long size);
void item_free(item *own);
void reader_free(reader *own);";

const LIBRARY: &str = "#include <stdlib.h>
#include \"reader.h\"
struct reader { int count; }; struct item { int tag; };
int is_tag(char c);
reader *reader_new(void) { return calloc(1, sizeof(reader)); }
item *reader_parse(reader *own, const char *data, unsigned long size) {
    own->count++;
    return size && is_tag(*data) ? calloc(1, sizeof(item)) : 0;
}
void item_free(item *own) { free(own); }
void reader_free(reader *own) { free(own); }";

#[test]
fn it_builds_beside_a_tool_frees_what_it_makes_and_takes_nothing_from_outside() {
    let folder = Folder::with(&[
        ("project/.git/HEAD", ""),
        ("project/reader.h", HEADER),
        ("project/reader.c", LIBRARY),
        (
            "project/tag.c",
            "#include \"tag.h\"\nint is_tag(char c) { return c == TAG; }",
        ),
        ("project/inner/tag.h", "#define TAG '<'"),
        ("project/tool.c", "int main(void) { return 3; }"),
        ("tests/note.txt", "<a text of another project"),
    ]);
    let commands = [("reader", ""), ("tag", "-Iinner"), ("tool", "")].map(|(name, flag)| {
        json!({ "directory": folder.path("project"), "file": format!("{name}.c"), "command": format!("cc {flag} -c {name}.c") })
    });
    folder.write("compile_commands.json", json!(commands).to_string());
    folder.succeeds(
        "harness -o fuzz --compile-commands . --public project/reader.h --tests --time 2s",
    );
    let text = |file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
    assert!(
        !folder
            .files_in("fuzz")
            .into_iter()
            .any(|file| text(file).contains("another project"))
    );
    let harness = folder.read("fuzz/harness.c");
    assert!(harness.contains("item_free(item_1);"), "{harness}");
    assert!(
        harness.contains("if (!item_1) { reader_free(reader_1); return 0; }"),
        "{harness}"
    );
    finish(folder.command("sh", "fuzz/build.sh").env_remove("CC")).exits(0);
    folder
        .run(folder.path("fuzz/harness"), "-runs=1000 fuzz/corpus")
        .exits(0)
        .says("Done");
}
