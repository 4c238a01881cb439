//! The driver: a thunk for each function, which `runtime/models/program.c` calls as a program says.

use std::fmt::Write;
use std::path::PathBuf;

use ucsan_model::PROGRAM_ENTRY;

use super::callback::{self, Conduct, Helpers};
use super::{expression, includes};
use crate::c::api::{Api, Function, Parameter, Passing, Shape};

const DECLARATIONS: &str = "\
#ifdef __cplusplus
#include <new>
extern \"C\" {
#endif
union ucsan_slot { long long number; double real; void *pointer; };
typedef void ucsan_thunk(union ucsan_slot *, union ucsan_slot *);
typedef void ucsan_callback(void);
void __ucsan_model_run_program(const uint8_t *, size_t, ucsan_thunk *const *, unsigned, ucsan_callback *const *, unsigned);
void __ucsan_model_read_lent(const volatile char *, size_t);
size_t __ucsan_model_feed(void *, size_t, const void **);
#ifdef __cplusplus
}
#endif
";

/// An exception ends the program, as it would end a caller's work.
const RUN: &str = "\
(const uint8_t *data, size_t size) {
#ifdef __cpp_exceptions
    try {
#endif
    __ucsan_model_run_program(data, size, ucsan_thunks, sizeof ucsan_thunks / sizeof *ucsan_thunks - 1,
                              ucsan_callbacks, sizeof ucsan_callbacks / sizeof *ucsan_callbacks - 1);
#ifdef __cpp_exceptions
    } catch (...) {}
#endif
    return 0;
}
";

const HELPERS: Helpers = Helpers {
    reader: "__ucsan_model_read_lent",
    feeder: "__ucsan_model_feed",
};

/// How the name of each thunk starts. The index of its function follows.
pub const THUNK: &str = "ucsan_call_";

pub fn text(api: &Api) -> String {
    with_first_line(api).0
}

/// Also gives the number of the first thunk's line. Each takes one.
pub(in crate::c) fn with_first_line(api: &Api) -> (String, usize) {
    let mut text = includes(api, api.headers.iter().map(PathBuf::as_path)) + DECLARATIONS;
    let mut callbacks = String::new();
    for (index, own) in api.callbacks.iter().enumerate() {
        for conduct in Conduct::ALL {
            let name = format!("ucsan_callback_{}", conduct.index(index));
            text += &callback::define(own, &name, conduct, &HELPERS);
            _ = write!(callbacks, "(ucsan_callback *){name}, ");
        }
    }
    let first_line = text.lines().count() + 1;
    let mut thunks = String::new();
    for (index, function) in api.functions.iter().enumerate() {
        let body = thunk(api, function);
        _ = writeln!(
            text,
            "static void {THUNK}{index}(union ucsan_slot *ucsan_a, union ucsan_slot *ucsan_r) {{ {body}; }}"
        );
        _ = write!(thunks, "{THUNK}{index}, ");
    }
    _ = writeln!(
        text,
        "static ucsan_thunk *const ucsan_thunks[] = {{{thunks}0}};"
    );
    _ = writeln!(
        text,
        "static ucsan_callback *const ucsan_callbacks[] = {{{callbacks}0}};"
    );
    let linkage = if api.cpp { "extern \"C\" " } else { "" };
    _ = write!(text, "{linkage}int {PROGRAM_ENTRY}{RUN}");
    (text, first_line)
}

/// Each has the exact type of its parameter, which chooses among overloads.
fn argument(index: usize, parameter: &Parameter) -> String {
    let (slot, spelling) = (format!("ucsan_a[{index}]"), &parameter.ty.spelling);
    let referred = |qualifier: bool| {
        let qualifier = if qualifier { "const " } else { "" };
        format!("(*({qualifier}{spelling} *){slot}.pointer)")
    };
    match &parameter.ty.shape {
        Shape::Integer(_) | Shape::Choice(_) => format!("({spelling}){slot}.number"),
        Shape::Float => format!("({spelling}){slot}.real"),
        Shape::Data(data) if data.is_reference => referred(false),
        Shape::Object {
            passing: Passing::Reference | Passing::Value,
            is_const,
            ..
        } => referred(*is_const),
        Shape::Text => {
            let end = |at: usize| format!("((char **){slot}.pointer)[{at}]");
            // It is never freed, since the callee may keep a reference.
            format!("(*new {spelling}({}, {} - {}))", end(0), end(1), end(0))
        }
        _ => format!("(({spelling}){slot}.pointer)"),
    }
}

fn thunk(api: &Api, function: &Function) -> String {
    let parameters = function.parameters.iter().enumerate();
    let arguments: Vec<_> = parameters
        .map(|(index, own)| argument(index, own))
        .collect();
    let call = expression(api, function, &arguments, "->");
    let spelling = &function.result.spelling;
    match function.result.shape {
        Shape::Object {
            passing: Passing::Value,
            ..
        } if api.cpp => {
            format!("::new (ucsan_r->pointer) {spelling}({call})")
        }
        Shape::Object {
            passing: Passing::Value,
            ..
        } => format!("*({spelling} *)ucsan_r->pointer = {call}"),
        Shape::Object {
            passing: Passing::Reference,
            ..
        } => {
            format!("ucsan_r->pointer = (void *)__builtin_addressof({call})")
        }
        Shape::Object { .. } => format!("ucsan_r->pointer = (void *)({call})"),
        Shape::Data(_) if function.lends_text() => format!("ucsan_r->pointer = (void *)({call})"),
        Shape::Integer(_) | Shape::Choice(_) => format!("ucsan_r->number = (long long)({call})"),
        _ => call,
    }
}
