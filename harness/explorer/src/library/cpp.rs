//! The functions and globals of the C++ runtime and standard library, by their mangled names.

use ucsan_runtime::abi::{Action, Primitive};

use super::{is_among, starts_among};

/// Those that have nothing to do in a run with one thread.
const NOTHING_PREFIXES: &str = "_ZNSt8ios_base4Init _ZNSt3__18ios_base4Init _ZNSaIcEC _ZNSaIcED _ZNSaIwEC _ZNSaIwED \
    _ZNSt3__15mutex4lock _ZNSt3__15mutex6unlock _ZNSt3__15mutexD \
    _ZNSt3__114__shared_countD _ZNSt3__119__shared_weak_countD";
/// An exception whose constructor was out of scope has no message for these to free.
const EXCEPTIONS: &str = "exception runtime_error logic_error invalid_argument out_of_range length_error \
    domain_error range_error overflow_error underflow_error system_error bad_alloc";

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

pub(super) fn primitive(symbol: &str) -> Option<Primitive> {
    use Primitive::*;
    Some(match symbol {
        "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => Malloc,
        _ if starts_among("_Znwm _Znam", symbol)
            && (symbol.len() == 5 || symbol[5..].starts_with("St11align")) =>
        {
            New
        }
        _ if starts_among("_ZdlPv _ZdaPv", symbol) => Free,
        "_ZSt9terminatev" | "__cxa_pure_virtual" => Abort,
        "_ZSt21__glibcxx_assert_failPKciS0_S0_" | "_ZNSt3__122__libcpp_verbose_abortEPKcz" => Abort,
        _ if symbol.starts_with("_ZNSt6thread15_M_start_thread") => StartThread,
        "_ZNSt3__15mutex8try_lockEv" => One,
        _ if starts_among(NOTHING_PREFIXES, symbol) || destroys_exception(symbol) => Nothing,
        _ => return None,
    })
}

pub(super) fn native(symbol: &str) -> Option<Action> {
    is_standard(symbol).then(|| match symbol.contains("__throw_") {
        true => Action::Control,
        false => Action::Library,
    })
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
