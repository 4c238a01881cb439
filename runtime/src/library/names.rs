//! The many names that libraries have for one function.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::lists::{after, is_among};

/// Each function, and the others that behave the same as far as a model can tell. An alias may take
/// more arguments.
const ALIASES: &[(&str, &str)] = &[
    ("memcmp", "bcmp __memcmpeq"),
    ("strchr", "index"),
    ("strrchr", "rindex"),
    ("strcmp", "strcoll"),
    ("strdup", "__strdup kstrdup"),
    ("strndup", "__strndup kstrndup"),
    ("getopt", "__posix_getopt"),
    ("at_quick_exit", "on_exit"),
    ("malloc", "vmalloc vmalloc_node vmalloc_32"),
    (
        "kmalloc",
        "__kmalloc kvmalloc kmalloc_node kvmalloc_node __kmalloc_node kmalloc_large __kmalloc_large \
         kmalloc_large_node __kmalloc_large_node __vmalloc vmalloc_huge",
    ),
    ("__kmalloc_cache", "kmalloc_trace"),
    ("__kmalloc_cache_node", "kmalloc_node_trace"),
    (
        "__kvmalloc_node",
        "__kmalloc_node_noprof __kmalloc_node_track_caller_noprof",
    ),
    (
        "kzalloc",
        "vzalloc vzalloc_node vmalloc_user vmalloc_32_user kvzalloc kzalloc_node",
    ),
    ("kmalloc_array", "kvmalloc_array __vmalloc_array"),
    ("calloc", "kcalloc kvcalloc vcalloc __vcalloc"),
    ("realloc", "krealloc"),
    ("free", "kfree kvfree vfree kfree_sensitive kfree_const"),
    (
        "strtol",
        "strtoll strtoq strtoimax strtol_l strtoll_l simple_strtol",
    ),
    (
        "strtoul",
        "strtoull strtouq strtoumax strtoul_l strtoull_l simple_strtoul simple_strtoull",
    ),
    ("atol", "atoll"),
    ("fgetc", "getc _IO_getc __uflow"),
    ("fputc", "putc _IO_putc"),
    ("getdelim", "__getdelim"),
    ("fseek", "fseeko"),
    ("ftell", "ftello"),
    ("open", "__open_2 __open64_2"),
    ("stat", "lstat"),
    ("write", "pwrite send"),
    ("getenv", "secure_getenv"),
    ("gmtime", "localtime"),
    ("gmtime_r", "localtime_r"),
    ("pthread_once", "call_once"),
    ("pthread_mutex_unlock", "pthread_mutex_destroy"),
    (
        "pthread_cond_init",
        "pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast",
    ),
    (
        "pthread_rwlock_init",
        "pthread_rwlock_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock",
    ),
    ("rint", "nearbyint"),
    ("rintf", "nearbyintf"),
    ("lround", "llround"),
    ("lrint", "llrint"),
    ("_ZSt11_Hash_bytesPKvmm", "_ZNSt3__113__hash_memoryEPKvm"),
    (
        "_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base",
        "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base",
    ),
    (
        "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base",
        "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base",
    ),
];

/// Those that have a `64` twin for large files.
const LARGE_FILES: &str = "open openat creat fopen freopen tmpfile fseeko ftello lseek pread pwrite stat lstat fstat readdir mmap";
/// Those that have an `_unlocked` twin.
const UNLOCKED: &str = "getc fgetc getchar fgets fread putc fputc putchar fputs fwrite fflush feof ferror clearerr fileno";
/// Those whose `__NAME_chk` twin only adds a last argument.
const CHECKED: &str = "memcpy memmove mempcpy memset explicit_bzero strcpy stpcpy strncpy stpncpy strcat strncat \
    strlcpy strlcat wmemcpy wmemmove wmemset wcscpy wcsncpy wcscat wcsncat read pread pread64 recv gets \
    getcwd readlink gethostname";

/// The name under which a library function is modelled, if it is: `sscanf` for `__isoc23_sscanf`.
pub fn library_name<'a>(symbol: &'a str) -> &'a str {
    let among = |names, name: Option<&'a str>| name.filter(|name| is_among(names, name));
    let mut name = without_standard(symbol);
    let checked = name
        .strip_suffix("_chk")
        .and_then(|name| name.strip_prefix("__"));
    name = among(CHECKED, checked).unwrap_or(name);
    name = among(LARGE_FILES, name.strip_suffix("64")).unwrap_or(name);
    name = among(UNLOCKED, name.strip_suffix("_unlocked")).unwrap_or(name);
    // Since Linux 6.10, each of the kernel's allocators is a macro for a twin with this ending.
    if !BY_ALIAS.contains_key(name) {
        name = name.strip_suffix("_noprof").unwrap_or(name);
    }
    match BY_ALIAS.get(name).copied().unwrap_or(name) {
        // These also read the prefix `0b`.
        "strtol" if symbol.starts_with("__isoc23_") => "__isoc23_strtol",
        "strtoul" if symbol.starts_with("__isoc23_") => "__isoc23_strtoul",
        name => name,
    }
}

/// glibc's headers rename the functions that a later C standard changed, as `wcstol` to `__isoc23_wcstol`.
pub(super) fn without_standard(symbol: &str) -> &str {
    after("__isoc99_ __isoc23_", symbol).unwrap_or(symbol)
}

static BY_ALIAS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let pairs = |&(name, aliases): &(&'static str, &'static str)| {
        aliases.split(' ').map(move |alias| (alias, name))
    };
    ALIASES.iter().flat_map(pairs).collect()
});

#[cfg(test)]
mod tests {
    use super::library_name;

    #[test]
    fn a_native_function_is_known_by_its_name_in_a_later_standard() {
        let native = crate::library::native;
        assert!(native("wcstol").is_some() && native("__isoc23_wcstol") == native("wcstol"));
    }

    #[test]
    fn twins_lead_to_one_name() {
        for (symbol, name) in [
            ("__isoc23_strtoll", "__isoc23_strtol"),
            ("__isoc23_sscanf", "sscanf"),
            ("__memcpy_chk", "memcpy"),
            ("__pread64_chk", "pread"),
            ("ftello64", "ftell"),
            ("getc_unlocked", "fgetc"),
            ("__sprintf_chk", "__sprintf_chk"),
            ("kmemdup_noprof", "kmemdup"),
            ("vcalloc_noprof", "calloc"),
            ("__kmalloc_node", "kmalloc"),
            ("__kmalloc_node_noprof", "__kvmalloc_node"),
            ("rand64", "rand64"),
        ] {
            assert_eq!(library_name(symbol), name);
        }
    }
}
