//! Gives each object of an input a name and a type, and finds where its pointers lead.

use std::collections::{BTreeMap, HashMap};

use ucsan_drivers::rust::Call;
use ucsan_model::{
    ERRNO_AFTER, ERRNO_AT_ENTRY, FunctionId, Input, Origin, Parameter, Program, Shape, Signature,
    SiteId, Type, VARIADIC, bare_name,
};
use ucsan_solver::{Byte, Formula};

use super::formula::reads_in;
use super::leaves::{self, Form, Leaf, Selection, TypedObject, pointee};
use super::path::Path;

/// A pointer this close to an object's address points into it.
const NEAR: u64 = 1 << 20;

/// A longer name gives way to `object(N)`, so that a deep list costs no quadratic space.
const NAME_LIMIT: usize = 200;

pub struct View<'a> {
    pub program: &'a Program,
    pub entry: FunctionId,
    pub input: &'a Input,
    pub signature: Option<Signature>,
    /// The call that the input stands for, if the entry has a generated driver.
    pub call: Option<Call<'a>>,
    /// Each describes the object of `input` that has its index.
    pub objects: Vec<TypedObject>,
    by_key: HashMap<u64, usize>,
    by_address: BTreeMap<u64, usize>,
    children: BTreeMap<(usize, i64), usize>,
}

/// Parts of the input, by object and offset.
pub type Parts<'a> = BTreeMap<(usize, i64), &'a Leaf>;

/// Where an input pointer leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Null,
    /// The object that was made for it.
    Own(usize),
    /// An offset in another pointer's object.
    Shared(usize, i64),
    /// Nowhere that the run went.
    Unused(u64),
}

impl Target {
    /// The object that the pointer leads into, and the offset there.
    pub fn destination(self) -> Option<(usize, i64)> {
        match self {
            Self::Own(object) => Some((object, 0)),
            Self::Shared(object, offset) => Some((object, offset)),
            Self::Null | Self::Unused(_) => None,
        }
    }
}

impl<'a> View<'a> {
    pub fn new(program: &'a Program, entry: FunctionId, input: &'a Input) -> Self {
        let mut view = Self {
            program,
            entry,
            input,
            signature: program.signature(entry),
            call: Call::of(program, entry, input),
            objects: Vec::new(),
            by_key: input.objects.iter().map(|o| o.key).zip(0..).collect(),
            by_address: BTreeMap::new(),
            children: BTreeMap::new(),
        };
        for (index, object) in input.objects.iter().enumerate() {
            if let Some((pointer, address)) = object.pointer().zip(object.address()) {
                view.by_address.entry(address).or_insert(index);
                view.children.insert(pointer, index);
            }
        }
        let mut calls = HashMap::new();
        for index in 0..input.objects.len() {
            let (mut path, ty) = view.identify(index, &mut calls);
            if path.to_string().len() > NAME_LIMIT {
                path = Path::Name(format!("object({index})"));
            }
            let ty = ty.filter(|ty| ty.size().is_some_and(|size| size > 0));
            let leaves = Vec::new();
            view.objects.push(TypedObject { path, ty, leaves });
            view.objects[index].leaves = view.leaves(index, Selection::Read);
        }
        view
    }

    /// `calls` lists the calls to each function so far, which number its results.
    fn identify(
        &self,
        index: usize,
        calls: &mut HashMap<String, HashMap<(SiteId, u32), usize>>,
    ) -> (Path, Option<Type>) {
        let program = self.program;
        let origin = &self.input.objects[index].origin;
        if let Some(call) = &self.call
            && let Some(drawn) = call.drawn(program, origin)
        {
            let mut path = if drawn.is_part {
                Path::Drawn(drawn.name)
            } else {
                Path::Name(drawn.name)
            };
            if drawn.is_buffer {
                path = path.behind();
            }
            return (path, drawn.ty);
        }
        let signature_at = |site| program.signature(program.callee(site)?);
        let mut call = |site, occurrence| {
            let name = self.callee(site);
            let seen = calls.entry(name.clone()).or_default();
            let next = seen.len() + 1;
            match *seen.entry((site, occurrence)).or_insert(next) {
                1 => format!("{name}()"),
                number => format!("{name}#{number}()"),
            }
        };
        match *origin {
            Origin::Parameter { index } => match self.parameters().nth(index as usize) {
                Some(found) => (Path::Name(found.name.clone()), Some(found.ty.clone())),
                None => (Path::Name(format!("arg{index}")), None),
            },
            Origin::Global { global } => {
                let symbol = program.global(global).map_or("", |found| &found.symbol);
                (Path::Name(bare_name(symbol)), program.global_type(global))
            }
            Origin::Result { site, occurrence } => {
                let ty = signature_at(site).and_then(|signature| signature.result);
                (Path::Name(call(site, occurrence)), ty)
            }
            Origin::Output {
                site,
                occurrence,
                argument,
            } => {
                let mut call = || call(site, occurrence);
                let written =
                    || pointee(&signature_at(site)?.parameters.get(argument as usize)?.ty);
                match argument {
                    VARIADIC => {
                        let earlier = self.input.objects[..index].iter();
                        let number = earlier.filter(|other| other.origin.is_variadic()).count();
                        (Path::Name(format!("va_arg{number}")), None)
                    }
                    ERRNO_AT_ENTRY => (Path::Name("errno".into()), None),
                    ERRNO_AFTER => (Path::Name(format!("errno_after_{}", call())), None),
                    _ => (
                        Path::Name(format!("{}.arg{argument}", call())).behind(),
                        written(),
                    ),
                }
            }
            Origin::Pointee { parent, offset, .. } => {
                let Some(leaf) = self.leaf_at(parent, offset.into()) else {
                    return (Path::Name(format!("object({index})")), None);
                };
                match leaf.shape() {
                    Some(Shape::Pointer { to, reference })
                        if reference && self.input.objects[index].counted_by().is_none() =>
                    {
                        (leaf.path.clone(), Some(to))
                    }
                    _ => (leaf.path.clone().behind(), leaf.pointee()),
                }
            }
        }
    }

