//! Chooses types for generic parameters. The compiler has the last word, so these are only guesses,
//! the most telling first.

use itertools::Itertools;

use super::stand_ins;
use crate::rust::api::{Api, Bindings, Bound, Function, Generic, Impl, Kind, Owner, Ty};

/// How many choices are tried for one function.
const ATTEMPTS: usize = 5;
/// How many impls deep the search for a type goes, where an impl has bounds of its own.
const DEPTH: usize = 3;
/// How many of a trait's implementors one function is run with.
const INSTANCES: usize = 12;
/// The same for a trait that a dependency implements too, often for very many types.
const IMPORTED_INSTANCES: usize = 3;
/// The value of a const parameter. It is small, so that a few elements fill a container.
const CAPACITY: usize = 2;

/// How many layouts the double `Owner` has.
const OWNERS: usize = 3;

/// The traits that the double `Owner` has.
const OWNER_TRAITS: &str = "Any Clone Debug Default Display Eq Error Hash Ord PartialEq PartialOrd \
    RefUnwindSafe Send Sized Sync ToString Unpin UnwindSafe";

/// Numbers have these traits only between two of one type.
const OPERATORS: [&str; 8] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor",
];

/// What stands in for the parameters that their bounds leave open, from the most usual on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Elements {
    /// Each parameter has an `Owner` of another layout.
    Owners,
    /// So it has, and a generated stand-in wherever it has a trait whose methods could misbehave.
    /// One that must be `Copy` has padding.
    Misbehaving,
    /// Numbers of several sizes.
    Numbers,
    /// The owners in another order, or else types of which not all bit patterns are valid. Stand-ins
    /// have other constants.
    Shifted,
    /// The first parameter takes no room.
    Empty,
    /// Const parameters are 0 and 3 in turn.
    Lengths,
}

impl Elements {
    /// The most telling first.
    pub const ALL: [Self; 6] = [
        Self::Owners,
        Self::Misbehaving,
        Self::Empty,
        Self::Numbers,
        Self::Shifted,
        Self::Lengths,
    ];

    /// The type for the parameter at a position among those that are elements.
    fn nth(self, position: usize, can_own: bool) -> Ty {
        let cycle = |names: &[&str]| Ty::plain(names[position % names.len()]);
        match self {
            Self::Numbers => cycle(&["u8", "u64", "u16"]),
            Self::Empty if position == 0 && can_own => Ty::library("Empty", []),
            Self::Empty if position == 0 => Ty::unit(),
            Self::Shifted if can_own => owner(position + 1),
            Self::Shifted => cycle(&["char", "bool"]),
            _ if can_own => owner(position),
            Self::Misbehaving => Ty::new(Kind::Tuple, [Ty::plain("bool"), Ty::plain("u32")]),
            _ => Ty::plain("u32"),
        }
    }
}

/// Each of the first three has another size, and the second another alignment.
fn owner(position: usize) -> Ty {
    let padding = match position % OWNERS {
        0 => return Ty::library("Owner", []),
        1 => Ty::library("Aligned", []),
        _ => Ty::new(Kind::Array, [Ty::plain("char"), Ty::plain("3")]),
    };
    Ty::library("Owner", [padding])
}

/// What is known of a parameter from its place among the others.
#[derive(Clone, Copy)]
struct Place {
    elements: Elements,
    position: usize,
    /// How many impls deep the search for a type may still go.
    depth: usize,
}

