//! The functions and globals of the C++ runtime and standard library, by their mangled names.
//!
//! The standard library's templates are always in scope. Headers in `runtime/overlay` have `std::string`
//! instantiated in the user's code too, which works for sources but not for bitcode that was built elsewhere.
//!
//! | Part | Model |
//! |---|---|
//! | strings, containers, algorithms, smart pointers | instrumented. With libstdc++, an index past `size()` is out of bounds, also in `&v[0]`, and so is a vector's spare capacity through an iterator or pointer. The value of an empty `optional`, or the end of a `map` or of a `list` that is not on the heap, is a failed assertion |
//! | `std::hash` of a string | all strings hash alike, so look-ups are solved for. If your own code takes such a hash, all are native |
//! | `std::cout`, `std::cerr`, and a stream that is input | writing does nothing |
//! | `std::cin` | `>>` gives input for numbers; anything else meets the end of the file |
//! | reading a stream that is input | numbers, characters, and the buffers of `read`, `get` and `getline` are input; a `std::string` is left as it was |
//! | `std::chrono` clocks, `std::random_device` | input; clocks never go back |
//! | string and file streams, `std::filesystem`, locales, the library's exceptions | native |
//!
//! The verdict is `bounded` after any read of `std::cin`, a read of text from a stream that is input, opening
//! a file stream, or a question to the file system. Virtual calls on the buffer of `std::cin`, which an
//! inlined `istreambuf_iterator` makes, meet the end of the file and are not reported.

use super::lists::{after, is_among, starts_among};
use crate::abi::{Action, Buffer, Primitive, StreamUse};

/// Those that have nothing to do in a run with one thread.
const NOTHING_PREFIXES: &str = "_ZNSt8ios_base4Init _ZNSt3__18ios_base4Init _ZNSaIcEC _ZNSaIcED _ZNSaIwEC _ZNSaIwED \
    _ZNSt3__15mutex4lock _ZNSt3__15mutex6unlock _ZNSt3__15mutexD \
    _ZNSt3__114__shared_countD _ZNSt3__119__shared_weak_countD";
/// An exception whose constructor was out of scope has no message for these to free.
const EXCEPTIONS: &str = "exception runtime_error logic_error invalid_argument out_of_range length_error \
    domain_error range_error overflow_error underflow_error system_error bad_alloc";

/// How the methods of `std::ostream` and `std::istream` begin, in libstdc++ and in libc++.
const OSTREAM: &str = "_ZNSo _ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEE";
const ISTREAM: &str = "_ZNSi _ZNSt3__113basic_istreamIcNS_11char_traitsIcEEE";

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
        _ if starts_among("_ZdlPv _ZdaPv", symbol) => Delete,
        "__library_assertion" => LibraryAssertion,
        "__sanitizer_annotate_contiguous_container" => VectorSize,
        "_ZSt9terminatev" | "__cxa_pure_virtual" => Abort,
        "_ZSt21__glibcxx_assert_failPKciS0_S0_" | "_ZNSt3__122__libcpp_verbose_abortEPKcz" => Abort,
        _ if symbol.starts_with("_ZNSt6thread15_M_start_thread") => StartThread,
        "_ZNSt3__15mutex8try_lockEv" => One,
        _ if starts_among(NOTHING_PREFIXES, symbol) || destroys_exception(symbol) => Nothing,
        _ => return None,
    })
}

pub(super) fn native(symbol: &str) -> Option<Action> {
    if !is_standard(symbol) {
        None
    } else if symbol.contains("__throw_") {
        Some(Action::Control)
    } else {
        Some(Action::Library)
    }
}

/// Whether a function writes to the C++ stream that is its first argument, and returns that.
pub fn is_inserter(symbol: &str) -> bool {
    let function = after("_ZSt _ZNSt3__1", symbol);
    after(OSTREAM, symbol)
        .is_some_and(|name| starts_among("ls 9_M_insert 3put 5write 5flush", name))
        || function.is_some_and(|name| {
            starts_among("ls 4endl 5flush 16__ostream_insert", name)
                && name.contains("13basic_ostream")
        })
}

/// The characters that a function of a stream or an exception takes, after its object.
pub(super) fn buffer(symbol: &str) -> Buffer {
    let ends = |endings: &str| endings.split(' ').any(|ending| symbol.ends_with(ending));
    let (count, is_read) = if !is_standard(symbol) {
        return Buffer::default();
    } else if ends("5writeEPKcl sputnEPKcl") || symbol.starts_with("_ZSt16__ostream_insertIc") {
        (2, true)
    } else if ends(
        "4readEPcl 8readsomeEPcl sgetnEPcl 7getlineEPcl 7getlineEPclc 3getEPcl 3getEPclc",
    ) {
        (2, false)
    } else if ends("C1EPKc C2EPKc") || is_inserter(symbol) && ends("_PKc") {
        (Buffer::STRING, true)
    } else {
        return Buffer::default();
    };
    Buffer {
        pointer: 1,
        count,
        element: 1,
        is_read: is_read.into(),
    }
}

