//! The extended suite: more library functions, more object sizes, and frees for any C library.

use super::c::{CaseBuilder, Code, THE_BUG};
use super::parts::{Flow, Region, Touch};
use crate::Case;

/// Odd and even, around the granules of shadow memory and tags, and around a page.
const SIZES: [usize; 8] = [1, 7, 13, 16, 33, 255, 4096, 4097];

/// A call that touches the first `length` elements of `OBJECT`, which starts as a string of
/// `length - 1` elements where that fits. `text` and `wide_text` are such strings too.
struct Call {
    function: &'static str,
    action: &'static str,
    statement: &'static str,
}

const fn call(function: &'static str, action: &'static str, statement: &'static str) -> Call {
    Call {
        function,
        action,
        statement,
    }
}

#[rustfmt::skip]
const CALLS: [Call; 18] = [
    call("memmove", "read", "published = memmove(buffer, OBJECT, length);"),
    call("memmove", "write", "memmove(OBJECT, text, length);"),
    call("strcpy", "read", "published = strcpy(buffer, OBJECT);"),
    call("strcpy", "write", "strcpy(OBJECT, text);"),
    call("strncpy", "read", "published = strncpy(buffer, OBJECT, length);"),
    call("strncpy", "write", "strncpy(OBJECT, text, length);"),
    call("strcat", "read", "published = strcat(buffer, OBJECT);"),
    call("strcat", "write", "strcat(OBJECT, text);"),
    call("strlen", "read", "value = strlen(OBJECT);"),
    call("snprintf", "read", "value = snprintf(buffer, sizeof buffer, \"<%s>\", OBJECT);"),
    call("snprintf", "write", "value = snprintf(OBJECT, length, \"%s\", text);"),
    call("read", "write", "value = read(ends[0], OBJECT, length);"),
    call("wcscpy", "read", "published = wcscpy(wide_buffer, OBJECT);"),
    call("wcscpy", "write", "wcscpy(OBJECT, wide_text);"),
    call("wcsncpy", "write", "wcsncpy(OBJECT, wide_text, length);"),
    call("wcscat", "write", "wcscat(OBJECT, wide_text);"),
    call("wcslen", "read", "value = wcslen(OBJECT);"),
    call("wmemset", "write", "wmemset(OBJECT, L'X', length);"),
];

/// The elements of the array that a call is given.
const CAPACITY: usize = 16;

pub(super) fn cases() -> Vec<Case> {
    let mut cases = bad_frees();
    for call in &CALLS {
        cases.extend(Region::ALL.map(|region| call.overflow(region)));
        cases.push(call.use_after_free());
    }
    for size in SIZES {
        for region in Region::ALL {
            cases.extend(
                Flow::with_touches().map(|(flow, touch)| off_by_one(size, region, flow, touch)),
            );
        }
    }
    cases
}

