//! Contracts that `ucsan.toml` states.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::{Effect, Failure, Role, Size, Source, choose_initialisers, set_size};
use crate::c::api::{Api, Callback, Element, FunctionIndex, Parameter, Shape};

/// The table `[contracts.NAME]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Promises {
    /// The length, by pointer.
    buffers: BTreeMap<String, Length>,
    pub strings: Vec<String>,
    /// The pointer to the end, by pointer.
    pub ranges: BTreeMap<String, String>,
    /// The least and the greatest value, by number.
    values: BTreeMap<String, [i64; 2]>,
    inputs: Vec<String>,
    outputs: Vec<String>,
    nullable: Vec<String>,
    non_null: Vec<String>,
    initialises: Vec<String>,
    uses: Vec<String>,
    frees: Vec<String>,
    keeps: Vec<String>,
    fails: Option<Failure>,
    after: Option<Vec<String>>,
    not_with: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "the name of a length, or a number")]
enum Length {
    Named(String),
    Fixed(u64),
}

#[derive(Debug, thiserror::Error)]
pub enum StatedError {
    #[error("it has no parameter `{name}`; its parameters are {}", .all.join(", "))]
    NoParameter { name: String, all: Vec<String> },
    #[error("`{name}` is a `{ty}`, and not {wanted}")]
    WrongType {
        name: String,
        ty: String,
        wanted: &'static str,
    },
    #[error("`{name}` under `{key}` is no public function that a program can call")]
    NoFunction { name: String, key: &'static str },
    #[error("`{0}` is no size; write it like `count`, `width * height * 4` or `length + 1`")]
    NoSize(String),
    #[error("the callback `{0}` takes no buffer with a size, so it cannot give input")]
    NoReader(String),
    #[error("the values of `{0}` are an empty range; write the least first")]
    EmptyRange(String),
    #[error("the end `{0}` has to come after its buffer among the parameters")]
    EarlyEnd(String),
}

/// A type that a contract can be about, and how a message calls it.
type Wanted = (fn(&Parameter) -> bool, &'static str);
const DATA: Wanted = (|own| own.ty.data().is_some(), "a pointer to plain data");
const OBJECT: Wanted = (|own| own.ty.class().is_some(), "a struct or a handle");
const INTEGER: Wanted = (|own| own.ty.integer().is_some(), "an integer");
const POINTER: Wanted = (|own| own.ty.can_be_null(), "a pointer");
const LENGTH: Wanted = (
    |own| own.ty.integer().is_some() || own.ty.data().is_some(),
    "a length",
);
const ROOM: Wanted = (
    |own| {
        matches!(
            own.ty.shape,
            Shape::Data(_) | Shape::PointerToPointer { .. }
        )
    },
    "a pointer to a number or to a pointer",
);
const INPUT: Wanted = (
    |own| match &own.ty.shape {
        Shape::Data(data) => data.element == Element::Char,
        shape => matches!(
            shape,
            Shape::Integer(_) | Shape::Stream | Shape::Callback(_)
        ),
    },
    "a path, a descriptor, a `FILE *` or a callback",
);

/// The functions that the list under a key names, with all their overloads.
fn functions(
    api: &Api,
    key: &'static str,
    names: &Option<Vec<String>>,
) -> Result<Option<(Vec<FunctionIndex>, Source)>, StatedError> {
    let mut all = Vec::new();
    for name in names.iter().flatten() {
        let known = all.len();
        all.extend(api.functions.iter().positions(|own| own.name == *name));
        if all.len() == known {
            let name = name.clone();
            return Err(StatedError::NoFunction { name, key });
        }
    }
    Ok(names.as_ref().map(|_| (all, Source::Stated)))
}

fn find(all: &[Parameter], name: &str, (fits, wanted): Wanted) -> Result<usize, StatedError> {
    let index = all.iter().position(|own| own.name == name);
    let index = index.ok_or_else(|| StatedError::NoParameter {
        name: name.into(),
        all: all.iter().map(|own| format!("`{}`", own.name)).collect(),
    })?;
    if !fits(&all[index]) {
        return Err(StatedError::WrongType {
            name: name.into(),
            ty: all[index].ty.spelling.clone(),
            wanted,
        });
    }
    Ok(index)
}

fn is_path(name: &str) -> bool {
    let has_part = name.contains("->") || name.contains('.') || name.starts_with('*');
    has_part && !name.trim_start_matches(['*', '(']).contains(['*', '+'])
}

fn parse_size(all: &[Parameter], text: &str) -> Result<Size, StatedError> {
    /// No program has room for a larger buffer.
    const LARGEST: u64 = 1 << 20;
    let wrong = || StatedError::NoSize(text.into());
    let (product, extra) = text.split_once('+').unwrap_or((text, "0"));
    let extra: u64 = extra.trim().parse().map_err(|_| wrong())?;
    let (mut factors, mut times) = (Vec::new(), 1u64);
    // A length that is passed by address may be written with its star.
    for factor in product
        .trim_start_matches(['*', ' '])
        .split('*')
        .map(str::trim)
    {
        match factor.parse() {
            Ok(number) => times = times.saturating_mul(number),
            Err(_) if factor.is_empty() => return Err(wrong()),
            Err(_) => factors.push(find(all, factor, LENGTH)?),
        }
    }
    if times > LARGEST || extra > LARGEST || times == 0 && !factors.is_empty() {
        return Err(wrong());
    }
    Ok(Size::Product {
        factors,
        times,
        extra,
    })
}

impl Promises {
    /// The buffers whose length is one name or one number.
    pub fn plain_buffers(&self) -> impl Iterator<Item = (&str, String)> {
        let all = self
            .buffers
            .iter()
            .map(|(pointer, length)| (&**pointer, length.text()));
        all.filter(|(_, length)| !length.trim_start_matches('*').contains(['*', '+']))
    }

    /// Whether it has some that a search from the function itself does not keep.
    pub fn needs_programs(&self) -> bool {
        let Self {
            inputs,
            outputs,
            nullable,
            non_null,
            initialises,
            uses,
            frees,
            keeps,
            ..
        } = self;
        let lists = [
            inputs,
            outputs,
            nullable,
            non_null,
            initialises,
            uses,
            frees,
            keeps,
        ];
        lists.iter().any(|names| !names.is_empty())
            || !self.values.is_empty()
            || self.fails.is_some()
            || self.after.is_some()
            || self.not_with.is_some()
            || self.plain_buffers().count() < self.buffers.len()
    }

    /// Gives them to each function of this name. Those about fields are for searches that start at
    /// the function, and are left out here.
    pub fn apply(&self, api: &mut Api, name: &str) -> Result<(), StatedError> {
        let after = functions(api, "after", &self.after)?;
        let not_with = functions(api, "not_with", &self.not_with)?;
        let mut outcomes = Vec::new();
        for function in api.functions.iter_mut().filter(|own| own.name == name) {
            let mut parameters = function.parameters.clone();
            let outcome = self.apply_to(&mut parameters, &api.callbacks);
            if outcome.is_ok() {
                function.parameters = parameters;
                function.failure = self
                    .fails
                    .map(|own| (own, Source::Stated))
                    .or(function.failure);
                function.after = after.clone().or(function.after.take());
                function.not_with = not_with.clone().or(function.not_with.take());
            }
            outcomes.push(outcome);
        }
        choose_initialisers(api);
        // It is enough that they fit one of several overloads.
        outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(()))
    }

    fn apply_to(&self, all: &mut [Parameter], callbacks: &[Callback]) -> Result<(), StatedError> {
        for (pointer, length) in &self.buffers {
            let length = length.text();
            if !is_path(pointer) && !is_path(length.trim_start_matches('*')) {
                let (buffer, size) = (find(all, pointer, DATA)?, parse_size(all, &length)?);
                set_size(all, buffer, size, Source::Stated);
            }
        }
        for (pointer, name) in &self.ranges {
            let (buffer, end) = (find(all, pointer, DATA)?, find(all, name, DATA)?);
            if end <= buffer {
                return Err(StatedError::EarlyEnd(name.clone()));
            }
            set_size(all, buffer, Size::Ranged, Source::Stated);
            all[end].contract.adopt(Role::End(buffer), Source::Stated);
        }
        for (name, &[least, greatest]) in &self.values {
            if least > greatest {
                return Err(StatedError::EmptyRange(name.clone()));
            }
            let role = Role::Within(least, greatest);
            all[find(all, name, INTEGER)?]
                .contract
                .adopt(role, Source::Stated);
        }
        let lists = [
            (&self.strings, DATA, Role::String),
            (&self.outputs, ROOM, Role::Output),
            (&self.initialises, OBJECT, Role::Initialises),
            (&self.uses, OBJECT, Role::Object(Effect::Uses)),
            (&self.frees, OBJECT, Role::Object(Effect::Frees)),
            (&self.keeps, OBJECT, Role::Object(Effect::Keeps)),
        ];
        for (names, wanted, role) in lists {
            for name in names
                .iter()
                .filter(|name| role != Role::String || !is_path(name))
            {
                let index = find(all, name, wanted)?;
                // This frees the length that it may have been given.
                set_size(all, index, Size::Unknown, Source::Stated);
                all[index].contract.role = role.clone();
            }
        }
        for name in &self.inputs {
            let index = find(all, name, INPUT)?;
            match all[index].ty.shape {
                Shape::Data(_) => {
                    set_size(all, index, Size::Unknown, Source::Stated);
                    all[index].contract.role = Role::String;
                    all[index].contract.names_file = Some(Source::Stated);
                }
                Shape::Callback(own) if callbacks[own].feed().is_none() => {
                    return Err(StatedError::NoReader(name.clone()));
                }
                _ => all[index].contract.adopt(Role::Stream, Source::Stated),
            }
        }
        for (names, nullable) in [(&self.nullable, true), (&self.non_null, false)] {
            for name in names {
                all[find(all, name, POINTER)?].contract.nullable = Some((nullable, Source::Stated));
            }
        }
        Ok(())
    }
}

impl Length {
    fn text(&self) -> String {
        match self {
            Self::Named(name) => name.clone(),
            Self::Fixed(count) => count.to_string(),
        }
    }
}