/// Whether a function's parameters may include a pointer to characters, narrow or wide. Of all that
/// the library is given, only these have a size that their type does not tell.
pub fn takes_characters(symbol: &str) -> bool {
    let pointers = ["Pc", "PKc", "Pw", "PKw", "Ph", "PKh"];
    pointers.iter().any(|pointer| symbol.contains(pointer))
}

/// Whether a function belongs to the C++ standard library.
fn is_standard(symbol: &str) -> bool {
    let name = after("_ZZ _Z", symbol).unwrap_or("");
    let name = name.trim_start_matches(['Z', 'N', 'V', 'K', 'R', 'O']);
    starts_among("St Sa Ss Si So Sd 9__gnu_cxx 6__pstl", name)
}

/// Whether a function with a body runs even if the scope does not list it: the C++ standard
/// library's templates, and what the compiler adds.
pub fn is_always_in_scope(symbol: &str) -> bool {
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
pub fn is_machinery(symbol: &str) -> bool {
    starts_among("_ZGV _ZT", symbol) || is_among("__dso_handle __tls_guard", symbol)
}

/// What a native function does with a stream, if that is more than [`Action::Library`] knows.
pub fn stream_use(symbol: &str, shows_output: bool) -> Option<StreamUse> {
    use StreamUse::*;
    if let Some(method) = after(OSTREAM, symbol) {
        if shows_output {
            return None;
        }
        return match method.strip_prefix("6sentry")? {
            name if name.starts_with('C') => Some(OutputSentry),
            name => name.starts_with('D').then_some(OutputEnd),
        };
    }
    if let Some(method) = after(ISTREAM, symbol) {
        return Some(match method {
            "rsERs" | "rsERt" => Number16,
            "rsERi" | "rsERj" | "rsERf" => Number32,
            "rsERl" | "rsERm" | "rsERx" | "rsERy" | "rsERd" => Number64,
            _ if method.starts_with("6sentryC") => InputSentry,
            _ if starts_among("4readEPcl 8readsomeEPcl", method) => Block,
            _ if starts_among("7getlineEPcl 3getEPcl", method) => Text,
            _ if starts_among("3getEv 4peekEv 5tellg 5seekg 6ignore", method) => Ask,
            _ => match after("10_M_extractI", method).and_then(|rest| rest.get(..1)) {
                Some("t") => Number16,
                Some("j" | "f") => Number32,
                Some("l" | "m" | "x" | "y" | "d") => Number64,
                _ => Read,
            },
        });
    }
    let name = after("_ZNKSt3__1 _ZNSt3__1 _ZNKSt _ZNSt _ZSt", symbol)?;
    let of_files = after("10filesystem7__cxx11 10filesystem 4__fs10filesystem", name);
    let has = |parts: &str| parts.split(' ').any(|part| name.contains(part));
    Some(match name {
        _ if starts_among("rs 7getline 17__istream_extract 13basic_istreamIw", name) => Read,
        _ if name.starts_with("15basic_streambuf") && has("5sget 6sbumpc 6snextc 8in_avail") => {
            Read
        }
        _ if starts_among("14basic_ifstream 13basic_fstream 13basic_filebuf", name) => {
            has("4open EC1E EC2E").then_some(File)?
        }
        _ if of_files.is_some_and(|inner| !inner.starts_with("4path")) => File,
        _ if starts_among("6locale 9use_facet 9has_facet", name) => Locale,
        _ => return None,
    })
}

/// Whether a function is the one by which a library hashes bytes.
pub fn hashes_bytes(symbol: &str) -> bool {
    is_among(
        "_ZSt11_Hash_bytesPKvmm _ZNSt3__113__hash_memoryEPKvm",
        symbol,
    )
}

/// Whether a function may return what [`hashes_bytes`] gave. Integers and pointers hash to themselves.
pub fn returns_hash(symbol: &str) -> bool {
    let key = after("_ZNKSt4hashI _ZNKSt3__14hashI", symbol);
    hashes_bytes(symbol)
        || starts_among(
            "_ZNSt10_Hash_impl _ZNKSt15__str_hash_base _ZNKSt3__113__string_hash",
            symbol,
        )
        || key.is_some_and(|key| !key.starts_with(|c| "Pabchijlmstxy".contains(c)))
}
