//! Guesses who makes each object, and which calls end its life.

use ucsan_model::naming;

use super::{Effect, Role, Size, Source, sizes};
use crate::c::api::{Api, Data, Element, Function, FunctionIndex, Kind, Parameter, Shape};

pub(super) const INITIALISING: &[&str] = &[
    "init",
    "initialize",
    "initialise",
    "setup",
    "construct",
    "create",
    "new",
    "default",
    "defaults",
];
/// With any object after the first, these say that the call frees that one.
const FREEING: &[&str] = &["free", "destroy", "delete", "release", "dispose"];
const ENDING: &[&str] = &[
    "close", "finalize", "finalise", "cleanup", "deinit", "uninit", "fini", "end", "unref", "term",
    "decref", "destruct", "del",
];

/// The position among a name's words of one of these, which may have a version number.
pub(super) fn word_among(name: &str, among: &[&str]) -> Option<usize> {
    let bare = |word: &String| among.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()));
    naming::words(name).iter().position(bare)
}

pub(super) fn guess(api: &mut Api) {
    for index in 0..api.functions.len() {
        find_arrays(api, index);
    }
    for function in &mut api.functions {
        let name = function.short_name().to_owned();
        let count = function.parameters.len();
        let last = function
            .parameters
            .iter()
            .rposition(|own| own.ty.class().is_some());
        let mut is_first = true;
        for (index, parameter) in function.parameters.iter_mut().enumerate() {
            let Some(class) = parameter.ty.class() else {
                continue;
            };
            if parameter.contract.source == Source::Name {
                continue;
            }
            let is_mutable = parameter.ty.is_mutable_object();
            let can_initialise = is_first && is_mutable && api.classes[class].size.is_some();
            let is_ended = count == 1 && word_among(&name, ENDING).is_some();
            let is_freed = word_among(&name, FREEING).is_some() && index + 1 == count;
            let (role, source) = if function.kind == Kind::Destructor {
                (Role::Object(Effect::Frees), Source::Type)
            } else if function.kind == Kind::Setter {
                let role = [Role::Object(Effect::Uses), Role::Initialises][index].clone();
                (role, Source::Type)
            } else if is_mutable && last == Some(index) && (is_ended || is_freed) {
                (Role::Object(Effect::Frees), Source::Name)
            } else if can_initialise
                && api.classes[class].is_callers
                && word_among(&name, INITIALISING).is_some()
            {
                (Role::Initialises, Source::Name)
            } else {
                (Role::Object(Effect::Uses), Source::Position)
            };
            parameter.contract.adopt(role, source);
            is_first = false;
        }
    }
    choose_initialisers(api);
}

/// A pointer to structs of the caller's is an array if their number or their end follows it. One that
/// the callee fills is plain room, and any other is left out.
fn find_arrays(api: &mut Api, function: FunctionIndex) {
    let all = &mut api.functions[function].parameters;
    for index in 1..all.len() {
        let (array, next) = (&all[index - 1], &all[index]);
        let Some(class) = array.ty.class().map(|class| &api.classes[class]) else {
            continue;
        };
        let is_counted = next.ty.integer().is_some()
            && (naming::measures(&next.name, &array.name).is_some()
                || naming::is_array(&array.name) && sizes::is_length(&next.name, &next.ty));
        let is_ranged = next.ty == array.ty && naming::is_end(&next.name);
        if !class.is_callers || !array.ty.can_be_null() || !(is_counted || is_ranged) {
            continue;
        }
        let has_pointers = class.fields.iter().any(|field| field.ty.can_be_null());
        match class.size.and_then(|size| u8::try_from(size).ok()) {
            Some(size @ 1..) if is_counted && !has_pointers => {
                all[index - 1].ty.shape = Shape::Data(Data {
                    element: Element::Other(size),
                    pointee: class.name.clone(),
                    is_const: !array.ty.is_mutable_object(),
                    is_reference: false,
                    length: None,
                });
                sizes::set_size(all, index - 1, Size::counted_by(index), Source::Name);
            }
            _ => {
                for parameter in &mut all[index - 1..=index] {
                    parameter.contract.adopt(Role::Nothing, Source::Name);
                }
            }
        }
    }
}

/// Says for each struct of the caller's where it has to come from, given the initialisers known so far.
pub fn choose_initialisers(api: &mut Api) {
    for class in 0..api.classes.len() {
        if !api.classes[class].is_callers {
            continue;
        }
        let position = |function: &Function| {
            let initialises = |own: &Parameter| {
                own.ty.class() == Some(class) && own.contract.role == Role::Initialises
            };
            function.parameters.iter().position(initialises)
        };
        let all = api.functions.iter().enumerate();
        let initialisers: Vec<_> = all
            .filter_map(|(index, own)| Some(Initialiser::new(index, own, position(own)?)))
            .collect();
        let is_state = api.functions.iter().any(|function| {
            let first = function.parameters.first();
            first.is_some_and(|own| own.ty.class() == Some(class) && own.ty.is_mutable_object())
        });
        for function in &mut api.functions {
            let suitable = suitable(&initialisers, function.short_name());
            let objects = function
                .parameters
                .iter_mut()
                .filter(|own| own.ty.class().is_some());
            for (rank, parameter) in objects.enumerate() {
                if parameter.ty.class() != Some(class) {
                    continue;
                }
                let contract = &mut parameter.contract;
                contract.initialisers.clone_from(&suitable);
                let is_open = matches!(contract.role, Role::Object(_) | Role::Record);
                if !is_open || contract.source > Source::Position {
                    continue;
                }
                contract.role = if initialisers.is_empty() && !is_state {
                    Role::Record
                } else if rank > 0 && parameter.ty.is_mutable_object() && !initialisers.is_empty() {
                    // The other object may take over what the struct holds, and nothing would show it.
                    Role::Object(Effect::Frees)
                } else {
                    Role::Object(Effect::Uses)
                };
            }
        }
    }
}

struct Initialiser {
    index: FunctionIndex,
    /// The words of its name that say what it prepares the struct for. It is none if the struct is
    /// only an output of the call.
    purpose: Option<Vec<String>>,
}

impl Initialiser {
    fn new(index: FunctionIndex, function: &Function, position: usize) -> Self {
        let mut words = naming::words(function.short_name());
        let verb = word_among(function.short_name(), INITIALISING);
        words.truncate(verb.unwrap_or(words.len().saturating_sub(1)));
        Self {
            index,
            purpose: (position == 0).then_some(words),
        }
    }
}

/// One struct may serve several purposes, such as packing and unpacking, each with an initialiser
/// that is named for it. A function takes those whose purpose best fits its own name.
fn suitable(initialisers: &[Initialiser], name: &str) -> Vec<FunctionIndex> {
    let words = naming::words(name);
    let fit = |own: &Initialiser| {
        let purpose = own.purpose.as_ref()?;
        words.starts_with(purpose).then_some(purpose.len())
    };
    let best = initialisers.iter().filter_map(fit).max();
    let fits = |own: &&Initialiser| own.purpose.is_none() || fit(own) == best;
    initialisers
        .iter()
        .filter(fits)
        .map(|own| own.index)
        .collect()
}
