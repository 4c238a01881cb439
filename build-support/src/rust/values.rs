//! How to build a valid value of a type that the language or the standard library defines.
//!
//! To add a type of the library, add a row to `CONVERSIONS`.

use std::collections::HashMap;

use ucsan_model::driver::{Holder, Make, Piece};

use super::api::Api;
use super::generics;
use super::graph::{self, Form, Found, Graph};
use super::ty::{Kind, Ty};

/// The most elements of a collection that are built one by one.
const LIST_LENGTH: u8 = 4;
const ARRAY_LENGTH: usize = 32;

/// What a library type is made from. `First` and `Second` are its generic arguments.
#[derive(Clone, Copy)]
enum Source {
    First,
    Second,
    VecOfFirst,
    VecOfPairs,
    Text,
    Bytes,
    Plain(&'static str),
}

/// A type's path without `std::`, and an expression with `$` for each of its sources in turn.
const CONVERSIONS: &[(&str, &str, &[Source])] = {
    use Source::*;
    &[
        ("Option", "None", &[]),
        ("Option", "Some($)", &[First]),
        ("result::Result", "Ok($)", &[First]),
        ("result::Result", "Err($)", &[Second]),
        ("Box", "Box::new($)", &[First]),
        ("rc::Rc", "std::rc::Rc::new($)", &[First]),
        ("sync::Arc", "std::sync::Arc::new($)", &[First]),
        ("sync::Mutex", "std::sync::Mutex::new($)", &[First]),
        ("cell::Cell", "std::cell::Cell::new($)", &[First]),
        ("cell::RefCell", "std::cell::RefCell::new($)", &[First]),
        (
            "cell::UnsafeCell",
            "std::cell::UnsafeCell::new($)",
            &[First],
        ),
        ("pin::Pin", "std::pin::Pin::new($)", &[First]),
        (
            "mem::ManuallyDrop",
            "std::mem::ManuallyDrop::new($)",
            &[First],
        ),
        (
            "mem::MaybeUninit",
            "std::mem::MaybeUninit::new($)",
            &[First],
        ),
        ("mem::MaybeUninit", "std::mem::MaybeUninit::uninit()", &[]),
        ("marker::PhantomData", "std::marker::PhantomData", &[]),
        ("ptr::NonNull", "std::ptr::NonNull::from(leak($))", &[First]),
        ("num::Wrapping", "std::num::Wrapping($)", &[First]),
        (
            "num::NonZero",
            "std::num::NonZero::new($).unwrap()",
            &[First],
        ),
        (
            "num::NonZeroU8",
            "std::num::NonZeroU8::new($).unwrap()",
            &[Plain("u8")],
        ),
        (
            "num::NonZeroU16",
            "std::num::NonZeroU16::new($).unwrap()",
            &[Plain("u16")],
        ),
        (
            "num::NonZeroU32",
            "std::num::NonZeroU32::new($).unwrap()",
            &[Plain("u32")],
        ),
        (
            "num::NonZeroU64",
            "std::num::NonZeroU64::new($).unwrap()",
            &[Plain("u64")],
        ),
        (
            "num::NonZeroUsize",
            "std::num::NonZeroUsize::new($).unwrap()",
            &[Plain("usize")],
        ),
        ("cmp::Ordering", "i8::cmp(&$, &0)", &[Plain("i8")]),
        ("ops::Range", "($..$)", &[First, First]),
        ("ops::RangeInclusive", "($..=$)", &[First, First]),
        ("ops::RangeFrom", "($..)", &[First]),
        ("ops::RangeTo", "(..$)", &[First]),
        ("ops::RangeFull", "(..)", &[]),
        (
            "time::Duration",
            "std::time::Duration::from_nanos($)",
            &[Plain("u64")],
        ),
        (
            "alloc::Layout",
            "std::alloc::Layout::from_size_align($, 1 << ($ % 8)).unwrap()",
            &[Plain("usize"), Plain("u8")],
        ),
        (
            "collections::VecDeque",
            "std::collections::VecDeque::from($)",
            &[VecOfFirst],
        ),
        (
            "collections::BinaryHeap",
            "std::collections::BinaryHeap::from($)",
            &[VecOfFirst],
        ),
        (
            "collections::BTreeSet",
            "std::collections::BTreeSet::from_iter($)",
            &[VecOfFirst],
        ),
        (
            "collections::HashSet",
            "std::collections::HashSet::from_iter($)",
            &[VecOfFirst],
        ),
        (
            "collections::BTreeMap",
            "std::collections::BTreeMap::from_iter($)",
            &[VecOfPairs],
        ),
        (
            "collections::HashMap",
            "std::collections::HashMap::from_iter($)",
            &[VecOfPairs],
        ),
        ("hash::RandomState", "std::hash::RandomState::new()", &[]),
        (
            "hash::DefaultHasher",
            "std::hash::DefaultHasher::new()",
            &[],
        ),
        (
            "ffi::CString",
            "std::ffi::CString::new::<Vec<u8>>($).unwrap()",
            &[Bytes],
        ),
        ("ffi::OsString", "std::ffi::OsString::from($)", &[Text]),
        ("path::PathBuf", "std::path::PathBuf::from($)", &[Text]),
        ("io::Cursor", "std::io::Cursor::new($)", &[First]),
        ("Owner", "owner($)", &[Plain("u8")]),
        ("Items", "items_claiming($, $)", &[VecOfFirst, Plain("u8")]),
        ("Reader", "Reader(Vec::leak($))", &[Bytes]),
    ]
};

pub(super) struct Planner<'a> {
    pub api: &'a Api,
    pub graph: Graph,
    /// By type, and by how many of the crate's own types enclose it.
    known: HashMap<(Ty, usize), Found>,
}

