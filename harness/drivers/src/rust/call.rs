//! Puts the runs of a Rust function's driver in the terms of the function itself.

use std::collections::BTreeSet;

use ucsan_model::driver::{DRIVER_FOLDER, Driver, Function, INPUT_PREFIX, Make, is_toolchain_file};
use ucsan_model::{Binding, FunctionId, Input, Origin, Program, SiteId, Type};

use super::replay::{Draw, Replay, replay};

/// The characters for the value of an argument.
const ROOM: usize = 400;

/// The call that an input stands for.
pub struct Call<'a> {
    pub driver: &'a Driver,
    pub function: &'a Function,
    pub replay: Replay,
}

/// An object of the input that the driver drew.
pub struct Drawn {
    /// An expression over the parameters, or for a mere part of an argument a name like `#u8.2`.
    pub name: String,
    pub is_part: bool,
    /// Whether `name` is that of a buffer which holds the object's bytes.
    pub is_buffer: bool,
    pub ty: Option<Type>,
}

fn draw(program: &Program, origin: &Origin) -> Option<Draw> {
    let (Origin::Result { site, occurrence }
    | Origin::Output {
        site, occurrence, ..
    }) = *origin
    else {
        return None;
    };
    let symbol = program.symbol(program.owner(site));
    Some((symbol.strip_prefix(INPUT_PREFIX)?.to_owned(), occurrence))
}

impl<'a> Call<'a> {
    /// None unless the entry is a driver's.
    pub fn of(program: &'a Program, entry: FunctionId, input: &Input) -> Option<Self> {
        let (driver, function) = program.driven(entry)?;
        let objects = input.objects.iter().filter_map(|object| {
            let mut bytes = vec![0; object.start.try_into().ok()?];
            bytes.extend(&object.bytes);
            Some((draw(program, &object.origin)?, bytes))
        });
        let replay = replay(driver, *function.call.as_ref().ok()?, &objects.collect());
        Some(Self {
            driver,
            function,
            replay,
        })
    }

    /// None for an object that the driver did not draw, such as the result of a stub.
    pub fn drawn(&self, program: &Program, origin: &Origin) -> Option<Drawn> {
        let draw = draw(program, origin)?;
        let name = self.replay.names.get(&draw).cloned();
        let (stream, number) = draw;
        let ty = match *origin {
            // A length is drawn in fewer bytes than its type has.
            Origin::Result { site, .. } if stream != "length" => {
                let signature = program.owner(site).and_then(|id| program.signature(id));
                signature.and_then(|signature| signature.result)
            }
            _ => None,
        };
        Some(Drawn {
            is_part: name.is_none(),
            name: name.unwrap_or_else(|| format!("#{stream}.{number}")),
            is_buffer: matches!(origin, Origin::Output { .. }),
            ty,
        })
    }

    /// The function that was called last.
    pub fn last(&self) -> &'a Function {
        self.called().last().unwrap_or(self.function)
    }

    /// The crate's functions that were called, in order.
    pub fn called(&self) -> impl Iterator<Item = &'a Function> {
        (self.replay.called.iter()).filter_map(|&at| self.driver.functions.get(at))
    }

    pub fn suspect(&self) -> Option<&'a Function> {
        self.driver.functions.get(self.replay.suspect?)
    }

    /// Each argument as an expression. A sequence has none, but only its statements.
    pub fn bindings(&self) -> Vec<Binding> {
        if self.function.is_sequence {
            return Vec::new();
        }
        let binding = |(name, value): &(String, String)| {
            let value = value.strip_suffix("[..]").unwrap_or(value);
            let cut = value.floor_char_boundary(ROOM);
            let rest = if cut < value.len() { "..." } else { "" };
            Binding {
                name: name.clone(),
                value: format!("{}{rest}", &value[..cut]),
            }
        };
        let panic = self.replay.panic_at.map(|call| Binding {
            name: "the caller's code".into(),
            value: format!("a panic in its call number {call}"),
        });
        let answers = self.replay.answers.iter().map(|all| Binding {
            name: "the caller's methods".into(),
            value: format!("results made of {all}"),
        });
        let arguments = self.replay.arguments.iter().map(binding);
        arguments.chain(answers).chain(panic).collect()
    }
}

/// Whether a stack ends where the driver examines a result or an argument, after the call.
pub fn is_after_call(program: &Program, stack: &[SiteId]) -> bool {
    let mut frames = stack.iter().flat_map(|&site| program.locations(site));
    is_watching(program, stack) && frames.all(|at| is_toolchain_file(at.file))
}

/// Whether a stack ends where the driver examines a value: after the call, or in a stand-in that
/// the crate has passed it to.
pub fn is_watching(program: &Program, stack: &[SiteId]) -> bool {
    let innermost = (stack.first()).and_then(|&site| program.locations(site).next());
    innermost.is_some_and(|at| at.file.strip_prefix(DRIVER_FOLDER) == Some("/watch.rs"))
}

/// The ways in which the driver of an entry builds only some of the values of a type.
pub fn limits(program: &Program, entry: FunctionId) -> BTreeSet<&'static str> {
    let Some((driver, function @ Function { call: Ok(call), .. })) = program.driven(entry) else {
        return BTreeSet::new();
    };
    let limit = |node: usize| match &driver.nodes[node] {
        Make::Text => Some("strings have at most two characters that are not ASCII"),
        Make::List { .. } => Some("collections of anything but numbers have few elements"),
        Make::Steps { .. } => Some("values of the crate's types are built with few calls"),
        Make::Sequence { .. } => Some("a sequence of calls can always be longer"),
        Make::Code { .. } if node == *call => Some("only the literal arguments of an example vary"),
        _ => None,
    };
    let generic = function
        .is_generic
        .then_some("a generic function runs at only a few types");
    let nodes = driver.beneath(*call);
    nodes.into_iter().filter_map(limit).chain(generic).collect()
}
