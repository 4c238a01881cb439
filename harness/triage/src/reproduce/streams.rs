//! Stand-ins for the C library's reading functions, which deliver what their models did.
//!
//! A model draws the number of bytes left in the stream as a result, and then the data, unless that was zero.

use ucsan_seeds::view::View;

/// Each function, and its body. `left` and `data` describe this call; `size` is the length of `data`.
const READERS: &[(&[&str], &str)] = &[
    (
        &["read", "pread", "pread64"],
        "if (left) repro_deliver(a1, (long)a2, data, size);\n    return left < (long)a2 ? left : (long)a2;",
    ),
    (
        &["fread"],
        "long wanted = (long)a1 * (long)a2;\n    if (left) repro_deliver(a0, wanted, data, size);\n    \
         return left < wanted ? left / (long)a1 : (long)a2;",
    ),
    (
        &["fgets"],
        "if (!left) return 0;\n    repro_deliver(a0, (int)(long)a1, data, size);\n    \
         a0[(int)(long)a1 - 1] = 0;\n    \
         for (char *at = a0; *at; at++) if (*at == '\\n') at[1] = 0;\n    return (long)a0;",
    ),
    (
        CHARACTER_READERS,
        "return left ? (unsigned char)*data : -1;",
    ),
    (
        &["getenv"],
        "if ((char)left == 127) return (long)__builtin_memset(repro_new(70001), 'a', 70000);\n    \
         return (char)left ? (long)data : 0;",
    ),
];

/// Their data is a second result.
const CHARACTER_READERS: &[&str] = &["fgetc", "getc", "getchar"];

/// The functions that open and close what the readers read, which touch no real file or host.
const OPENERS: &[(&[&str], &str)] = &[
    (&["open", "open64", "openat"], "return 3;"),
    (&["close"], "return 0;"),
    (
        &["fopen", "fopen64", "fdopen"],
        "return (long)repro_new(216);",
    ),
    (
        &["getaddrinfo"],
        "char **found = (char **)repro_new(48 + 32);\n    found[3] = (char *)(found + 6);\n    \
         *(char ***)a3 = found;\n    return 0;",
    ),
    (
        &["fclose", "freeaddrinfo"],
        "__builtin_free(a0);\n    return 0;",
    ),
];

fn body_of(table: &[(&[&str], &'static str)], symbol: &str) -> Option<&'static str> {
    let found = table.iter().find(|(names, _)| names.contains(&symbol));
    found.map(|&(_, body)| body)
}

/// The body of a stand-in that returns a `long`, given the input objects of all calls to it in order.
pub(super) fn stand_in(view: &View<'_>, symbol: &str, objects: &[usize]) -> Option<String> {
    if let Some(body) = body_of(OPENERS, symbol) {
        return Some(format!("    {body}\n"));
    }
    let body = body_of(READERS, symbol)?;
    let object = |index: usize| &view.input.objects[index];
    let is_data = |&index: &usize| object(index).is_output() || CHARACTER_READERS.contains(&symbol);
    let mut indices = objects.iter().copied().peekable();
    let mut cases = String::new();
    for call in 0.. {
        let Some(first) = indices.next() else { break };
        let (left, data) = if object(first).is_output() {
            (u32::MAX, Some(first))
        } else {
            (object(first).number(0, 4) as u32, indices.next_if(is_data))
        };
        cases += &format!("    case {call}: left = {left};");
        if let Some(at) = data {
            cases += &format!(" data = repro_{at}; size = {};", object(at).span().end);
        }
        cases += " break;\n";
    }
    Some(format!(
        "    static int calls;\n    long left = 0, size = 0;\n    const char *data = \"\";\n    \
         switch (calls++) {{\n{cases}    }}\n    {body}\n"
    ))
}
