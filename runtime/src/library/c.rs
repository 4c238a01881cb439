//! The functions of the C library, and those that models and harnesses call.
//!
//! # The models and their limits
//!
//! | Functions | Model | Limits |
//! |---|---|---|
//! | `mem*`, `str*`, `wmem*`, most `wcs*`, byte swaps, `ctype` | exact | input can lengthen a string to 2,048 bytes for `strstr`, `strspn` and their kin, and a wide one to 64. `wcsstr`, `wcsspn`, `wcstol` and their kin are native |
//! | `ato*`, `strto*`, `sscanf` | exact, with `errno` | `strtod` is native for an exponent, `inf`, `nan` or more than 15 digits |
//! | `sprintf`, `snprintf`, `asprintf` | exact; an overflow is solved for | floating-point digits are native. `%1$d`, and `%ls` beyond ASCII, end the run as `bounded` |
//! | `printf`, `puts`, `fwrite`, `write`, `writev`, `wprintf` | check what they would read, and that it is initialised | if `printf` has numbers or widths to print, its result is a guess |
//! | `fopen`, `open`, `stat` | a use after `fclose` is found | what was written is not read back |
//! | `fread`, `read`, `recv`, `recvfrom`, `getc`, `fgets`, `fgetws`, `getline`, `scanf` | give input, or the end of the file | 272 blocks or lines from one stream; 64 KiB in a file whose size is asked. A line from `getline` has up to 255 bytes of input, or else 70,000 letters. A part that is read again is new input. An inlined `feof_unlocked` sees no end of `stdin` |
//! | `mmap`, `munmap` | a region is an object, and that of a file holds input | 64 MiB. `MAP_FIXED`, unmapping a part and a region that is not writable give `bounded` |
//! | `fmemopen` | exact for reading | any other mode ends the run as `bounded` |
//! | `open_memstream`, `getaddrinfo` | the result is a heap block | the text is a guess, and the list has one address |
//! | `readlink`, `getcwd`, `gethostname`, `readdir` | give input | 16 entries in a folder |
//! | `basename`, `dirname`, `getopt`, `getopt_long` | exact | an option after an operand is not explored, which gives `bounded` |
//! | `qsort`, `bsearch`, `lfind`, `tsearch` | call your comparison | trees are not balanced, so `twalk` of a deep one gives `bounded` |
//! | `getenv`, `setenv`, `putenv` | a variable is unset or input | 512 bytes of input, or else 70,000 letters |
//! | `strerror`, `strsignal` | exact for a constant | input gives the longest text or a short one |
//! | `time`, `clock_gettime`, `gmtime`, `rand`, `getrandom` | input within range; clocks never go back | the date of a time that is input is a guess. The seed of `srand` is ignored |
//! | `swprintf`, `strftime`, `mbstowcs`, `inet_ntop`; `sendto`, `poll`, `pipe` and their kin | native; stubs | a size that exceeds the buffer is a finding, whatever is written. So is a freed pointer, for any library function |
//! | allocators, also the kernel's | exact | |
//! | pthread locks, `pthread_once`, keys, `__atomic_*` | one thread | starting a thread ends the run with 127 |
//! | `atexit` | the handlers run at `exit`, and after the entry | 32 of them. Those of `signal`, `at_quick_exit` and a fuzzing harness never run, which gives `bounded` |
//! | `fabs`, `sqrt`, `floor`, `ceil`, `round`, `trunc`, `rint`, `fmin`, `fmax` | exact for `float` and `double` | the rest of libm is native |
//!
//! A finding that needs a guess is graded low. A short read fills its whole buffer, except that the first
//! read of a stream may get one byte, or all but one, and leave the rest uninitialised. A short `read` or
//! `recv` is not the last, unless the program has asked for the file's size.
//!
//! # Failures and `errno`
//!
//! These can fail, with any `errno`: `open`, `fopen`, `opendir`, `stat`, `fstat`, `read`, `readv`,
//! `recvfrom`, `write`, `fwrite`, `mmap`, `readlink`, `getcwd` and `gethostname`. `ferror` can be true. The
//! other models of I/O always succeed, and only the first `write` of a run can be short.
//!
//! `errno` is input at the entry, and a stub can set it to anything but zero. A finding that needs either, or
//! a call that fails, is graded low. After three failures or 1,024 such calls in one run the rest succeed,
//! and the verdict is `bounded`.
//!
//! In annotated programs `errno` is no input, files open, reads and writes succeed, and the first 16 reads of
//! a stream are never short.

