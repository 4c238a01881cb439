//! The traits of the standard library that a generated stand-in can have. To add one, add a row.

use crate::rust::api::{Bound, Generic, Kind, Method, Trait, Ty};

/// The traits that every stand-in has, but for `Copy`, which it has on demand.
const GIVEN: &str = "Any Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd RefUnwindSafe \
    Send Sized Sync Unpin UnwindSafe";

pub(super) fn is_given(bound: &Bound) -> bool {
    let is_of_self = bound.args.iter().all(|ty| ty.is_plain("Self"));
    bound.library.is_some() && is_of_self && GIVEN.split_whitespace().any(|own| own == bound.name)
}

/// A trait's one parameter, if it has one, is `A`.
pub(super) fn definition(bound: &Bound) -> Option<Trait> {
    let library = |path: &str, arg: Ty| Ty::library(path, [arg]);
    let reference = |mutable, target: Ty| {
        let is_static = false;
        Ty::new(Kind::Reference { mutable, is_static }, [target])
    };
    let a = || Ty::parameter("A");
    let this = || Ty::parameter("Self");
    let own = |name: &str| Ty::new(Kind::Associated(name.into()), [this()]);
    let size = || Ty::plain("usize");
    let io = |ty| library("std::io::Result", ty);
    let bytes = || reference(false, Ty::new(Kind::Slice, [Ty::plain("u8")]));
    let end = || library("std::ops::Bound", reference(false, a()));
    let item = || library("Option", own("Item"));
    let hint = || Ty::new(Kind::Tuple, [size(), library("Option", size())]);
    let written = || Ty::library("std::fmt::Result", []);

    #[rustfmt::skip]
    let (supertrait, associated, methods) = match bound.library.as_deref()?.trim_start_matches("std::") {
        "AsRef" => ("", "", vec![("as_ref(&self) -> &A {", reference(false, a()))]),
        "AsMut" => ("", "", vec![("as_mut(&mut self) -> &mut A {", reference(true, a()))]),
        "borrow::Borrow" => ("", "", vec![("borrow(&self) -> &A {", reference(false, a()))]),
        "borrow::BorrowMut" => ("std::borrow::Borrow", "", vec![("borrow_mut(&mut self) -> &mut A {", reference(true, a()))]),
        "Into" => ("", "", vec![("into(self) -> A {", a())]),
        "From" => ("", "", vec![("from(_: A) -> Self {", this())]),
        "ops::Deref" => ("", "Target", vec![("deref(&self) -> &Self::Target {", reference(false, own("Target")))]),
        "ops::DerefMut" => ("std::ops::Deref", "", vec![("deref_mut(&mut self) -> &mut Self::Target {", reference(true, own("Target")))]),
        "ops::Index" => ("", "Output", vec![("index(&self, _: A) -> &Self::Output {", reference(false, own("Output")))]),
        "ops::IndexMut" => ("std::ops::Index", "", vec![("index_mut(&mut self, _: A) -> &mut Self::Output {", reference(true, own("Output")))]),
        "ops::RangeBounds" => ("", "", vec![
            ("start_bound(&self) -> std::ops::Bound<&A> {", end()),
            ("end_bound(&self) -> std::ops::Bound<&A> {", end()),
        ]),
        "Iterator" => ("", "Item", vec![
            ("next(&mut self) -> Option<Self::Item> {", item()),
            ("size_hint(&self) -> (usize, Option<usize>) {", hint()),
        ]),
        "DoubleEndedIterator" => ("Iterator", "", vec![("next_back(&mut self) -> Option<Self::Item> {", item())]),
        "ExactSizeIterator" => ("Iterator", "", vec![("len(&self) -> usize {", size())]),
        "iter::FusedIterator" => ("Iterator", "", vec![]),
        "Extend" => ("", "", vec![("extend<I: IntoIterator<Item = A>>(&mut self, items: I) { items.into_iter().for_each(drop);", Ty::unit())]),
        "iter::FromIterator" => ("", "", vec![("from_iter<I: IntoIterator<Item = A>>(items: I) -> Self { items.into_iter().for_each(drop);", this())]),
        "future::Future" => ("", "Output", vec![(
            "poll(self: std::pin::Pin<&mut Self>, _: &mut std::task::Context<'_>) -> std::task::Poll<Self::Output> {",
            library("std::task::Poll", own("Output")),
        )]),
        "fmt::Display" => ("", "", vec![("fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {", written())]),
        "fmt::Write" => ("", "", vec![("write_str(&mut self, text: &str) -> std::fmt::Result { (&&Shown(&text)).show();", written())]),
        "error::Error" => ("std::fmt::Display", "", vec![]),
        "hash::Hasher" => ("", "", vec![
            ("finish(&self) -> u64 {", Ty::plain("u64")),
            ("write(&mut self, bytes: &[u8]) { look_at(bytes);", Ty::unit()),
        ]),
        "io::Read" => ("", "", vec![("read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> { look_at(buffer);", io(size()))]),
        "io::BufRead" => ("std::io::Read", "", vec![
            ("fill_buf(&mut self) -> std::io::Result<&[u8]> {", io(bytes())),
            ("consume(&mut self, _: usize) {", Ty::unit()),
        ]),
        "io::Write" => ("", "", vec![
            ("write(&mut self, bytes: &[u8]) -> std::io::Result<usize> { (&&Shown(&bytes)).show();", io(size())),
            ("flush(&mut self) -> std::io::Result<()> {", io(Ty::unit())),
        ]),
        "io::Seek" => ("", "", vec![("seek(&mut self, _: std::io::SeekFrom) -> std::io::Result<u64> {", io(Ty::plain("u64")))]),
        _ => return None,
    };
    let parameters = Vec::from_iter(bound.args.first().map(|_| "A".to_owned()));
    let supertrait = (!supertrait.is_empty()).then(|| Bound {
        id: bound.id,
        library: Some(supertrait.into()),
        name: supertrait.rsplit("::").next().unwrap_or_default().into(),
        args: parameters.iter().map(|_| a()).collect(),
        bindings: Vec::new(),
    });
    let method = |(head, result)| Method {
        head: format!("fn {head}"),
        result,
    };
    Some(Trait {
        parameters,
        supertraits: Vec::from_iter(supertrait),
        types: Vec::from_iter(
            (!associated.is_empty()).then(|| Generic::new(associated, Vec::new())),
        ),
        methods: methods.into_iter().map(method).collect(),
        ..Trait::default()
    })
}
