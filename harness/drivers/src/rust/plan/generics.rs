//! Chooses types for generic parameters. The compiler has the last word, so these are only guesses,
//! the most telling first.

use itertools::Itertools;

use crate::rust::api::{Api, Bindings, Bound, Function, Generic, Kind, Ty};

/// How many choices are tried for one function.
const ATTEMPTS: usize = 5;
/// How many of a trait's implementors one function is run with.
const INSTANCES: usize = 12;
/// The value of a const parameter. It is small, so that a few elements fill a container.
const CAPACITY: usize = 2;

/// The traits that the double `Owner` has.
const OWNER_TRAITS: &str =
    "Any Clone Debug Default Eq Hash Ord PartialEq PartialOrd Send Sized Sync Unpin";

/// Complete bindings that extend `fixed`, in the order in which to try them.
pub(super) fn attempts(api: &Api, generics: &[Generic], fixed: &Bindings) -> Vec<Bindings> {
    attempts_within(api, generics, fixed, 2)
}

fn attempts_within(
    api: &Api,
    generics: &[Generic],
    fixed: &Bindings,
    depth: usize,
) -> Vec<Bindings> {
    let open = generics.iter().filter(|own| !fixed.contains_key(&own.name));
    let options: Vec<_> = open
        .map(|own| (&own.name, candidates(api, own, depth)))
        .collect();
    let most = options.iter().map(|(_, types)| types.len()).max();
    let attempt = |index: usize| {
        let mut bindings = fixed.clone();
        for (name, types) in &options {
            bindings.insert((*name).clone(), types.get(index).or(types.last())?.clone());
        }
        Some(bindings)
    };
    (0..most.unwrap_or(1).min(ATTEMPTS))
        .filter_map(attempt)
        .collect()
}

/// What to fix for each instance of a function that is explored.
pub(super) fn instances(api: &Api, function: &Function) -> Vec<Bindings> {
    let single = |name: &String, ty: Ty| Bindings::from([(name.clone(), ty)]);
    for own in &function.generics {
        let is_required = |id| api.paths.contains_key(id) && own.bounds.iter().any(|b| b.id == *id);
        let impls = api
            .impls
            .iter()
            .filter(|it| it.generics.is_empty() && is_required(&it.of_trait.id));
        let types = impls.map(|it| it.ty.clone()).unique().collect_vec();
        if types.len() > 1 {
            let types = types.into_iter().take(INSTANCES);
            return types.map(|ty| single(&own.name, ty)).collect();
        }
    }
    // There can be only a few owners in a slice, but any number of numbers.
    let in_slice = |own: &&Generic| {
        let is_sequence = |ty: &Ty| ty.kind == Kind::Slice || ty.library_path() == Some("Vec");
        let element = [Ty::parameter(&own.name)];
        let holds = |ty: &Ty| is_sequence(ty) && ty.args == element;
        candidates(api, own, 0).first() == Some(&owner())
            && function.parameters.iter().any(|(_, ty)| ty.has(&holds))
    };
    let numbers = function.generics.iter().filter(in_slice);
    let numbers: Bindings = numbers
        .map(|own| (own.name.clone(), Ty::plain("u32")))
        .collect();
    let mut all = vec![Bindings::new()];
    all.extend((!numbers.is_empty()).then_some(numbers));
    all
}

fn owner() -> Ty {
    Ty::library("Owner", [])
}

fn candidates(api: &Api, generic: &Generic, depth: usize) -> Vec<Ty> {
    match &generic.constant {
        Some(ty) if ty.is_plain("bool") => return vec![Ty::plain("true")],
        Some(_) => return [CAPACITY, 8].map(|n| Ty::plain(&n.to_string())).into(),
        None => {}
    }
    // The crate's own traits narrow the choice most.
    let bounds = || {
        generic
            .bounds
            .iter()
            .sorted_by_key(|own| own.library.is_some())
    };
    let mut types: Vec<_> = bounds()
        .flat_map(|bound| implementors(api, bound, depth))
        .collect();
    if bounds().all(|bound| OWNER_TRAITS.split(' ').any(|name| name == bound.name)) {
        types.push(owner());
    }
    if types.is_empty() || types == [owner()] {
        types.extend(["u32", "u8", "f64"].map(Ty::plain));
        types.push(Ty::string());
    }
    types
}

/// Types that have a trait, where that narrows the choice.
pub(super) fn implementors(api: &Api, bound: &Bound, depth: usize) -> Vec<Ty> {
    let bytes = Ty::vec(&Ty::plain("u8"));
    let cursor = Ty::library("std::io::Cursor", [bytes.clone()]);
    let range = |ty: &Ty| Ty::library("std::ops::Range", [ty.clone()]);
    let library = bound.library.as_deref().unwrap_or_default();
    match (library, &bound.args[..]) {
        ("", _) => own_implementors(api, bound, depth),
        ("std::ops::Fn" | "std::ops::FnMut" | "std::ops::FnOnce", inputs) => {
            let result = bound.binding("Output").cloned().unwrap_or_else(Ty::unit);
            vec![Ty::new(Kind::Closure, [inputs, &[result]].concat())]
        }
        ("Iterator" | "IntoIterator" | "ExactSizeIterator" | "DoubleEndedIterator", _) => {
            let items = |item| Ty::library("Items", [item]);
            match bound.binding("Item") {
                Some(item) => vec![items(item.clone())],
                None => [owner(), Ty::plain("u32"), Ty::plain("u8")]
                    .map(items)
                    .into(),
            }
        }
        (
            "AsRef" | "AsMut" | "Into" | "std::borrow::Borrow" | "std::convert::TryInto",
            [target],
        ) => {
            vec![match (&target.args[..], target.library_path()) {
                ([element], _) if target.kind == Kind::Slice => Ty::vec(element),
                (_, Some("std::path::Path" | "std::ffi::OsStr")) => Ty::string(),
                _ if target.is_plain("str") => Ty::string(),
                _ => target.clone(),
            }]
        }
        ("std::io::Read", _) => vec![Ty::library("Reader", []), cursor],
        ("std::io::BufRead" | "std::io::Seek", _) => vec![cursor],
        ("std::io::Write", _) => vec![bytes],
        ("std::fmt::Write", _) => vec![Ty::string()],
        ("std::ops::RangeBounds", [index]) => vec![range(index)],
        ("std::slice::SliceIndex", _) => vec![Ty::plain("usize"), range(&Ty::plain("usize"))],
        ("std::hash::Hasher", _) => vec![Ty::library("std::hash::DefaultHasher", [])],
        ("std::hash::BuildHasher", _) => vec![Ty::library("std::hash::RandomState", [])],
        _ => Vec::new(),
    }
}

fn own_implementors(api: &Api, bound: &Bound, depth: usize) -> Vec<Ty> {
    let Some(depth) = depth.checked_sub(1) else {
        return Vec::new();
    };
    let impls = api.impls.iter().filter(|own| own.of_trait.id == bound.id);
    let impls = impls.sorted_by_key(|own| {
        let other_length =
            own.ty.kind == Kind::Array && !own.ty.args[1].is_plain(&CAPACITY.to_string());
        (!api.is_nameable(&own.ty), other_length)
    });
    let mut types = Vec::new();
    for own in impls.take(ATTEMPTS) {
        let attempts = attempts_within(api, &own.generics, &Bindings::new(), depth);
        for bindings in attempts.iter().take(3) {
            types.push(api.substitute(&own.ty, bindings));
        }
    }
    types
}
