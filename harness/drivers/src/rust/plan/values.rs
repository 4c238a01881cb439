//! How to build a valid value of a type that the language or the standard library defines.

use std::collections::HashMap;
use std::rc::Rc;

use ucsan_model::driver::{Fields, Holder, Make, Piece};

use super::conversions::{CONVERSIONS, Source, c_type};
use super::graph::{self, Form, Found, Graph};
use super::harmless::Harmless;
use super::own::Callee;
use super::{answers, generics, stand_ins};
use crate::rust::api::{Api, Id, Kind, Ty};
use crate::rust::source::read;

/// The most elements of a collection that are built one by one.
const LIST_LENGTH: u8 = 4;
const ARRAY_LENGTH: usize = 32;

pub(super) struct Planner<'a> {
    pub api: &'a Api,
    pub harmless: &'a Harmless,
    pub graph: Graph,
    /// What has been planned, by type and by how many of the crate's own types enclose it.
    known: HashMap<(Ty, usize), Found>,
    /// For each of the crate's types, the functions that may build or change a value of it.
    pub callable: HashMap<Id, Rc<[Callee<'a>]>>,
}

/// The type that owns a value of an unsized one.
pub(super) fn owned(api: &Api, ty: &Ty) -> Option<Ty> {
    Some(match (&ty.kind, ty.library_path()) {
        (Kind::Slice, _) => Ty::vec(ty.args.first()?),
        (Kind::Dyn(bound), _) => generics::behind_dyn(api, bound)?,
        (_, Some("std::ffi::CStr")) => Ty::library("std::ffi::CString", []),
        (_, Some("std::ffi::OsStr")) => Ty::library("std::ffi::OsString", []),
        (_, Some("std::path::Path")) => Ty::library("std::path::PathBuf", []),
        _ if ty.is_plain("str") => Ty::string(),
        _ => return None,
    })
}

/// An expression with `$` for each of `nodes` in turn.
pub(super) fn code(template: &str, nodes: &[usize], sets: Option<Fields>) -> Form {
    let pieces = pieces(template, nodes);
    Form::Make(Make::Code {
        pieces,
        sets,
        function: None,
    })
}

pub(super) fn pieces(template: &str, nodes: &[usize]) -> Vec<Piece> {
    let (mut pieces, mut nodes) = (Vec::new(), nodes.iter());
    for text in template.split('$') {
        pieces.extend((!text.is_empty()).then(|| Piece::Text(text.into())));
        pieces.extend(nodes.next().map(|&node| Piece::Node(node)));
    }
    pieces
}

/// A list of `count` places for [`code`] to fill.
pub(super) fn holes(count: usize) -> String {
    vec!["$"; count].join(", ")
}

impl<'a> Planner<'a> {
    pub fn new(api: &'a Api, harmless: &'a Harmless) -> Self {
        Self {
            api,
            harmless,
            graph: Graph::default(),
            known: HashMap::new(),
            callable: HashMap::new(),
        }
    }

    pub fn signature(&self, ty: &Ty) -> String {
        format!("() -> {}", self.api.spell_static(ty))
    }

    pub fn value(&mut self, ty: &Ty, depth: usize) -> Found {
        // Only the crate's own types are built in fewer ways further down.
        let nests = ty.has(&|part| matches!(part.kind, Kind::Own(_) | Kind::Dyn(_)));
        let key = (ty.clone(), if nests { depth } else { 0 });
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        self.define(ty);
        let found = match self.only_from_calls(ty, depth) {
            Some(node) => Ok(node),
            None => self.build(ty, depth),
        };
        self.known.insert(key, found.clone());
        found
    }

    /// Lets the input pick among those of `options` that came to something.
    pub fn choice(&mut self, ty: &Ty, mut options: Vec<Found>) -> Found {
        options.push(self.unknown(ty));
        self.graph.join(&self.signature(ty), options, graph::choice)
    }

    pub fn unknown(&self, ty: &Ty) -> Found {
        let spelt = self.api.spell(ty);
        Err(format!("no way is known to build a `{spelt}`"))
    }

    pub fn add(&mut self, ty: &Ty, make: Make) -> Found {
        Ok(self.graph.add(&self.signature(ty), Form::Make(make)))
    }

