//! The sanitizer configurations and linker scripts that `cargo mset` comes with.

macro_rules! embed {
    ($extension:literal: $($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../", $name, $extension)))),*]
    };
}

/// Each configuration's name and XML.
pub const CONFIGS: &[(&str, &str)] = embed![".xml":
    "baseline",
    "asan",
    "asan_gcc",
    "hwasan",
    "scudo",
    "electric_fence",
    "memcheck",
    "musl",
    "ucsan",
    "asan_minus_minus",
    "delta_pointers",
    "dr_memory",
    "effectivesan",
    "freeguard",
    "lowfat",
    "qasan",
    "redfat",
    "snmalloc",
    "softbound_cets",
    "softbound_cets_rev",
];

/// Each linker script's file name and text.
pub const LINKER_SCRIPTS: &[(&str, &str)] = embed!["": "after_text.ld", "before_bss.ld",];