/// Complete bindings that extend `fixed`, in the order in which to try them.
pub(super) fn attempts(
    api: &Api,
    function: &Function,
    fixed: &Bindings,
    elements: Elements,
) -> Vec<Bindings> {
    let place = Place {
        elements,
        position: 0,
        depth: DEPTH,
    };
    let generics = &function.generics;
    let Some(aliased) = aliased(api, function, fixed) else {
        return attempts_within(api, generics, fixed, place);
    };
    // Several const parameters may have to agree, as a number of bits and one of words do.
    let constants = generics.iter().filter(|own| own.constant.is_some());
    let constants = constants.filter_map(|own| aliased.get_key_value(&own.name));
    let mut fixed = fixed.clone();
    if constants.clone().count() > 1 {
        fixed.extend(constants.map(|(name, ty)| (name.clone(), ty.clone())));
    }
    let mut all = attempts_within(api, generics, &fixed, place);
    let at = all.len().min(2);
    let known = attempts_within(api, generics, &aliased, place);
    all.splice(at..at, known.into_iter().take(1));
    all
}

/// Extends `fixed` so that a type which the function belongs to or takes is one that has an alias,
/// and so surely meets its bounds. The aliases in the middle of a list are the least extreme.
fn aliased(api: &Api, function: &Function, fixed: &Bindings) -> Option<Bindings> {
    let owner = match &function.owner {
        Owner::Type { ty, .. } => Some(ty),
        Owner::Module(_) => None,
    };
    let types = owner
        .into_iter()
        .chain(function.parameters.iter().map(|(_, ty)| ty));
    let mut own = types
        .map(Ty::referent)
        .filter(|ty| matches!(ty.kind, Kind::Own(_)));
    own.find_map(|ty| {
        let extended = |alias| {
            let mut bindings = fixed.clone();
            (ty.unify(alias, &mut bindings) && bindings != *fixed).then_some(bindings)
        };
        let aliases = api.aliases.iter().filter(|alias| alias.kind == ty.kind);
        let all = aliases.filter_map(extended).collect_vec();
        all.get(all.len() / 2).cloned()
    })
}

/// The first attempts in which the first element is each of the other owners.
pub(super) fn with_other_owners(api: &Api, generics: &[Generic]) -> Vec<Bindings> {
    let first = |position| {
        let place = Place {
            elements: Elements::Owners,
            position,
            depth: DEPTH,
        };
        let mut attempts = attempts_within(api, generics, &Bindings::new(), place).into_iter();
        attempts.next()
    };
    (1..OWNERS).filter_map(first).collect()
}

fn attempts_within(
    api: &Api,
    generics: &[Generic],
    fixed: &Bindings,
    first: Place,
) -> Vec<Bindings> {
    let mut options = Vec::new();
    let mut next = first.position;
    for own in generics {
        let position = if is_tied(own, generics) {
            first.position
        } else {
            next
        };
        let types = candidates(api, own, Place { position, ..first });
        let is_element = |ty: &Ty| {
            let is_nth = |owns| *ty == first.elements.nth(position, owns);
            is_nth(true)
                || is_nth(false)
                || own.constant.is_some() && first.elements == Elements::Lengths
        };
        next += usize::from(types.first().is_some_and(is_element));
        if !fixed.contains_key(&own.name) {
            options.push((&own.name, types));
        }
    }
    let most = options.iter().map(|(_, types)| types.len()).max();
    let attempt = |index: usize| {
        let mut bindings = fixed.clone();
        for (name, types) in &options {
            bindings.insert((*name).clone(), types.get(index).or(types.last())?.clone());
        }
        Some(bindings)
    };
    let all = (0..most.unwrap_or(1).min(ATTEMPTS)).filter_map(attempt);
    all.filter(|bindings| !is_circular(bindings)).collect()
}

/// Whether a bound such as `K: Borrow<Q>` ties a parameter to another, so that both must be one type.
fn is_tied(generic: &Generic, all: &[Generic]) -> bool {
    let ties = |own: &Generic, to: Option<&str>| {
        let is_other = |ty: &Ty| matches!(&ty.kind, Kind::Parameter(name) if *name != own.name && to.is_none_or(|to| to == name));
        let compares = |bound: &&Bound| {
            matches!(&*bound.name, "Borrow" | "PartialEq" | "PartialOrd" | "From")
                || OPERATORS.contains(&bound.name.trim_end_matches("Assign"))
                || bound.library.is_none() && own.name != "Self"
        };
        (own.bounds.iter().filter(compares)).any(|bound| bound.args.iter().any(is_other))
    };
    ties(generic, None) || all.iter().any(|own| ties(own, Some(&generic.name)))
}

