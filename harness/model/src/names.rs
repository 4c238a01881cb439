//! Function names as people write them, and finding a function by one.

use std::path::Path;

use itertools::Itertools;

use crate::{Function, FunctionId, Program, bare_name, demangle};

/// How many names an error lists.
const LISTED: usize = 8;

/// Whether `name` is the linker name `symbol` or, whatever its spacing, the demangled one.
pub fn names_match(symbol: &str, name: &str) -> bool {
    symbol == name || same_but_for_spacing(&demangle(symbol), name)
}

fn same_but_for_spacing(a: &str, b: &str) -> bool {
    let visible = |c: &char| !c.is_whitespace();
    a.chars().filter(visible).eq(b.chars().filter(visible))
}

/// Whether `name` is `path`, or its last components.
fn ends_path(path: &str, name: &str) -> bool {
    same_but_for_spacing(path, name)
        || path
            .match_indices("::")
            .any(|(at, _)| same_but_for_spacing(&path[at + 2..], name))
}

/// Whether `name` could mean the Rust function at `path`.
pub fn names_path(path: &str, name: &str) -> bool {
    ends_path(path, name) || ends_path(&without_template_arguments(path), name)
}

fn without_template_arguments(path: &str) -> String {
    let mut depth = 0usize;
    let outside = path.chars().filter(|&c| {
        depth += usize::from(c == '<');
        let keep = depth == 0;
        depth = depth.saturating_sub(usize::from(c == '>'));
        keep
    });
    outside.collect()
}

/// Why a name selects no single function. The message has the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntryError {
    #[error("no function named `{name}` is defined in these sources{}", suggest(.nearest))]
    Unknown { name: String, nearest: Vec<String> },
    #[error("`{name}` is declared in these sources but not defined; add the file that defines it")]
    Undefined { name: String },
    #[error("`{name}` cannot be explored: {reason}")]
    Undriven { name: String, reason: String },
    #[error("`{name}` could mean several functions; name one of them:{}", list(.candidates))]
    Ambiguous {
        name: String,
        candidates: Vec<String>,
    },
}

fn suggest(nearest: &[String]) -> String {
    match nearest {
        [] => String::new(),
        [one] => format!("; did you mean `{one}`?"),
        _ => format!("; the nearest names are:{}", list(nearest)),
    }
}

fn list(names: &[String]) -> String {
    let shown = names.iter().take(LISTED);
    let mut text: String = shown.flat_map(|name| ["\n  ", name]).collect();
    if names.len() > LISTED {
        text += &format!("\n  and {} more", names.len() - LISTED);
    }
    text
}

impl Program {
    /// The user's functions that have a body, each once: of several copies, the one that was linked.
    pub fn entries(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions().filter(|&(id, function)| {
            function.body.is_some()
                && self.unit(id.unit()).is_some_and(|unit| !unit.is_model)
                && self.resolve(id) == Some(id)
        })
    }

    /// Those of [`Self::entries`] that a search can start at: of a Rust crate, only the drivers.
    pub fn starts(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.entries().filter(|&(id, _)| {
            let unit = self.unit(id.unit());
            unit.is_some_and(|unit| unit.driver.is_none()) || self.driven(id).is_some()
        })
    }

    /// The function that `name` means: a linker name, a demangled one, or the end of a C++ or Rust
    /// path. `FILE:NAME` tells static functions of one name apart.
    pub fn find_entry(&self, name: &str) -> Result<FunctionId, EntryError> {
        let (file, wanted) = split_file(name.trim());
        let in_file = |id| file.is_none_or(|file| Path::new(self.source_of(id)).ends_with(file));
        let tests: [&dyn Fn(&str) -> bool; 6] = [
            &|symbol| symbol == wanted,
            &|symbol| names_match(symbol, wanted),
            &|symbol| same_but_for_spacing(&bare_name(symbol), wanted),
            &|symbol| ends_path(&bare_name(symbol), wanted),
            &|symbol| ends_path(&without_template_arguments(&bare_name(symbol)), wanted),
            &|symbol| wanted.contains('(') && ends_path(&demangle(symbol), wanted),
        ];
        for test in tests {
            let found: Vec<_> = (self.starts())
                .filter(|&(id, function)| test(&function.symbol) && in_file(id))
                .map(|(id, _)| id)
                .collect();
            match found[..] {
                [] => {}
                [one] => return Ok(one),
                _ => {
                    let name = name.to_owned();
                    let candidates = self.distinct_names(&found);
                    return Err(EntryError::Ambiguous { name, candidates });
                }
            }
        }
        Err(self.missing(name, wanted))
    }