    fn compose(&mut self, ty: &Ty, template: &str, parts: &[Ty], depth: usize) -> Found {
        let nodes = parts.iter().map(|part| self.value(part, depth));
        let form = code(template, &nodes.collect::<Result<Vec<_>, _>>()?, None);
        Ok(self.graph.add(&self.signature(ty), form))
    }

    pub fn buffer(&mut self, ty: &Ty, element: &str, holder: Holder) -> Found {
        let element = element.to_owned();
        self.add(ty, Make::Buffer { element, holder })
    }

    fn build(&mut self, ty: &Ty, depth: usize) -> Found {
        match (&ty.kind, &ty.args[..]) {
            (Kind::Plain(name), _) if ty.number().is_some() || name == "char" => {
                self.add(ty, Make::Scalar(name.clone()))
            }
            (Kind::Own(id), _) => self.own(*id, ty, depth),
            (Kind::StandIn(_), _) => {
                let template = stand_ins::template(self.api, ty);
                let parts = Vec::from_iter(template.contains('$').then(|| Ty::plain("u8")));
                self.compose(ty, &template, &parts, depth)
            }
            (Kind::Library { path, .. }, _) => self.library(ty, path, depth),
            (&Kind::Reference { mutable, .. }, [target]) => {
                self.reference(ty, target, mutable, depth)
            }
            (&Kind::Pointer { mutable }, [_]) => {
                let templates = if mutable {
                    [
                        "std::ptr::from_mut(leak($))",
                        "std::ptr::null_mut()",
                        "dangling().cast()",
                    ]
                } else {
                    [
                        "std::ptr::from_ref(leak($))",
                        "std::ptr::null()",
                        "dangling().cast_const().cast()",
                    ]
                };
                let options = vec![
                    self.compose(ty, templates[0], &ty.args, depth),
                    self.compose(ty, templates[1], &[], depth),
                    self.compose(ty, templates[2], &[], depth),
                ];
                self.choice(ty, options)
            }
            (Kind::Array, [element, length]) => {
                match (element.number(), self.api.spell(length).parse()) {
                    (Some(element), Ok(length)) => self.buffer(ty, element, Holder::Array(length)),
                    (None, Ok(length @ ..=ARRAY_LENGTH)) => {
                        let elements = vec![element.clone(); length];
                        self.compose(ty, &format!("[{}]", holes(length)), &elements, depth)
                    }
                    _ => self.unknown(ty),
                }
            }
            (Kind::Tuple, members @ [_]) => self.compose(ty, "($,)", members, depth),
            (Kind::Tuple, members) => {
                self.compose(ty, &format!("({})", holes(members.len())), members, depth)
            }
            (Kind::Closure | Kind::Function, [inputs @ .., result]) => {
                self.closure(ty, inputs, result, depth)
            }
            _ => self.unknown(ty),
        }
    }

    /// A closure or a function pointer. It reads what it is lent, but for stand-ins, whose methods
    /// would take answers that a reproducer's do not.
    fn closure(&mut self, ty: &Ty, inputs: &[Ty], result: &Ty, depth: usize) -> Found {
        let (mut names, mut reads) = (Vec::new(), String::new());
        for (index, input) in inputs.iter().enumerate() {
            let is_lent = matches!(input.kind, Kind::Reference { .. });
            if is_lent && !input.has(&|part| matches!(part.kind, Kind::StandIn(_))) {
                names.push(format!("lent{index}"));
                reads += &(read(&names[index]) + " ");
            } else {
                names.push("_".into());
            }
        }
        let (names, spelt) = (names.join(", "), self.api.spell(ty));
        let closure = |end: &str| match &*reads {
            "" => format!("|{names}| {end}"),
            _ => format!("|{names}| {{ {reads}{end} }}"),
        };
        if ty.kind == Kind::Function {
            let closure = closure(&format!("{{ tick(); {} }}", answers::any(self.api, result)));
            self.compose(
                ty,
                &format!("{{ let f: {spelt} = {closure}; f }}"),
                &[],
                depth,
            )
        } else if *result == Ty::unit() {
            let template = format!("{{ let f: {spelt} = Box::new({}); f }}", closure("tick()"));
            self.compose(ty, &template, &[], depth)
        } else {
            let results = vec![result.clone(); LIST_LENGTH.into()];
            let template = format!(
                "{{ let reply = replies(vec![{}]); let f: {spelt} = Box::new(move {}); f }}",
                holes(results.len()),
                closure("reply()")
            );
            self.compose(ty, &template, &results, depth)
        }
    }