/// Whether the types of some parameters contain each other.
fn is_circular(bindings: &Bindings) -> bool {
    let mut open = bindings.iter().collect_vec();
    loop {
        let before = open.clone();
        let is_open = |part: &Ty| matches!(&part.kind, Kind::Parameter(name) if before.iter().any(|(own, _)| *own == name));
        open.retain(|(_, ty)| ty.has(&is_open));
        if open.len() == before.len() {
            return !open.is_empty();
        }
    }
}

/// What to fix for each instance of a function that is explored.
pub(super) fn instances(api: &Api, function: &Function) -> Vec<Bindings> {
    let single = |name: &String, ty: Ty| Bindings::from([(name.clone(), ty)]);
    for own in &function.generics {
        let known = own
            .bounds
            .iter()
            .filter(|it| api.paths.contains_key(&it.id));
        let impls = known.flat_map(|bound| api.impls_of(bound));
        let impls = impls.filter(|it| it.generics.is_empty());
        let (imported, own_impls): (Vec<_>, Vec<_>) = impls.partition(|it| it.is_imported);
        // Those that own memory reach the most code.
        let imported = imported
            .into_iter()
            .sorted_by_key(|it| it.ty != Ty::string());
        let impls = own_impls
            .into_iter()
            .chain(imported.take(IMPORTED_INSTANCES));
        let types = impls.map(|it| it.ty.clone()).unique();
        let types = types
            .filter(|ty| may_fit(api, ty, &own.bounds))
            .collect_vec();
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
        own.constant.is_none()
            && can_own(own)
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

fn can_own(generic: &Generic) -> bool {
    let has = |bound: &Bound| {
        OWNER_TRAITS
            .split_whitespace()
            .any(|name| name == bound.name)
    };
    generic.bounds.iter().all(has)
}

/// False if a type lacks one of the traits whose impls are all known.
pub(super) fn may_fit(api: &Api, ty: &Ty, bounds: &[Bound]) -> bool {
    fits_within(api, ty, bounds, DEPTH)
}

fn fits_within(api: &Api, ty: &Ty, bounds: &[Bound], depth: usize) -> bool {
    let is_open = ty.has(&|part| matches!(part.kind, Kind::Parameter(_) | Kind::Associated(_)));
    let applies = |own: &Impl| {
        let mut given = Bindings::new();
        own.ty.unify(ty, &mut given)
            && own.generics.iter().all(|generic| {
                let ty = given.get(&generic.name);
                ty.is_none_or(|ty| fits_within(api, ty, &generic.bounds, depth - 1))
            })
    };
    let has = |bound: &Bound| {
        matches!(&ty.kind, Kind::StandIn(all) if all.iter().any(|own| own.id == bound.id))
            || api.impls_of(bound).iter().any(applies)
    };
    let mut known = bounds.iter().filter(|own| api.paths.contains_key(&own.id));
    is_open || depth == 0 || known.all(has)
}

/// The type for an associated type of a stand-in.
pub(super) fn associated(api: &Api, generic: &Generic, depth: usize) -> Option<Ty> {
    implementors_of(api, generic, depth).into_iter().next()
}

/// The types that meet all of some bounds, the best first.
fn implementors_of(api: &Api, generic: &Generic, depth: usize) -> Vec<Ty> {
    // Only a stand-in is sure to have the associated types that a bound asks for.
    let is_tied = |own: &Bound| own.library.is_none() && !own.bindings.is_empty();
    let elements = if generic.bounds.iter().any(is_tied) {
        Elements::Misbehaving
    } else {
        Elements::Owners
    };
    let place = Place {
        elements,
        position: 0,
        depth,
    };
    candidates(api, generic, place)
}

fn candidates(api: &Api, generic: &Generic, place: Place) -> Vec<Ty> {
    match &generic.constant {
        Some(ty) if ty.is_plain("bool") => return vec![Ty::plain("true")],
        Some(_) if place.elements == Elements::Lengths => {
            return vec![Ty::plain(["0", "3"][place.position % 2])];
        }
        Some(_) => return [CAPACITY, 8, 1].map(|n| Ty::plain(&n.to_string())).into(),
        None => {}
    }
    // The crate's own traits narrow the choice most.
    let bounds = generic
        .bounds
        .iter()
        .sorted_by_key(|own| own.library.is_some());
    let mut types = bounds
        .flat_map(|bound| implementors_at(api, bound, place))
        .collect_vec();
    types.sort_by_key(|ty| !may_fit(api, ty, &generic.bounds));
    types.splice(..0, numeral(api, generic));
    let is_plain = can_own(generic) || generic.bounds.iter().all(is_numeric);
    if !is_plain && let Some(generated) = stand_ins::for_parameter(api, generic, place.depth.min(2))
    {
        let fitting = types
            .iter()
            .take_while(|ty| may_fit(api, ty, &generic.bounds));
        let is_first = place.elements == Elements::Misbehaving && stand_ins::is_telling(generic);
        let at = if is_first { 0 } else { fitting.count().min(2) };
        let smaller = stand_ins::with_small_constants(api, &generated);
        // The traits of the standard library are those of callers' tools, and not of their data.
        let is_data = generic.bounds.iter().any(|own| own.library.is_none());
        let empty = stand_ins::without_room(&generated).filter(|_| is_data && place.position == 0);
        types.insert(at, generated);
        match place.elements {
            Elements::Shifted => _ = types.splice(..0, smaller),
            Elements::Empty => _ = types.splice(..0, empty),
            _ => {}
        }
    }
    if is_plain || types.is_empty() {
        types.push(place.elements.nth(place.position, can_own(generic)));
    }
    if types.len() == 1 && types[0].args.is_empty() || is_plain {
        types.extend(["u32", "u8", "f64"].map(Ty::plain));
        types.push(Ty::string());
    }
    types.into_iter().unique().collect()
}

/// Code that predates const generics takes a length as a type. The simplest type that fits is zero,
/// with which a container does nothing.
fn numeral(api: &Api, generic: &Generic) -> Option<Ty> {
    let is_asked_for = |ty: &Ty| {
        let bounds = generic.bounds.iter().filter(|own| own.library.is_none());
        (bounds.flat_map(|bound| api.impls_of(bound))).any(|own| own.ty.kind == ty.kind)
    };
    let small = api.numerals.iter().filter(|(value, _)| *value == CAPACITY);
    let mut types = small.map(|(_, ty)| ty);
    types
        .find(|ty| is_asked_for(ty) && may_fit(api, ty, &generic.bounds))
        .cloned()
}

/// Whether a trait is one that the standard library gives to numbers.
fn is_numeric(bound: &Bound) -> bool {
    bound.name == "Copy"
        || OWNER_TRAITS
            .split_whitespace()
            .any(|name| name == bound.name)
}

/// The type of the value behind a `dyn` of this trait.
pub(super) fn behind_dyn(api: &Api, bound: &Bound) -> Option<Ty> {
    let generic = Generic::new("dyn", vec![bound.clone()]);
    // One such as `Box<dyn Trait>` could only be built from another of its kind, without end.
    let is_dyn = |part: &Ty| matches!(part.kind, Kind::Dyn(_));
    let mut all = implementors_of(api, &generic, 2).into_iter();
    all.find(|ty| !ty.has(&is_dyn))
}

/// Types that have a trait, where that narrows the choice.
fn implementors_at(api: &Api, bound: &Bound, place: Place) -> Vec<Ty> {
    let bytes = Ty::vec(&Ty::plain("u8"));
    let cursor = Ty::library("std::io::Cursor", [bytes.clone()]);
    let range = |ty: &Ty| Ty::library("std::ops::Range", [ty.clone()]);
    let library = bound.library.as_deref().unwrap_or_default();
    match (library, &bound.args[..]) {
        ("", _) => own_implementors(api, bound, place),
        ("std::ops::Fn" | "std::ops::FnMut" | "std::ops::FnOnce", inputs) => {
            let result = bound.binding("Output").cloned().unwrap_or_else(Ty::unit);
            vec![Ty::new(Kind::Closure, [inputs, &[result]].concat())]
        }
        ("Iterator" | "IntoIterator" | "ExactSizeIterator" | "DoubleEndedIterator", _) => {
            let items = |item| Ty::library("Items", [item]);
            match bound.binding("Item") {
                Some(item) => vec![items(item.clone())],
                None => [
                    place.elements.nth(place.position, true),
                    Ty::plain("u32"),
                    Ty::plain("u8"),
                ]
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
        ("std::io::Read" | "std::io::BufRead" | "std::io::Seek", _) => {
            vec![Ty::library("Reader", []), cursor]
        }
        ("std::io::Write", _) => vec![bytes],
        ("std::fmt::Write", _) => vec![Ty::string()],
        ("std::ops::RangeBounds", [index]) => vec![range(index)],
        ("std::slice::SliceIndex", _) => vec![Ty::plain("usize"), range(&Ty::plain("usize"))],
        ("std::hash::Hasher", _) => vec![Ty::library("std::hash::DefaultHasher", [])],
        ("std::hash::BuildHasher", _) => vec![Ty::library("std::hash::RandomState", [])],
        _ => Vec::new(),
    }
}

fn own_implementors(api: &Api, bound: &Bound, place: Place) -> Vec<Ty> {
    let needs_others = |own: &Impl| {
        let mut bounds = own.generics.iter().flat_map(|generic| &generic.bounds);
        bounds.any(|bound| bound.library.is_none())
    };
    // Further down, fewer choices keep the search small.
    let (breadth, choices) = if place.depth == DEPTH {
        (ATTEMPTS, 3)
    } else {
        (2, 1)
    };
    let depth = place.depth.saturating_sub(1);
    let impls = api.impls_of(bound).iter();
    let impls = impls.filter(|own| place.depth > 0 || !needs_others(own));
    let impls = impls.sorted_by_key(|own| {
        let other_length = own.ty.kind == Kind::Array
            && !own.ty.args[1].is_plain(&CAPACITY.to_string())
            && !matches!(own.ty.args[1].kind, Kind::Parameter(_));
        (
            !api.is_nameable(&own.ty),
            own.is_imported,
            needs_others(own),
            other_length,
        )
    });
    let mut types = Vec::new();
    for own in impls.take(breadth) {
        let mut given = Bindings::new();
        for (ours, theirs) in own.of_trait.args.iter().zip(&bound.args) {
            ours.unify(theirs, &mut given);
        }
        for (name, ours) in &own.associated {
            if let Some(theirs) = bound.binding(name) {
                ours.unify(theirs, &mut given);
            }
        }
        // What the bound gives is in terms of other parameters, which may have the impl's names.
        let marker = |name: &String| (name.clone(), Ty::parameter(&format!("given {name}")));
        let marked = |(name, ty): (&String, &Ty)| (format!("given {name}"), ty.clone());
        let fixed = given.keys().map(marker).collect();
        let given = given.iter().map(marked).collect();
        let attempts = attempts_within(api, &own.generics, &fixed, Place { depth, ..place });
        for bindings in attempts.iter().take(choices) {
            types.push(api.substitute(&own.ty, bindings).replaced(&given));
        }
    }
    types
}