use super::cpp;
use super::lists::{is_among, starts_among};
use super::names::{library_name, without_standard};
use crate::abi::{Action, Buffer, Primitive};

/// Those that have nothing to do in a run with one thread and no clock, and return zero.
const NOTHING: &str = "srand srandom srand48 sleep usleep sched_yield pthread_key_delete";
const NOTHING_PREFIXES: &str = "pthread_mutexattr_init pthread_mutexattr_setp pthread_mutexattr_setrobust pthread_mutexattr_destroy \
    pthread_condattr_init pthread_condattr_set pthread_condattr_destroy pthread_rwlock_t pthread_rwlock_clock pthread_spin_ \
    __kmpc_global_thread_num __kmpc_for_static_fini __kmpc_dispatch_fini __kmpc_dispatch_deinit __kmpc_barrier \
    __kmpc_critical __kmpc_end_ __kmpc_push_ __kmpc_flush __kmpc_ordered __kmpc_serialized_parallel omp_get_thread_num";

/// Each also with `f` and `l` at its end.
const MATHEMATICS: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sincos exp exp2 exp10 \
    expm1 log log2 log10 log1p logb ilogb pow cbrt sqrt hypot erf erfc tgamma lgamma fmod remainder remquo fma fdim \
    fabs fmin fmax copysign floor ceil trunc round rint nearbyint lround llround lrint llrint frexp ldexp modf scalbn \
    nextafter nan cabs carg cexp csqrt __fpclassify __isnan __isinf __finite __signbit isnan isinf finite";
const PURE: &str = "__dynamic_cast __strtod_internal __strtof_internal __strtold_internal strfromd strfroml \
    __mulsc3 __muldc3 __mulxc3 __divsc3 __divdc3 __divxc3 strverscmp fnmatch inet_pton inet_ntop inet_aton inet_addr \
    iswalpha iswalnum iswdigit iswxdigit iswspace iswupper iswlower iswpunct iswprint iswcntrl towlower towupper \
    wcstol wcstoul wcstod wcsstr wcsspn wcscspn wcscasecmp btowc wctob timegm __xpg_strerror_r \
    sigdescr_np localeconv nl_langinfo getpagesize sysconf malloc_usable_size";
/// These keep state of their own.
const IMPURE: &str = "strftime mktime ctime asctime strerror_r swprintf vswprintf \
    mbstowcs wcstombs mbtowc wctomb mbrtowc wcrtomb mblen regcomp regexec regfree regerror";

/// The functions that the runtime implements itself.
pub fn primitive(symbol: &str) -> Option<Primitive> {
    use Primitive::*;
    let symbol = library_name(symbol);
    Some(match symbol {
        "malloc" => Malloc,
        "calloc" => Calloc,
        "realloc" => Realloc,
        "aligned_alloc" => AlignedAlloc,
        "free" => Free,
        "memmove" => Memmove,
        "memcpy" => Memcpy,
        "memset" => Memset,
        "memcmp" => Memcmp,
        "memchr" => Memchr,
        "strlen" => Strlen,
        "strnlen" => Strnlen,
        "strchr" => Strchr,
        "strcmp" => Strcmp,
        "strncmp" => Strncmp,
        "__ucsan_rust_exit" => Exit,
        "exit" | "err" | "errx" | "verr" | "verrx" => Exit,
        "_exit" | "_Exit" | "quick_exit" => ExitAtOnce,
        "atexit" => AtExit,
        "__cxa_atexit" | "__cxa_thread_atexit" => DestroyAtExit,
        "abort" | "__assert_fail" | "__assert_perror_fail" | "__assert" => Abort,
        "__stack_chk_fail" | "__chk_fail" => Abort,
        "pthread_create" | "thrd_create" => StartThread,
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
        // Rust drivers keep the second name, because a seed records a hash of their code.
        "__model_concretise" | "__model_pin" => Concretise,
        "__model_imprecise" => Imprecise,
        "__model_concretise_once" => ConcretiseOnce,
        "__model_sample" => Sample,
        "__model_is_input" => IsInput,
        "__model_is_member" => IsMember,
        "__model_is_number" => IsNumber,
        "__model_apart" => Apart,
        "__model_status" => Status,
        "__model_relation" => Relation,
        "__model_peek" => Peek,
        "__model_check" => Check,
        "__model_map" => Map,
        "__model_unmap" => Unmap,
        "__model_use" => Use,
        "__model_output" => Output,
        "__model_is_unwritten" => IsUnwritten,
        "__model_fails" => Fails,
        "__model_guess" => Guess,
        "__model_give_up" => GiveUp,
        "__errno_location" => Errno,
        _ if is_among(NOTHING, symbol) || starts_among(NOTHING_PREFIXES, symbol) => Nothing,
        _ => return cpp::primitive(symbol),
    })
}

