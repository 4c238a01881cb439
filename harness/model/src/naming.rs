//! What C programmers mean by the names of pointers and lengths.

/// The lower-case words of a name in any of the usual spellings.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_uppercase() && !previous.is_uppercase() {
            spaced.push('_');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split('_').filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

/// What an integer's name says that it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Measure {
    /// Of anything at all: `n`, `count`.
    Number,
    Length,
    Capacity,
}

const MEASURES: &[(&str, Measure)] = &[
    ("capacity", Measure::Capacity),
    ("allocated", Measure::Capacity),
    ("alloc", Measure::Capacity),
    ("cap", Measure::Capacity),
    ("max", Measure::Capacity),
    ("length", Measure::Length),
    ("len", Measure::Length),
    ("size", Measure::Length),
    ("siz", Measure::Length),
    ("sz", Measure::Length),
    ("nbytes", Measure::Length),
    ("nbyte", Measure::Length),
    ("bytes", Measure::Length),
    ("byte", Measure::Length),
    ("avail", Measure::Length),
    ("nmemb", Measure::Length),
    ("nelem", Measure::Length),
    ("cb", Measure::Length),
    ("count", Measure::Number),
    ("cnt", Measure::Number),
    ("num", Measure::Number),
    ("nr", Measure::Number),
    ("n", Measure::Number),
];

/// The words of a pointer's name that do not say what it points to.
const FILLERS: &[&str] = &[
    "p", "z", "a", "pp", "az", "ap", "ptr", "next", "buf", "buffer", "data",
];

/// What a name measures, which may be nothing in particular, and how.
pub fn measure(name: &str) -> Option<(String, Measure)> {
    let mut subject = String::new();
    let mut found = None;
    for word in words(name) {
        // Of letters that are run together, only a longer ending is evidence: `buflen`, but not `token`.
        let ending = MEASURES.iter().find(|(ending, _)| {
            word == *ending
                || (["len", "size", "length", "sz", "count"].contains(ending)
                    && word.ends_with(ending))
        });
        match ending {
            Some((ending, measure)) => {
                found = found.max(Some(*measure));
                subject += word.strip_suffix(ending).unwrap_or_default();
            }
            None => subject += &word,
        }
    }
    Some((subject, found?))
}

/// Whether a name is a number of things with no word for the measure, as in `nitems` or `nObjects`.
pub fn is_count(name: &str) -> bool {
    let whole = words(name).concat();
    whole.len() > 3 && whole.starts_with('n') && whole.ends_with('s')
}

/// Whether `length` is named after `pointer`, as in `delta_len`, `nName` for `zName`, `dlen` for
/// `data`, or `avail_in` for `next_in`.
pub fn measures(length: &str, pointer: &str) -> Option<Measure> {
    let parts = words(pointer);
    let whole = parts.concat();
    if words(length).concat().strip_prefix('n') == Some(&whole) && whole.len() > 1 {
        return Some(Measure::Length);
    }
    let (subject, measure) = measure(length).filter(|(subject, _)| !subject.is_empty())?;
    let is_telling = |word: &&String| !FILLERS.contains(&word.as_str());
    let stem: String = parts.iter().filter(is_telling).cloned().collect();
    let last = parts.last()?;
    let singular = whole.strip_suffix('s') == Some(&subject);
    (subject == whole
        || subject == stem
        || singular
        || (parts.len() == 2 && parts[0].len() <= 2 && subject == *last))
        .then_some(measure.max(Measure::Length))
}

/// Whether the subject of a length is short for a pointer's name.
pub fn abbreviates(subject: &str, pointer: &str) -> bool {
    let pointer = words(pointer).concat();
    pointer.starts_with(subject)
        || subject.starts_with(&pointer)
        || ["buf", "buffer", "data", "in", "input"].contains(&subject)
}

/// Whether a length is that of the input and the pointer is to the output.
pub fn is_other_way(subject: &str, pointer: &str) -> bool {
    let pointer = words(pointer).concat();
    let is_output = |start: &&str| pointer.starts_with(start);
    ["in", "input", "src", "source"].contains(&subject)
        && ["dst", "dest", "out"].iter().any(is_output)
}

/// Whether a pointer's name speaks of many things.
pub fn is_array(name: &str) -> bool {
    const ARRAYS: &[&str] = &[
        "a", "v", "arr", "array", "buf", "buffer", "data", "vec", "vector", "table", "tab", "src",
        "dst", "dest", "input", "base", "argv", "ptr",
    ];
    const SINGULARS: &[&str] = &["ss", "us", "pos", "res", "ts", "fs"];
    let word = words(name).pop().unwrap_or_default();
    let is_singular = SINGULARS.iter().any(|ending| word.ends_with(ending));
    ARRAYS.contains(&word.as_str()) || (word.len() > 1 && word.ends_with('s') && !is_singular)
}

/// Whether one of the words of a name is among these.
pub fn has_word(name: &str, among: &[&str]) -> bool {
    words(name).iter().any(|word| among.contains(&&**word))
}

/// Whether a pointer's name says that it points just past a buffer. A `limit` often lies before that.
pub fn is_end(name: &str) -> bool {
    has_word(name, &["end", "endp", "pend"]) || words(name) == ["after", "last"]
}

/// Whether a number's name says that its bits are switches.
pub fn is_flags(name: &str) -> bool {
    has_word(
        name,
        &[
            "flags", "flag", "flg", "options", "option", "opts", "opt", "mode",
        ],
    )
}

pub fn is_string(name: &str) -> bool {
    const STRINGS: &[&str] = &[
        "str", "string", "name", "filename", "path", "fmt", "format", "url", "text", "message",
        "msg", "line",
    ];
    STRINGS.contains(&words(name).pop().unwrap_or_default().as_str())
}

/// Whether a name is that of a place in a buffer, which an invariant would keep within it.
pub fn is_position(name: &str) -> bool {
    const POSITIONS: &[&str] = &[
        "pos", "position", "off", "offset", "ofs", "idx", "index", "i", "cursor", "cur", "used",
        "head", "tail", "top", "start", "end",
    ];
    has_word(name, POSITIONS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_matched_to_their_pointers() {
        for (length, pointer) in [
            ("delta_len", "delta"),
            ("nName", "zName"),
            ("avail_in", "next_in"),
            ("buflen", "buf"),
            ("dstCapacity", "dst"),
            ("nitems", "items"),
            ("item_count", "items"),
        ] {
            assert!(measures(length, pointer).is_some(), "{length} {pointer}");
        }
        for (length, pointer) in [
            ("len", "buf"),
            ("base_len", "delta"),
            ("token", "toke"),
            ("flags", "flag"),
        ] {
            assert_eq!(measures(length, pointer), None, "{length} {pointer}");
        }
    }
}