    /// What it refers to is a heap block of exactly that size, which nothing else refers to.
    fn reference(&mut self, ty: &Ty, target: &Ty, mutable: bool, depth: usize) -> Found {
        if target.kind == Kind::Slice
            && let Some(element) = target.args[0].number()
        {
            let holder = if mutable {
                Holder::MutableSlice
            } else {
                Holder::Slice
            };
            return self.buffer(ty, element, holder);
        }
        let borrow = if mutable { "&mut " } else { "&" };
        match owned(self.api, target) {
            Some(holder) if !matches!(target.kind, Kind::Dyn(_)) => {
                self.compose(ty, &format!("{borrow}**leak($)"), &[holder], depth)
            }
            holder => {
                let holder = holder.unwrap_or(target.clone());
                self.compose(ty, &format!("{borrow}*leak($)"), &[holder], depth)
            }
        }
    }

    fn library(&mut self, ty: &Ty, path: &str, depth: usize) -> Found {
        let first = ty.args.first();
        match (path, first, first.and_then(|first| owned(self.api, first))) {
            ("String", ..) => return self.add(ty, Make::Text),
            ("Owner", padding, _) => {
                let template = match padding {
                    Some(padding) => format!("padded::<{}>($)", self.api.spell(padding)),
                    None => "owner($)".into(),
                };
                return self.compose(ty, &template, &[Ty::plain("u8")], depth);
            }
            ("Items", Some(element), _) => {
                let items = self.value(&Ty::vec(element), depth)?;
                let bound = self.value(&Ty::plain("u8"), depth)?;
                return self.add(ty, Make::Items { items, bound });
            }
            ("std::pin::Pin", Some(pointer), _) if pointer.library_path() == Some("Box") => {
                return self.compose(ty, "Box::into_pin($)", &ty.args, depth);
            }
            ("std::pin::Pin", Some(pointer), _)
                if matches!(pointer.kind, Kind::Reference { mutable: true, .. }) =>
            {
                return self.compose(ty, "std::pin::Pin::static_mut($)", &ty.args, depth);
            }
            ("Vec", Some(element), _) => {
                if let Some(element) = element.number() {
                    return self.buffer(ty, element, Holder::Vec);
                }
                let most = LIST_LENGTH;
                return match self.value(element, depth) {
                    Ok(item) => self.add(ty, Make::List { item, most }),
                    // An empty vector ends a recursive type, as at the leaves of a tree.
                    Err(_) if depth > 0 => self.compose(ty, "Vec::new()", &[], depth),
                    error => error,
                };
            }
            (
                "Box" | "std::rc::Rc" | "std::sync::Arc" | "std::borrow::Cow",
                Some(target),
                Some(holder),
            ) => {
                let template = match target.kind {
                    Kind::Dyn(_) => format!("{path}::new($) as {}", self.api.spell(ty)),
                    _ => format!("<{}>::from($)", self.api.spell(ty)),
                };
                return self.compose(ty, &template, &[holder], depth);
            }
            _ => {}
        }
        let source = |source: &Source| {
            Some(match source {
                Source::First => first?.clone(),
                Source::Second => ty.args.get(1)?.clone(),
                Source::VecOfFirst => Ty::vec(first?),
                Source::VecOfPairs => Ty::vec(&Ty::new(Kind::Tuple, ty.args.get(..2)?)),
                Source::Text => Ty::string(),
                Source::Bytes => Ty::vec(&Ty::plain("u8")),
                Source::Plain(name) => Ty::plain(name),
            })
        };
        let mut options = Vec::new();
        for (name, template, sources) in CONVERSIONS {
            if *name == path.trim_start_matches("std::")
                && let Some(parts) = sources.iter().map(source).collect::<Option<Vec<_>>>()
            {
                options.push(self.compose(ty, template, &parts, depth));
            }
        }
        if let Some(alias) = c_type(path) {
            return self.value(&Ty::plain(alias), depth);
        }
        self.choice(ty, options)
    }
}
