//! Turns lines of C into a whole, indented program with the declarations that they use.

use std::collections::HashSet;

use crate::{Case, Program};

pub(super) const THE_BUG: &str = "\n/* The bug. */";

/// Each header, with the names for which a program needs it.
pub(super) const HEADERS: [(&str, &str); 7] = [
    ("stdint.h", "intptr_t uintptr_t uint32_t"),
    ("stdio.h", "snprintf"),
    ("stdlib.h", "malloc free realloc"),
    (
        "string.h",
        "memcpy memmove memset strcat strcpy strlen strncpy",
    ),
    ("sys/mman.h", "mmap"),
    ("unistd.h", "_exit"),
    ("wchar.h", "wchar_t"),
];

pub(super) fn include(header: &str) -> String {
    format!("#include <{header}>\n")
}

/// Macros that the compile command may define, with their defaults.
const SETTINGS: [(&str, &str); 6] = [
    ("TEST_CASE_SUCCESSFUL_VALUE", " 42"),
    ("PRECONDITIONS_FAILED_VALUE", " 43"),
    ("INCOMPATIBLE_VALUE", " 45"),
    ("MAX_OBJECT_SIZE", " (1L << 29)"),
    ("ADDR_MASK", " 0xFFFFFFFFFFFF"),
    (
        "ADDRESS",
        "(pointer) ((intptr_t)((uintptr_t)(pointer) & ADDR_MASK))",
    ),
];

/// Declarations by name. Each may use the settings and those before it.
const DECLARATIONS: [(&str, &str); 21] = [
    (
        "SAFE",
        "/* The linker script puts this section where no overflow reaches it. */
        #define SAFE __attribute__((section(\".data.index\")))",
    ),
    ("i", "SAFE volatile long i;"),
    ("distance", "SAFE volatile long distance;"),
    ("length", "SAFE volatile long length;"),
    ("step", "SAFE volatile long step;"),
    ("tries", "SAFE volatile long tries;"),
    ("cursor", "SAFE char *volatile cursor;"),
    ("stale", "SAFE char *volatile stale;"),
    ("address", "SAFE volatile intptr_t address;"),
    ("landmark", "SAFE volatile intptr_t landmark;"),
    ("laps", "SAFE volatile int laps;"),
    (
        "published",
        "SAFE void *volatile published; /* keeps an object from being optimised away */",
    ),
    ("value", "SAFE volatile long value;"),
    ("buffer", "SAFE char buffer[1024];"),
    ("wide_buffer", "SAFE wchar_t wide_buffer[1024];"),
    ("text", "SAFE const char *volatile text;"),
    ("wide_text", "SAFE const wchar_t *volatile wide_text;"),
    (
        "READ",
        "#define READ(pointer) (value = *(volatile char *)(pointer))",
    ),
    (
        "WRITE",
        "#define WRITE(pointer) (*(volatile char *)(pointer) = 'X')",
    ),
    (
        "BETWEEN",
        "#define BETWEEN(low, middle, high) (ADDRESS(low) <= ADDRESS(middle) && ADDRESS(middle) < ADDRESS(high))",
    ),
    (
        "going_in_circles",
        "
        /* Whether new objects keep coming back to an address that was tried already. */
        static int going_in_circles(void *object) {
            if ((tries & (tries - 1)) == 0) {
                landmark = ADDRESS(object);
                laps = 0;
            } else if (ADDRESS(object) == landmark) {
                laps++;
            }
            return laps == 64;
        }",
    ),
];

/// The part of a program that differs from case to case. Indentation is ignored.
#[derive(Clone, Default)]
pub(super) struct Code {
    top: String,
    main: String,
}

impl Code {
    /// Adds lines at file scope.
    pub(super) fn top(&mut self, lines: impl AsRef<str>) -> &mut Self {
        self.top.extend([lines.as_ref(), "\n"]);
        self
    }

    /// Adds lines to `main`.
    pub(super) fn main(&mut self, lines: impl AsRef<str>) -> &mut Self {
        self.main.extend([lines.as_ref(), "\n"]);
        self
    }

    /// Gives up, with `reason` as the comment, when the layout rules the bug out.
    pub(super) fn give_up_if(&mut self, condition: &str, reason: &str) -> &mut Self {
        self.main(format!(
            "if ({condition}) _exit(PRECONDITIONS_FAILED_VALUE); /* {reason} */"
        ))
    }

    pub(super) fn render(&self, comment: &str) -> String {
        let ending = match self.main.lines().last() {
            Some(line) if line.starts_with("_exit(") => "",
            _ => "_exit(TEST_CASE_SUCCESSFUL_VALUE);\n",
        };
        let code = format!("{}\nint main(void) {{\n{}{ending}}}\n", self.top, self.main);
        let mut used: HashSet<&str> = identifiers(&code).collect();
        let mut needed = |table: &[(&'static str, &'static str)]| {
            let mut rows = Vec::new();
            for &(name, text) in table.iter().rev() {
                if used.contains(name) {
                    used.extend(identifiers(text));
                    rows.insert(0, (name, text));
                }
            }
            rows
        };
        let declarations = needed(&DECLARATIONS);
        let settings = needed(&SETTINGS);

        let mut program = String::new();
        for (header, names) in HEADERS {
            if names.split(' ').any(|name| used.contains(name)) {
                program += &include(header);
            }
        }
        program.push('\n');
        for (name, default) in settings {
            program += &format!("#ifndef {name}\n#define {name}{default}\n#endif\n");
        }
        program.push('\n');
        program.extend(declarations.iter().flat_map(|(_, text)| [*text, "\n"]));
        program.extend(["\n", &code]);
        let comment = comment.replace('\n', "\n * ");
        format!("/*\n * {comment}\n */\n{}", indent(&program))
    }
}

/// The words of `code` outside its comments, each of which ends with its line.
fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.lines()
        .filter_map(|line| line.split("/*").next())
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

fn indent(code: &str) -> String {
    let mut result = String::new();
    let mut depth = 0;
    for line in code.lines().map(str::trim) {
        depth -= usize::from(line.starts_with('}'));
        if line.is_empty() && (result.ends_with("\n\n") || result.ends_with("{\n")) {
            continue;
        }
        if !line.is_empty() && !line.starts_with('#') {
            result += &"    ".repeat(depth);
        }
        result.extend([line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    result
}

/// Collects the programs of one case.
pub(super) struct CaseBuilder {
    case: Case,
    summary: String,
}

impl CaseBuilder {
    /// `summary` says what the bug is, as a sentence.
    pub(super) fn new(name: String, summary: String) -> Self {
        let case = Case {
            name,
            ..Case::default()
        };
        Self { case, summary }
    }

    pub(super) fn variant(&mut self, how: &str, code: &Code) {
        let name = format!("{}_{}", self.case.name, self.case.variants.len());
        let comment = format!("The bug: {}\nThis variant: {how}.", self.summary);
        self.case.variants.push(program(name, &comment, code));
    }

    pub(super) fn validation(&mut self, code: &Code) {
        let number = self.case.validations.len();
        let name = format!("{}_validation_{number}", self.case.name);
        let comment = format!(
            "No bug: a sanitizer must let this program finish.\n\
             It has the structure of the programs in which {}",
            self.summary
        );
        self.case.validations.push(program(name, &comment, code));
    }

    pub(super) fn finish(self) -> Case {
        self.case
    }
}

pub(super) fn program(name: String, comment: &str, code: &Code) -> Program {
    Program {
        source: code.render(comment),
        name,
        file: None,
    }
}
