//! What a call to a library function does, by its name, unless the program has it in scope.
//!
//! A function with a model in C needs no line here: its model is found by name. Names are those
//! that [`ucsan_runtime::library_name`] gives.

use ucsan_runtime::abi::{Action, Primitive};

/// Those that have nothing to do in a run with one thread and no clock, and return zero.
const NOTHING: &str = "atexit at_quick_exit __cxa_atexit __cxa_thread_atexit \
    srand srandom srand48 sleep usleep nanosleep sched_yield pthread_mutex_init pthread_key_delete";
const NOTHING_PREFIXES: &str = "pthread_mutexattr_ pthread_condattr_ pthread_rwlock_ pthread_spin_ \
    pthread_cond_init pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast \
    _ZNSt8ios_base4Init _ZNSt3__18ios_base4Init _ZNSaIcEC _ZNSaIcED _ZNSaIwEC _ZNSaIwED \
    _ZNSt3__15mutex4lock _ZNSt3__15mutex6unlock _ZNSt3__15mutexD \
    _ZNSt3__114__shared_countD _ZNSt3__119__shared_weak_countD";
/// An exception whose constructor was out of scope has no message for these to free.
const EXCEPTIONS: &str = "exception runtime_error logic_error invalid_argument out_of_range length_error \
    domain_error range_error overflow_error underflow_error system_error bad_alloc";

/// Each also with `f` and `l` at its end.
const MATHEMATICS: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sincos exp exp2 exp10 \
    expm1 log log2 log10 log1p logb ilogb pow cbrt sqrt hypot erf erfc tgamma lgamma fmod remainder remquo fma fdim \
    fabs fmin fmax copysign floor ceil trunc round rint nearbyint lround llround lrint llrint frexp ldexp modf scalbn \
    nextafter nan cabs carg cexp csqrt __fpclassify __isnan __isinf __finite __signbit isnan isinf finite";
const PURE: &str = "__dynamic_cast __strtod_internal __strtof_internal __strtold_internal strfromd strfroml \
    __mulsc3 __muldc3 __mulxc3 __divsc3 __divdc3 __divxc3 strverscmp fnmatch inet_pton inet_ntop inet_aton inet_addr \
    iswalpha iswalnum iswdigit iswxdigit iswspace iswupper iswlower iswpunct iswprint iswcntrl towlower towupper \
    wcstol wcstoul wcstod wcsstr wcsspn wcscspn wcscasecmp btowc wctob timegm __xpg_strerror_r \
    localeconv nl_langinfo getpagesize sysconf malloc_usable_size";
/// These keep state of their own.
const IMPURE: &str = "strftime mktime ctime ctime_r asctime asctime_r strerror_r swprintf vswprintf \
    mbstowcs wcstombs mbtowc wctomb mbrtowc wcrtomb mblen regcomp regexec regfree regerror";
const CONTROL: &str =
    "setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk __once_proxy";

fn is_among(names: &str, symbol: &str) -> bool {
    names.split(' ').any(|name| name == symbol)
}

fn starts_among(prefixes: &str, symbol: &str) -> bool {
    prefixes.split(' ').any(|prefix| symbol.starts_with(prefix))
}

fn destroys_exception(symbol: &str) -> bool {
    let class = symbol
        .strip_prefix("_ZNSt")
        .and_then(|rest| rest.strip_suffix("D1Ev").or(rest.strip_suffix("D2Ev")));
    class.is_some_and(|class| {
        is_among(
            EXCEPTIONS,
            class.trim_start_matches(|c: char| c.is_ascii_digit()),
        )
    })
}

/// The functions that the runtime implements itself.
pub fn primitive(symbol: &str) -> Option<Primitive> {
    use Primitive::*;
    let symbol = ucsan_runtime::library_name(symbol);
    Some(match symbol {
        "malloc" | "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => Malloc,
        "calloc" => Calloc,
        "realloc" => Realloc,
        "aligned_alloc" => AlignedAlloc,
        _ if starts_among("_Znwm _Znam", symbol)
            && (symbol.len() == 5 || symbol[5..].starts_with("St11align")) =>
        {
            New
        }
        "free" => Free,
        _ if starts_among("_ZdlPv _ZdaPv", symbol) => Free,
        "memmove" => Memmove,
        "memset" => Memset,
        "memcmp" => Memcmp,
        "memchr" => Memchr,
        "strlen" => Strlen,
        "strnlen" => Strnlen,
        "strchr" => Strchr,
        "strcmp" => Strcmp,
        "strncmp" => Strncmp,
        "__ucsan_rust_exit" => Exit,
        "exit" | "_exit" | "_Exit" | "quick_exit" | "err" | "errx" | "verr" | "verrx" => Exit,
        "abort" | "__assert_fail" | "__assert_perror_fail" | "__assert" => Abort,
        "__stack_chk_fail" | "__chk_fail" | "_ZSt9terminatev" | "__cxa_pure_virtual" => Abort,
        "_ZSt21__glibcxx_assert_failPKciS0_S0_" | "_ZNSt3__122__libcpp_verbose_abortEPKcz" => Abort,
        "pthread_create" | "thrd_create" => StartThread,
        _ if symbol.starts_with("_ZNSt6thread15_M_start_thread") => StartThread,
        "_ZNSt3__15mutex8try_lockEv" => One,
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
        "__model_hold" => Hold,
        "__model_sample" => Sample,
        "__model_is_input" => IsInput,
        "__model_peek" => Peek,
        "__model_check" => Check,
        _ if is_among(NOTHING, symbol)
            || starts_among(NOTHING_PREFIXES, symbol)
            || destroys_exception(symbol) =>
        {
            Nothing
        }
        _ => return None,
    })
}

