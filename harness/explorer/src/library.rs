//! What a call to a library function does, by its name, unless the program has it in scope.
//!
//! A function with a model in C needs no line here: its model is found by name.

use ucsan_runtime::abi::{Action, Primitive};

/// The functions that the runtime implements itself.
pub fn primitive(symbol: &str) -> Option<Primitive> {
    use Primitive::*;
    Some(match symbol {
        "malloc" | "valloc" | "kmalloc" | "__kmalloc" | "vmalloc" => Malloc,
        "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => Malloc,
        "calloc" | "kcalloc" => Calloc,
        "realloc" | "krealloc" => Realloc,
        "aligned_alloc" | "memalign" => AlignedAlloc,
        "_Znwm" | "_Znam" | "_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t" => New,
        "free" | "kfree" | "vfree" | "kvfree" => Free,
        _ if symbol.starts_with("_ZdlPv") || symbol.starts_with("_ZdaPv") => Free,
        "memcpy" | "memmove" | "__memcpy_chk" | "__memmove_chk" => Memmove,
        "memset" | "__memset_chk" => Memset,
        "memcmp" | "bcmp" => Memcmp,
        "memchr" => Memchr,
        "strlen" => Strlen,
        "strnlen" => Strnlen,
        "strchr" | "index" => Strchr,
        "strcmp" | "strcoll" => Strcmp,
        "strncmp" => Strncmp,
        "exit" | "_exit" | "_Exit" | "quick_exit" => Exit,
        "abort" | "__assert_fail" | "__assert_perror_fail" | "__assert" | "__stack_chk_fail" => {
            Abort
        }
        "_ZSt9terminatev" | "__cxa_pure_virtual" => Abort,
        "pthread_create" | "thrd_create" => StartThread,
        "atexit" | "__cxa_atexit" | "__cxa_thread_atexit" => Nothing,
        "_ZNSt8ios_base4InitC1Ev" | "_ZNSt8ios_base4InitD1Ev" => Nothing,
        "__ucsan_symbolize_input" => SymbolizeInput,
        "assume_cond" => AssumeCond,
        "assert_cond" => AssertCond,
        "assume_allocated" => AssumeAllocated,
        "assume_init" => AssumeInit,
        "assume_freed" => AssumeFreed,
        "assert_allocated" => AssertAllocated,
        "assert_init" => AssertInit,
        "assert_freed" => AssertFreed,
        "__model_fill_input" => FillInput,
        "__model_fresh_input" => FreshInput,
        "__model_select" => Select,
        "__model_pin" => Pin,
        "__model_imprecise" => Imprecise,
        _ => return None,
    })
}

/// How to call a function that is always the real one, if a library has it.
pub(crate) fn native(symbol: &str) -> Option<Action> {
    Some(match symbol {
        "setjmp" | "_setjmp" | "__sigsetjmp" | "longjmp" | "_longjmp" | "siglongjmp"
        | "__longjmp_chk" => Action::Control,
        "__errno_location" | "__dynamic_cast" => Action::Pure,
        _ if ["__cxa_", "_Unwind_", "__gxx_"]
            .iter()
            .any(|prefix| symbol.starts_with(prefix)) =>
        {
            Action::Control
        }
        _ => return None,
    })
}

/// Whether a function only reads what its arguments point to, in order to write it out.
pub(crate) fn is_output(symbol: &str) -> bool {
    matches!(
        symbol,
        "printf"
            | "fprintf"
            | "dprintf"
            | "vprintf"
            | "vfprintf"
            | "puts"
            | "fputs"
            | "fwrite"
            | "write"
            | "perror"
            | "syslog"
            | "printk"
    )
}

/// Whether a function with a body runs even if the scope does not list it: the C++ standard
/// library's templates, and what the compiler adds.
pub(crate) fn is_always_in_scope(symbol: &str) -> bool {
    let name = symbol
        .strip_prefix("_ZZ")
        .or(symbol.strip_prefix("_Z"))
        .unwrap_or("");
    let name = name.trim_start_matches(['N', 'K', 'R', 'O']);
    [
        "St",
        "Sa",
        "Ss",
        "9__gnu_cxx",
        "Th",
        "Tv",
        "TW",
        "nwmPv",
        "dlPvS_",
    ]
    .iter()
    .any(|prefix| name.starts_with(prefix))
        || symbol == "__clang_call_terminate"
}

/// Whether a writable global belongs to the language's own machinery, and so is never input.
pub(crate) fn is_machinery(symbol: &str) -> bool {
    symbol.starts_with("_ZGV") || symbol.starts_with("_ZT") || symbol == "__dso_handle"
}
