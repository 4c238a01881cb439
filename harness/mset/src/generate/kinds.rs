//! The extended cases that are one statement each: rarer kinds of object, and errors that are no bad access.

use super::c::{CaseBuilder, Code, THE_BUG};
use crate::Case;

/// A program and its validation, which differ only in their last statement.
struct Pair {
    name: &'static str,
    summary: &'static str,
    /// At file scope.
    top: &'static str,
    first: &'static str,
    wrong: &'static str,
    right: &'static str,
}

const PAST_THE_END: Pair = Pair {
    name: "",
    summary: "",
    top: "",
    first: "",
    wrong: "WRITE(cursor + 16);",
    right: "WRITE(cursor + 15);",
};

const OBJECTS: [Pair; 11] = [
    Pair {
        name: "variable_array_overflow",
        summary: "a write touches the byte after an array of variable length.",
        first: "length = 16;\nchar origin[length];\ncursor = origin;",
        ..PAST_THE_END
    },
    Pair {
        name: "alloca_overflow",
        summary: "a write touches the byte after a block from alloca.",
        first: "length = 16;\ncursor = __builtin_alloca(length);",
        ..PAST_THE_END
    },
    Pair {
        name: "compound_literal_overflow",
        summary: "a write touches the byte after a compound literal.",
        first: "cursor = (char[16]){0};",
        ..PAST_THE_END
    },
    Pair {
        name: "compound_literal_after_scope",
        summary: "a compound literal is read after its block has ended.",
        top: "",
        first: "cursor = (char[16]){0};\n{\nstale = (char[16]){0};\n}",
        wrong: "READ(stale);",
        right: "READ(cursor);",
    },
    Pair {
        name: "returned_local",
        summary: "a local is read through the pointer that its function returned.",
        top: "__attribute__((noinline)) static char *name(int is_local) {
            static char kept[16];
            char local[16] = {0};
            cursor = is_local ? local : kept;
            return cursor;
        }",
        first: "",
        wrong: "READ(name(1));",
        right: "READ(name(0));",
    },
    Pair {
        name: "thread_local_overflow",
        summary: "a write through a pointer touches the byte after a thread-local array.",
        top: "_Thread_local char origin[16], neighbour[16];",
        first: "published = neighbour;\ncursor = origin;",
        ..PAST_THE_END
    },
    Pair {
        name: "mapping_overflow",
        summary: "a write touches the byte after the length that mmap was given.",
        first: "cursor = mmap(0, 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);",
        ..PAST_THE_END
    },
    Pair {
        name: "mapping_after_reuse",
        summary: "a region is written after munmap, when another has its address.",
        top: "",
        first: "stale = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            munmap(stale, 4096);
            cursor = mmap(stale, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);",
        wrong: "WRITE(stale);",
        right: "WRITE(cursor);",
    },
    Pair {
        name: "string_literal_overflow",
        summary: "a read touches the byte after a string literal.",
        top: "",
        first: "text = \"fifteen letters\";",
        wrong: "READ(text + 16);",
        right: "READ(text + 15);",
    },
    Pair {
        name: "row_overflow",
        summary: "an index leads from one row of a matrix into the next.",
        top: "char rows[3][16];",
        first: "i = 1;\nlength = 16;",
        wrong: "rows[i][length] = 'X';",
        right: "rows[i][length - 1] = 'X';",
    },
    Pair {
        name: "last_array_overflow",
        summary: "strcpy overflows the last array of a struct, into the field after that struct.",
        top: "struct { struct { int size; char letters[8]; } name; long number; } record;",
        first: "text = \"8letters\";",
        wrong: "strcpy(record.name.letters, text);",
        right: "strcpy(record.name.letters, text + 1);",
    },
];

const OPERATIONS: [Pair; 9] = [
    Pair {
        name: "overlapping_memcpy",
        summary: "memcpy copies between ranges that overlap.",
        top: "",
        first: "length = 8;\ncursor = buffer;",
        wrong: "memcpy(cursor + 7, cursor, length);",
        right: "memcpy(cursor + 8, cursor, length);",
    },
    Pair {
        name: "overlapping_strcpy",
        summary: "strcpy moves a string within itself.",
        top: "",
        first: "cursor = strcpy(buffer, \"letters\");",
        wrong: "strcpy(cursor, cursor + 1);",
        right: "strcpy(cursor + 8, cursor + 1);",
    },
    Pair {
        name: "null_call",
        summary: "a null function pointer is called.",
        top: "static void nothing(void) {}\nvoid (*volatile hooks[2])(void) = {nothing};",
        first: "",
        wrong: "hooks[1]();",
        right: "hooks[0]();",
    },
    Pair {
        name: "missing_argument",
        summary: "a format asks for a number that the call does not pass.",
        top: "",
        first: "text = \"%d %d\";",
        wrong: "snprintf(buffer, sizeof buffer, text, 1);",
        right: "snprintf(buffer, sizeof buffer, text, 1, 2);",
    },
    Pair {
        name: "misaligned_scalar",
        summary: "a 32-bit number is read at an odd address.",
        top: "",
        first: "cursor = memset(malloc(32), 0, 32);",
        wrong: "value = *(volatile uint32_t *)(cursor + 1);",
        right: "value = *(volatile uint32_t *)(cursor + 4);",
    },
    Pair {
        name: "misaligned_vector",
        summary: "a vector that must be aligned is read at an address that is not.",
        top: "typedef int vector __attribute__((vector_size(16)));\nvolatile vector lanes;",
        first: "cursor = memset(malloc(32), 0, 32);",
        wrong: "lanes = *(volatile vector *)(cursor + 8);",
        right: "lanes = *(volatile vector *)(cursor + 16);",
    },
    Pair {
        name: "stack_exhaustion",
        summary: "a local is larger than the stack.",
        top: "__attribute__((noinline)) static void fill(long size) {
            char local[size];
            cursor = local;
            for (i = size - 1; i >= 0; i -= 1024) WRITE(cursor + i);
        }",
        first: "",
        wrong: "fill(1L << 30);",
        right: "fill(1L << 10);",
    },
    Pair {
        name: "uninitialised_printed",
        summary: "a number that was never set is printed.",
        top: "",
        first: "cursor = malloc(2);\nWRITE(cursor);",
        wrong: "snprintf(buffer, sizeof buffer, \"%d\", cursor[1]);",
        right: "snprintf(buffer, sizeof buffer, \"%d\", cursor[0]);",
    },
    Pair {
        name: "float_out_of_range",
        summary: "a float is converted to an int that cannot hold it.",
        top: "volatile double large = 1e10;",
        first: "",
        wrong: "value = (int)large;",
        right: "value = (long)large;",
    },
];

pub(super) fn cases() -> Vec<Case> {
    let objects = OBJECTS.iter().map(|pair| pair.case("object_kind"));
    let operations = OPERATIONS.iter().map(|pair| pair.case("bad_operation"));
    objects.chain(operations).collect()
}

impl Pair {
    fn case(&self, bug: &str) -> Case {
        let mut case = CaseBuilder::new(format!("{bug}_{}", self.name), self.summary.into());
        let mut code = Code::default();
        code.top(self.top).main(self.first);
        case.validation(code.clone().main(self.right));
        case.variant("nothing follows it", code.main(THE_BUG).main(self.wrong));
        case.finish()
    }
}