impl Call {
    fn element(&self) -> &'static str {
        if self.function.starts_with('w') {
            "wchar_t"
        } else {
            "char"
        }
    }

    /// Code that makes the origin and all else that a call over `length` elements needs.
    fn prepare(&self, region: Region, length: usize) -> Code {
        let mut code = Code::default();
        region.array(&mut code, self.element(), "origin", CAPACITY);
        code.main(format!("length = {length};"));
        let letters = "X".repeat(length - 1);
        if self.action == "read" {
            code.main("for (i = 0; i < length - 1; i++) origin[i] = 'X';");
        } else if self.function == "read" {
            code.main(format!("text = \"{letters}\";\nint ends[2];"))
                .give_up_if(
                    "pipe(ends) != 0 || write(ends[1], text, length) != length",
                    "there is nothing to read",
                );
        } else if self.statement.contains("wide_text") {
            code.main(format!("wide_text = L\"{letters}\";"));
        } else if self.statement.contains("text") {
            code.main(format!("text = \"{letters}\";"));
        }
        code
    }

    fn make<'a>(&self, code: &'a mut Code, object: &str) -> &'a mut Code {
        code.main(self.statement.replace("OBJECT", object));
        if self.function == "read" {
            code.give_up_if("value != length", "the kernel refused to write it all");
        }
        code
    }

    fn builder(&self, flaw: &str, victim: &str) -> CaseBuilder {
        let Self {
            function, action, ..
        } = self;
        CaseBuilder::new(
            format!("libc_function_{function}_{flaw}_{action}"),
            format!("{function} {action}s {victim}."),
        )
    }

    fn overflow(&self, region: Region) -> Case {
        let victim = format!("past the end of a {region} array");
        let mut case = self.builder(&format!("{region}_overflow"), &victim);
        case.variant(
            "one element too many is needed",
            self.make(self.prepare(region, CAPACITY + 1).main(THE_BUG), "origin"),
        );
        case.validation(self.make(&mut self.prepare(region, CAPACITY), "origin"));
        case.finish()
    }

    fn use_after_free(&self) -> Case {
        let mut case = self.builder("heap_use_after_free", "a freed heap array");
        let mut code = self.prepare(Region::Heap, CAPACITY);
        code.main(format!("{} *volatile alias = origin;", self.element()));
        case.variant(
            "the call follows the free at once",
            self.make(code.clone().main("free(origin);").main(THE_BUG), "alias"),
        );
        case.validation(self.make(&mut code, "alias").main("free(origin);"));
        case.finish()
    }
}

fn off_by_one(size: usize, region: Region, flow: Flow, touch: Touch) -> Case {
    let (side, outside, inside) = match flow {
        Flow::Overflow => ("after", size as i64, size as i64 - 1),
        Flow::Underflow => ("before", -1, 0),
    };
    let mut case = CaseBuilder::new(
        format!("object_size_{size:04}_{region}_{flow}_{touch}"),
        format!(
            "{} touches the byte {side} a {size}-byte {region} array.",
            touch.subject()
        ),
    );
    let program = |offset: i64, comment: &str| {
        let mut code = Code::default();
        region.array(&mut code, "char", "origin", size);
        code.main(format!("cursor = origin;\ndistance = {offset};"));
        if touch.stdlib {
            code.main("length = 1;")
                .main(comment)
                .main(touch.bytes("cursor + distance", "length"));
        } else {
            code.main(comment).main(touch.byte("cursor + distance"));
        }
        code
    };
    case.variant("that byte alone is touched", &program(outside, THE_BUG));
    case.validation(&program(inside, ""));
    case.finish()
}

/// The free is the whole bug here, so these cases hold for any allocator.
fn bad_frees() -> Vec<Case> {
    let refill = "published = malloc(64);\nfree(stale);\nfree(published);";
    // The name, what is freed, its region, what comes first, and the pointer.
    #[rustfmt::skip]
    let frees = [
        ("twice", "a heap block that is free already", Region::Heap, "free(stale);", "stale"),
        ("twice_apart", "a heap block that was freed before another", Region::Heap, refill, "stale"),
        ("after_realloc", "a heap block that realloc has moved", Region::Heap, "published = realloc(stale, 1 << 20);", "stale"),
        ("interior", "a pointer into the middle of a heap block", Region::Heap, "", "stale + 16"),
        ("stack", "a stack array", Region::Stack, "", "stale + 16"),
        ("global", "a global array", Region::Global, "", "stale + 16"),
    ];
    let build = |(name, what, region, first, pointer): (&str, &str, Region, &str, &str)| {
        let mut case =
            CaseBuilder::new(format!("bad_free_{name}"), format!("free is given {what}."));
        let mut code = Code::default();
        region.array(&mut code, "char", "origin", 64);
        code.main("stale = origin;\naddress = ADDRESS(origin);")
            .main(first);
        case.validation(code.clone().main("cursor = malloc(64);\nfree(cursor);"));
        if first.contains("realloc") {
            code.give_up_if("ADDRESS(published) == address", "the block did not move");
        }
        case.variant(
            "nothing follows the free",
            code.main(THE_BUG).main(format!("free({pointer});")),
        );
        case.finish()
    };
    frees.map(build).into()
}
