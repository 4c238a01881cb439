//! Lists of names, each written as one string with spaces in between.

pub(super) fn is_among(names: &str, symbol: &str) -> bool {
    names.split(' ').any(|name| name == symbol)
}

pub(super) fn starts_among(prefixes: &str, symbol: &str) -> bool {
    prefixes.split(' ').any(|prefix| symbol.starts_with(prefix))
}