/// The type that owns a value of an unsized one.
pub(super) fn owned(api: &Api, ty: &Ty) -> Option<Ty> {
    Some(match (&ty.kind, ty.library_path()) {
        (Kind::Slice, _) => Ty::vec(ty.args.first()?),
        (Kind::Dyn(bound), _) => generics::implementors(api, bound, 2).into_iter().next()?,
        (_, Some("std::ffi::CStr")) => Ty::library("std::ffi::CString", []),
        (_, Some("std::ffi::OsStr")) => Ty::library("std::ffi::OsString", []),
        (_, Some("std::path::Path")) => Ty::library("std::path::PathBuf", []),
        _ if ty.is_plain("str") => Ty::library("String", []),
        _ => return None,
    })
}

/// An expression with `$` for each of `nodes` in turn.
pub(super) fn code(template: &str, nodes: &[usize], private: Option<String>) -> Form {
    let (mut pieces, mut nodes) = (Vec::new(), nodes.iter());
    for text in template.split('$') {
        pieces.extend((!text.is_empty()).then(|| Piece::Text(text.into())));
        pieces.extend(nodes.next().map(|&node| Piece::Node(node)));
    }
    Form::Make(Make::Code { pieces, private })
}

impl<'a> Planner<'a> {
    pub fn new(api: &'a Api) -> Self {
        let (graph, known) = Default::default();
        Self { api, graph, known }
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
        let found = self.build(ty, depth);
        self.known.insert(key, found.clone());
        found
    }