    /// For each function, a name that [`Self::find_entry`] tells from the others.
    fn distinct_names(&self, ids: &[FunctionId]) -> Vec<String> {
        let symbols = ids.iter().map(|&id| self.symbol(id)).counts();
        let names = ids.iter().map(|&id| demangle(self.symbol(id))).counts();
        let distinct = |&id: &FunctionId| match (self.symbol(id), demangle(self.symbol(id))) {
            (_, name) if names[&name] == 1 => name,
            (symbol, _) if symbols[symbol] == 1 => symbol.to_owned(),
            (_, name) => format!("{}:{name}", self.source_of(id)),
        };
        ids.iter().map(distinct).sorted().collect()
    }

    fn source_of(&self, id: FunctionId) -> &str {
        self.unit(id.unit()).map_or("", |unit| &unit.source)
    }

    fn missing(&self, name: &str, wanted: &str) -> EntryError {
        let name = name.to_owned();
        if let Some((_, reason)) = self.undriven().find(|(f, _)| names_path(&f.name, wanted)) {
            let reason = reason.to_owned();
            return EntryError::Undriven { name, reason };
        }
        let declared = self.functions().any(|(id, function)| {
            self.resolve(id).is_none()
                && (names_match(&function.symbol, wanted) || bare_name(&function.symbol) == wanted)
        });
        if declared {
            return EntryError::Undefined { name };
        }
        let stem = wanted.split('(').next().unwrap_or(wanted).to_lowercase();
        let symbols = self.starts().map(|(_, function)| &function.symbol);
        let mut scored: Vec<_> = (symbols.chain(self.undriven().map(|(own, _)| &own.name)))
            .map(|symbol| {
                let path = bare_name(symbol).to_lowercase();
                let last = path.rsplit("::").next().unwrap_or(&path);
                let score =
                    strsim::jaro_winkler(&path, &stem).max(strsim::jaro_winkler(last, &stem));
                let floor = if path.contains(&stem) { 0.8 } else { 0.0 };
                (score.max(floor), demangle(symbol))
            })
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        // Where nothing is close, any names still show what there is to choose from.
        let close = scored.iter().filter(|(score, _)| *score >= 0.8).count();
        scored.truncate(if close == 0 { 5 } else { close.min(5) });
        let nearest = scored.into_iter().map(|(_, name)| name).collect();
        EntryError::Unknown { name, nearest }
    }
}

/// Splits `util.c:helper` at its lone colon.
fn split_file(name: &str) -> (Option<&str>, &str) {
    match name.split_once(':') {
        Some((file, rest)) if file.contains('.') && !rest.starts_with(':') => (Some(file), rest),
        _ => (None, name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, Unit};

    #[test]
    fn names_are_spelt_as_their_languages_do() {
        for (symbol, name) in [
            ("f", "f"),
            ("_ZNK4Pair3sumEv", "Pair::sum() const"),
            (
                "_Z3barIjET_S0_",
                "unsigned int bar<unsigned int>(unsigned int)",
            ),
            ("_ZN4demo5parse17h0123456789abcdefE", "demo::parse"),
            ("_RNvCs1234_4demo5parse", "demo::parse"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
        assert!(names_match("_Z3calP4Node", "cal(Node *)"));
        assert!(!names_match("_Z3calP4Node", "cal"));
    }

    fn unit(id: u64, source: &str, symbols: &[&str]) -> Unit {
        let function = |symbol: &&str| Function {
            symbol: (*symbol).to_owned(),
            local: true,
            body: Some(Body::default()),
            ..Function::default()
        };
        Unit {
            id,
            source: source.to_owned(),
            functions: symbols.iter().map(function).collect(),
            ..Unit::default()
        }
    }

    #[test]
    fn entries_are_found_by_any_unique_name() {
        let a = [
            "helper",
            "_ZNK4Pair3sumEv",
            "_Z1gi",
            "_Z1gl",
            "_Z3barIjET_S0_",
        ];
        let units = vec![unit(1, "src/a.c", &a), unit(2, "b.c", &["helper", "parse"])];
        let program = Program::new("none".into(), units, [].into());
        for (name, unit, index) in [
            ("sum", 1, 1),
            ("Pair::sum", 1, 1),
            ("g(long)", 1, 3),
            ("bar", 1, 4),
            ("a.c:helper", 1, 0),
            ("b.c:helper", 2, 0),
        ] {
            assert_eq!(program.find_entry(name), Ok(FunctionId::new(unit, index)));
        }
        let error = |name| program.find_entry(name).unwrap_err().to_string();
        assert!(error("g").ends_with("\n  g(int)\n  g(long)"));
        assert!(error("helper").ends_with("\n  b.c:helper\n  src/a.c:helper"));
        assert!(error("prase").ends_with("did you mean `parse`?"));
    }
}
