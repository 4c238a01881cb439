//! Lists of names, each written as one string with spaces in between.

pub(super) fn is_among(names: &str, symbol: &str) -> bool {
    names.split(' ').any(|name| name == symbol)
}

pub(super) fn starts_among(prefixes: &str, symbol: &str) -> bool {
    after(prefixes, symbol).is_some()
}

/// What follows the first of these prefixes that a symbol has.
pub(super) fn after<'a>(prefixes: &str, symbol: &'a str) -> Option<&'a str> {
    prefixes
        .split(' ')
        .find_map(|prefix| symbol.strip_prefix(prefix))
}