    pub fn values<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t Ty>,
        depth: usize,
    ) -> Result<Vec<usize>, String> {
        types.into_iter().map(|ty| self.value(ty, depth)).collect()
    }

    pub fn unknown(&self, ty: &Ty) -> Found {
        Err(format!(
            "no way is known to build a `{}`",
            self.api.spell(ty)
        ))
    }

    fn add(&mut self, ty: &Ty, make: Make) -> Found {
        Ok(self.graph.add(&self.signature(ty), Form::Make(make)))
    }

    fn compose(&mut self, ty: &Ty, template: &str, parts: &[Ty], depth: usize) -> Found {
        let nodes = self.values(parts, depth)?;
        Ok(self
            .graph
            .add(&self.signature(ty), code(template, &nodes, None)))
    }

    fn buffer(&mut self, ty: &Ty, element: &str, holder: Holder) -> Found {
        let element = element.to_owned();
        self.add(ty, Make::Buffer { element, holder })
    }

    fn build(&mut self, ty: &Ty, depth: usize) -> Found {
        let holes = |count: usize| vec!["$"; count].join(", ");
        match (&ty.kind, &ty.args[..]) {
            (Kind::Plain(name), _) if ty.number().is_some() || name == "char" => {
                self.add(ty, Make::Scalar(name.clone()))
            }
            (Kind::Own(id), _) => self.own(*id, ty, depth),
            (Kind::Library { path, .. }, _) => self.library(ty, path, depth),
            (&Kind::Reference { mutable, .. }, [target]) => {
                self.reference(ty, target, mutable, depth)
            }
            (&Kind::Pointer { mutable }, [target]) => {
                let (null, from) = if mutable {
                    ("null_mut", "from_mut")
                } else {
                    ("null", "from_ref")
                };
                let options = vec![
                    self.compose(
                        ty,
                        &format!("std::ptr::{from}(leak($))"),
                        std::slice::from_ref(target),
                        depth,
                    ),
                    self.compose(ty, &format!("std::ptr::{null}()"), &[], depth),
                ];
                self.graph.join(&self.signature(ty), options, graph::choice)
            }
            (Kind::Array, [element, length]) => {
                match (element.number(), self.api.spell(length).parse()) {
                    (Some(element), Ok(length)) => self.buffer(ty, element, Holder::Array(length)),
                    (None, Ok(length @ ..=ARRAY_LENGTH)) => self.compose(
                        ty,
                        &format!("[{}]", holes(length)),
                        &vec![element.clone(); length],
                        depth,
                    ),
                    _ => self.unknown(ty),
                }
            }
            (Kind::Tuple, members @ [_]) => self.compose(ty, "($,)", members, depth),
            (Kind::Tuple, members) => {
                self.compose(ty, &format!("({})", holes(members.len())), members, depth)
            }
            (Kind::Closure | Kind::Function, [inputs @ .., result]) => {
                let (head, spelt) = (
                    format!("|{}|", vec!["_"; inputs.len()].join(", ")),
                    self.api.spell(ty),
                );
                if ty.kind == Kind::Function {
                    let template = format!("({head} {{ tick(); Default::default() }}) as {spelt}");
                    self.compose(ty, &template, &[], depth)
                } else if *result == Ty::unit() {
                    self.compose(
                        ty,
                        &format!("Box::new({head} tick()) as {spelt}"),
                        &[],
                        depth,
                    )
                } else {
                    let results = vec![result.clone(); LIST_LENGTH.into()];
                    let template = format!(
                        "{{ let reply = replies(vec![{}]); let f: {spelt} = Box::new(move {head} reply()); f }}",
                        holes(results.len())
                    );
                    self.compose(ty, &template, &results, depth)
                }
            }
            _ => self.unknown(ty),
        }
    }

    /// What it refers to is a heap block of exactly that size, which nothing else refers to.
    fn reference(&mut self, ty: &Ty, target: &Ty, mutable: bool, depth: usize) -> Found {
        let element = target.args.first().filter(|_| target.kind == Kind::Slice);
        if let Some(element) = element.and_then(Ty::number) {
            return self.buffer(
                ty,
                element,
                if mutable {
                    Holder::MutableSlice
                } else {
                    Holder::Slice
                },
            );
        }
        let borrow = if mutable { "&mut " } else { "&" };
        match owned(self.api, target) {
            Some(holder) if !matches!(target.kind, Kind::Dyn(_)) => {
                self.compose(ty, &format!("{borrow}**leak($)"), &[holder], depth)
            }
            holder => self.compose(
                ty,
                &format!("{borrow}*leak($)"),
                &[holder.unwrap_or(target.clone())],
                depth,
            ),
        }
    }

    fn library(&mut self, ty: &Ty, path: &str, depth: usize) -> Found {
        let first = ty.args.first();
        match (path, first, first.and_then(|first| owned(self.api, first))) {
            ("String", ..) => return self.add(ty, Make::Text),
            ("Vec", Some(element), _) => {
                if let Some(element) = element.number() {
                    return self.buffer(ty, element, Holder::Vec);
                }
                return match self.value(element, depth) {
                    Ok(item) => self.add(
                        ty,
                        Make::List {
                            item,
                            most: LIST_LENGTH,
                        },
                    ),
                    // As at the leaves of a tree.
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
                Source::Text => Ty::library("String", []),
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
        options.push(self.unknown(ty));
        self.graph.join(&self.signature(ty), options, graph::choice)
    }
}

/// The primitive behind one of the library's names for C's types.
fn c_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once("::c_")?.1 {
        "char" | "schar" => "i8",
        "uchar" => "u8",
        "short" => "i16",
        "ushort" => "u16",
        "int" => "i32",
        "uint" => "u32",
        "long" | "longlong" => "i64",
        "ulong" | "ulonglong" => "u64",
        "float" => "f32",
        "double" => "f64",
        _ => return None,
    })
}