    /// The parts of an object, in order of offset but for the members of unions.
    pub fn leaves(&self, index: usize, selection: Selection) -> Vec<Leaf> {
        let span = self.input.objects[index].span();
        let children = self.children.range((index, span.start)..(index, span.end));
        let followed = children.map(|(&(_, offset), _)| offset);
        leaves::split(self.input, index, &self.objects[index], followed, selection)
    }

    /// The parameters of the entry, as far as the debug information has them.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.signature.iter().flat_map(|found| &found.parameters)
    }

    /// The name of the function that a site calls.
    pub fn callee(&self, site: SiteId) -> String {
        match self.program.symbol(self.program.callee(site)) {
            "" => "callback".into(),
            symbol => bare_name(symbol),
        }
    }

    pub fn name(&self, object: usize) -> String {
        self.objects[object].path.to_string()
    }

    /// The name that people use for a buffer: that of the pointer to it.
    pub fn handle(&self, object: usize) -> String {
        self.objects[object].path.handle().to_string()
    }

    /// The object that holds a byte of a formula.
    pub fn holder(&self, byte: Byte) -> Option<usize> {
        self.by_key.get(&byte.object).copied()
    }

    /// The part of an object that the run read at `offset`.
    pub fn leaf_at(&self, object: usize, offset: i64) -> Option<&Leaf> {
        let leaves = &self.objects.get(object)?.leaves;
        let after = leaves.partition_point(|leaf| leaf.offset <= offset);
        let nearest = leaves[..after].last();
        nearest.filter(|leaf| leaf.range().contains(&offset))
    }

    /// The parts of the input that some conditions read.
    pub fn parts_in(&self, formula: &Formula, conditions: &[usize]) -> Parts<'_> {
        let mut parts = BTreeMap::new();
        for (first, length) in reads_in(formula, conditions) {
            let Some(object) = self.holder(first) else {
                continue;
            };
            let offsets = (i64::from(first.offset)..).take(length as usize);
            let leaves = offsets.filter_map(|offset| self.leaf_at(object, offset));
            parts.extend(leaves.map(|leaf| ((object, leaf.offset), leaf)));
        }
        parts
    }

    /// The pointers that the run read, each with its object.
    pub fn pointers(&self) -> impl Iterator<Item = (usize, &Leaf)> {
        let leaves = (0..)
            .zip(&self.objects)
            .flat_map(|(index, object)| object.leaves.iter().map(move |leaf| (index, leaf)));
        leaves.filter(|(_, leaf)| leaf.form == Form::Pointer)
    }

    /// The object that an address lies in or near, and the offset there.
    pub fn near(&self, address: u64) -> Option<(usize, i64)> {
        let near = address.saturating_sub(NEAR)..=address.saturating_add(NEAR);
        let (&at, &index) =
            (self.by_address.range(near)).min_by_key(|(at, _)| at.abs_diff(address))?;
        Some((index, address.wrapping_sub(at) as i64))
    }

    pub fn target(&self, object: usize, offset: i64) -> Target {
        let address = self.input.objects[object].number(offset, 8) as u64;
        let own = self.children.get(&(object, offset)).copied();
        match (self.near(address), own) {
            _ if address == 0 => Target::Null,
            (Some((index, offset)), _) if Some(index) != own || offset != 0 => {
                Target::Shared(index, offset)
            }
            (_, Some(index)) => Target::Own(index),
            _ => Target::Unused(address),
        }
    }
}