/// Whether a function that the program defines, out of scope, still means what the library's does.
pub(crate) fn is_always_modelled(symbol: &str) -> bool {
    starts_among("mem str _ assume_ assert_ exit abort", symbol)
        || symbol.contains("alloc")
        || symbol.contains("free")
}

/// How to call a function that is always the real one, if a library has it.
pub(crate) fn native(symbol: &str) -> Option<Action> {
    let stem = symbol.strip_suffix(['f', 'l']).unwrap_or(symbol);
    Some(match symbol {
        _ if is_among(CONTROL, symbol) || starts_among("__cxa_ _Unwind_ __gxx_", symbol) => {
            Action::Control
        }
        _ if is_among(PURE, symbol)
            || is_among(MATHEMATICS, symbol)
            || is_among(MATHEMATICS, stem) =>
        {
            Action::Pure
        }
        _ if is_among(IMPURE, symbol) => Action::Native,
        _ if !is_standard(symbol) => return None,
        _ if symbol.contains("__throw_") => Action::Control,
        _ => Action::Library,
    })
}

/// Whether a function only reads what its arguments point to, in order to write it out.
pub(crate) fn is_output(symbol: &str) -> bool {
    is_among(
        "syslog vsyslog __syslog_chk printk _printk warn warnx vwarn vwarnx wprintf fwprintf fputws writev sendto",
        symbol,
    )
}

/// Whether a function writes to the C++ stream that is its first argument, and returns that.
pub(crate) fn is_inserter(symbol: &str) -> bool {
    let method = ["_ZNSo", "_ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEE"]
        .iter()
        .find_map(|class| symbol.strip_prefix(class));
    let function = ["_ZSt", "_ZNSt3__1"]
        .iter()
        .find_map(|namespace| symbol.strip_prefix(namespace));
    method.is_some_and(|name| starts_among("ls 9_M_insert 3put 5write 5flush", name))
        || function.is_some_and(|name| {
            starts_among("ls 4endl 5flush 16__ostream_insert", name)
                && name.contains("13basic_ostream")
        })
}

/// Whether a function belongs to the C++ standard library.
fn is_standard(symbol: &str) -> bool {
    let name = symbol
        .strip_prefix("_ZZ")
        .or(symbol.strip_prefix("_Z"))
        .unwrap_or("");
    starts_among(
        "St Sa Ss Si So Sd 9__gnu_cxx 6__pstl",
        name.trim_start_matches(['Z', 'N', 'V', 'K', 'R', 'O']),
    )
}

/// Whether a function with a body runs even if the scope does not list it: the C++ standard
/// library's templates, and what the compiler adds.
pub(crate) fn is_always_in_scope(symbol: &str) -> bool {
    is_standard(symbol)
        || starts_among(
            "_ZTh _ZTv _ZTc _ZTW _ZTH _ZnwmPv _ZnamPv _ZdlPvS_ _ZdaPvS_ __clang_call_terminate",
            symbol,
        )
        || symbol.starts_with("_ZL") && symbol.contains("__gthread_")
        || is_among(
            "__bswap_16 __bswap_32 __bswap_64 __uint16_identity __uint32_identity __uint64_identity",
            symbol,
        )
}

/// Whether a writable global belongs to the language's own machinery, and so is never input.
pub(crate) fn is_machinery(symbol: &str) -> bool {
    symbol.starts_with("_ZGV")
        || symbol.starts_with("_ZT")
        || symbol == "__dso_handle"
        || symbol == "__tls_guard"
}

/// If a function reads from the C++ stream that is its first argument, the size of the number that
/// it stores, or 0 for anything else.
pub(crate) fn extracts(symbol: &str) -> Option<u32> {
    let method = ["_ZNSi", "_ZNSt3__113basic_istreamIcNS_11char_traitsIcEEE"]
        .iter()
        .find_map(|class| symbol.strip_prefix(class));
    let is_function = || starts_among("_ZStrs _ZSt7getline _ZSt17__istream_extract", symbol);
    Some(match method.or_else(|| is_function().then_some(""))? {
        "rsERs" | "rsERt" => 2,
        "rsERi" | "rsERj" | "rsERf" => 4,
        "rsERl" | "rsERm" | "rsERx" | "rsERy" | "rsERd" => 8,
        _ => 0,
    })
}