/// Whether a function that the program defines, out of scope, still means what the library's does.
pub fn is_always_modelled(symbol: &str) -> bool {
    starts_among("mem str _ assume_ assert_ exit abort", symbol)
        || symbol.contains("alloc")
        || symbol.contains("free")
}

/// How to call a function that is always the real one, if a library has it.
pub fn native(symbol: &str) -> Option<Action> {
    let symbol = without_standard(symbol);
    let stem = symbol.strip_suffix(['f', 'l']).unwrap_or(symbol);
    Some(match symbol {
        "setjmp" | "_setjmp" | "__sigsetjmp" => Action::SetJump,
        "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => Action::LongJump,
        _ if starts_among("__cxa_ _Unwind_ __gxx_ __once_proxy", symbol) => Action::Control,
        _ if is_among(PURE, symbol)
            || is_among(MATHEMATICS, symbol)
            || is_among(MATHEMATICS, stem) =>
        {
            Action::Pure
        }
        _ if is_among(IMPURE, symbol) => Action::Native,
        _ => return cpp::native(symbol),
    })
}

/// Whether a function that runs natively touches no memory but its [`buffer`].
pub fn takes_no_buffer(symbol: &str) -> bool {
    let stem = symbol.strip_suffix(['f', 'l']).unwrap_or(symbol);
    let is_mathematics = is_among(MATHEMATICS, symbol) || is_among(MATHEMATICS, stem);
    symbol == "__dynamic_cast" || (is_mathematics && stem != "sincos")
}

/// The buffer whose size a call of a function with no model states or implies.
pub fn buffer(symbol: &str) -> Buffer {
    let (pointer, count, element) = match symbol {
        "strftime" => (0, 1, 1),
        "swprintf" | "vswprintf" => (0, 1, 4),
        "wcstombs" => (0, 2, 1),
        "mbstowcs" => (0, 2, 4),
        "strerror_r" | "__xpg_strerror_r" => (1, 2, 1),
        "inet_ntop" | "regerror" => (2, 3, 1),
        "inet_aton" | "frexp" | "frexpf" | "frexpl" | "modff" => (1, Buffer::ONE, 4),
        "modf" => (1, Buffer::ONE, 8),
        "modfl" => (1, Buffer::ONE, 16),
        "remquo" | "remquof" | "remquol" => (2, Buffer::ONE, 4),
        "inet_pton" => (2, Buffer::ADDRESS, 1),
        "getlogin_r" => (0, 1, 1),
        "sendto" | "bind" | "connect" | "ttyname_r" | "confstr" => (1, 2, 1),
        "getnameinfo" => (2, 3, 1),
        "setsockopt" => (3, 4, 1),
        "poll" | "ppoll" => (0, 1, 8),
        "epoll_wait" => (1, 2, 12),
        "getgroups" => (1, 0, 4),
        "pipe" | "pipe2" => (0, Buffer::ONE, 8),
        "socketpair" => (3, Buffer::ONE, 8),
        _ => return cpp::buffer(symbol),
    };
    let is_read = is_among("sendto bind connect setsockopt", symbol).into();
    Buffer {
        pointer,
        count,
        element,
        is_read,
    }
}

/// Whether a function only reads what its arguments point to, in order to write it out.
pub fn is_output(symbol: &str) -> bool {
    is_among(
        "syslog vsyslog __syslog_chk printk _printk warn warnx vwarn vwarnx sendto",
        symbol,
    )
}
