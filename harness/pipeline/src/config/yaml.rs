//! Reads YAML within limits. This is the only user of `serde_yaml`.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess};

/// In bytes, of the text and of what its aliases expand to.
const SIZE_LIMIT: usize = 8 << 20;
const DEPTH_LIMIT: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum YamlError {
    #[error("it is, or its aliases make it, larger than the limit of {} MiB", SIZE_LIMIT >> 20)]
    TooLarge,
    #[error("it nests deeper than the limit of {DEPTH_LIMIT} levels")]
    TooDeep,
    #[error(transparent)]
    Syntax(serde_yaml::Error),
    #[error("{0}; YAML is indented with spaces, not tabs")]
    Tabs(#[source] serde_yaml::Error),
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    if text.len() > SIZE_LIMIT {
        return Err(YamlError::TooLarge);
    }
    // Text that was pasted from a web page has these in place of spaces.
    let text = &text.replace('\u{a0}', " ");
    // The parser takes quadratic time over open brackets, before any depth can be seen from here.
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    code.flat_map(str::bytes)
        .try_fold(0usize, |depth, byte| match byte {
            b'[' | b'{' if depth == DEPTH_LIMIT => Err(YamlError::TooDeep),
            b'[' | b'{' => Ok(depth + 1),
            b']' | b'}' => Ok(depth.saturating_sub(1)),
            _ => Ok(depth),
        })?;
    let meter = Meter {
        size: &Cell::new(0),
        depth: 0,
    };
    let explain = |error: serde_yaml::Error| {
        let tabs = text
            .lines()
            .any(|line| line.trim_start_matches(' ').starts_with('\t'));
        if tabs {
            YamlError::Tabs(error)
        } else {
            YamlError::Syntax(error)
        }
    };
    meter
        .deserialize(serde_yaml::Deserializer::from_str(text))
        .map_err(explain)?;
    serde_yaml::from_str(text).map_err(explain)
}

/// Walks a document with its aliases expanded, keeping nothing but its size.
#[derive(Clone, Copy)]
struct Meter<'a> {
    size: &'a Cell<usize>,
    depth: usize,
}

impl Meter<'_> {
    fn charge<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        self.size.set(self.size.get() + bytes);
        if self.size.get() > SIZE_LIMIT {
            return Err(E::custom(YamlError::TooLarge));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Meter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth > DEPTH_LIMIT {
            return Err(de::Error::custom(YamlError::TooDeep));
        }
        self.charge(1)?;
        deserializer.deserialize_any(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

macro_rules! accept {
    ($($method:ident($($value:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $value)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> de::Visitor<'de> for Meter<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("YAML without tags")
    }

    accept!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_unit(),
        visit_none()
    );

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.charge(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        while pairs.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        parse::<de::IgnoredAny>(text).unwrap_err().to_string()
    }

    #[test]
    fn size_nesting_and_aliases_are_bounded() {
        assert!(refusal(&"#".repeat(SIZE_LIMIT + 1)).contains("8 MiB"));
        assert!(refusal(&"[".repeat(1 << 20)).contains("32 levels"));
        assert!(refusal(&format!("{}x", "- ".repeat(100))).contains("32 levels"));
        let repeated = format!("- &a {}\n{}", "x".repeat(1 << 16), "- *a\n".repeat(1 << 10));
        assert!(refusal(&repeated).contains("8 MiB"));
        let mut doubling = "- &a0 x\n".to_owned();
        for level in 0..30 {
            doubling += &format!("- &a{} [*a{level}, *a{level}]\n", level + 1);
        }
        assert!(refusal(&doubling).contains("limit"));
    }

    #[test]
    fn aliases_work_within_the_limits() {
        assert_eq!(
            parse::<Vec<String>>("[&f cal, *f]").unwrap(),
            ["cal", "cal"]
        );
    }
}
