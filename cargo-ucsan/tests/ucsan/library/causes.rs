//! One mistake is one finding, and two are two.

use crate::scan::{graded, marked};
use crate::support::{Folder, rows};

const START: &str =
    "#include <stdlib.h>\n#include <string.h>\ntypedef const unsigned char *bytes;\n";

fn scan(source: &str) -> serde_json::Value {
    Folder::with(&[("a.c", source)]).json("scan a.c --time 3s --format json", 1)
}

#[test]
fn a_wrong_test_in_a_macro_is_one_mistake() {
    let report = scan(&format!(
        "{START}#define SECOND() (size >= 1 ? data[1] : 0)
        int one(bytes data, size_t size) {{ return size && *data == '#' && SECOND(); }}
        int two(bytes data, size_t size) {{ return size && *data == '!' && SECOND(); }}"
    ));
    let [finding] = Vec::from_iter(rows(&report, "findings"))[..] else {
        panic!("{report}");
    };
    assert!(rows(finding, "also").any(|other| other["line"] != finding["line"]));
}

#[test]
fn mistakes_that_only_share_a_macro_or_wrappers_of_free_stay_apart() {
    let source = format!(
        "{START}#define COPY(to, from, count) memcpy(to, from, count)
        void name(bytes data, size_t size) {{
            char text[8];
            if (size > 1 && *data == '#' && data[1] <= size) COPY(text, data, data[1]); /* bug: high */
        }}
        void key(bytes data, size_t size) {{
            char text[12];
            if (size > 1 && *data == '!' && data[1] <= size) COPY(text, data, data[1]); /* bug: high */
        }}
        static void raw_free(void *block) {{ free(block); }}
        static void release(void *block) {{ if (block) raw_free(block); }}
        int first(bytes data, size_t size) {{
            char *block = calloc(1, 8);
            release(block);
            return size && *data == '$' ? *block : 0; /* bug: high */
        }}
        int second(bytes data, size_t size) {{
            int *block = calloc(4, 8);
            release(block);
            return size && *data == '%' ? block[1] : 0; /* bug: high */
        }}"
    );
    assert_eq!(graded(&scan(&source)), marked(&source));
}

#[test]
fn what_needs_a_guessed_callback_or_an_object_that_was_never_started_is_low() {
    let source = "struct pile { int *top; };
        #define PUSH(pile, value) (*(pile)->top++ = (value))
        void add(struct pile *pile, int value) { PUSH(pile, value); }
        static int third(const char *text) { return text[2]; }
        int visit(const char *text, int length, int (*each)(const char *)) { return length > 0 && each(text); }
        int use(void) { return visit(\"abc\", 3, third); }";
    let folder = Folder::with(&[("a.c", source)]);
    let report = folder.report("a.c --entry visit --budget 2s", 1);
    assert_eq!(graded(&report), [(4, "low".into())]);
    folder.succeeds("scan a.c --filter add --time 2s");
}
