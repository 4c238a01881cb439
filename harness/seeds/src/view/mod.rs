//! An input in the program's own terms: a name and a type for each object, and for each part of it.

pub mod bytes;
mod graph;
mod leaves;
mod path;
pub mod value;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ucsan_drivers::rust::Call;
use ucsan_model::{ERRNO_AFTER, ERRNO_AT_ENTRY};
use ucsan_model::{FunctionId, Program, Shape, Signature, SiteId, Type, bare_name};
use ucsan_model::{Input, Origin};
use ucsan_solver::{Byte, Formula};

pub use leaves::{Form, Leaf, Selection};
pub use path::Path;

/// A pointer this close to an object's address points into it.
const NEAR: u64 = 1 << 20;

/// A longer name gives way to `object(N)`, so that a deep list costs no quadratic space.
const NAME_LIMIT: usize = 200;

pub struct View<'a> {
    pub program: &'a Program,
    pub input: &'a Input,
    pub signature: Option<Signature>,
    /// The call that the input stands for, if the entry has a generated driver.
    pub call: Option<Call<'a>>,
    /// One for each object.
    pub objects: Vec<Typed>,
    by_key: HashMap<u64, usize>,
    by_address: BTreeMap<u64, usize>,
    children: BTreeMap<(usize, i64), usize>,
}

pub struct Typed {
    /// What lies at offset 0.
    pub path: Path,
    pub ty: Option<Type>,
    /// The parts that the run read, in order.
    pub leaves: Vec<Leaf>,
}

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

/// The words of input that some conditions read: the first byte and the length of each.
pub fn reads_in(formula: &Formula, conditions: &[usize]) -> BTreeSet<(Byte, u32)> {
    let (mut reads, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let roots = conditions.iter().filter_map(|&at| formula.roots.get(at));
    let mut stack: Vec<u32> = roots.copied().collect();
    while let Some(index) = stack.pop() {
        let term = formula.terms.get(index as usize);
        if let Some(term) = term.filter(|_| seen.insert(index)) {
            stack.extend(&term.operands);
            reads.extend(term.first.map(|first| (first, term.width / 8)));
        }
    }
    reads
}

/// The terms that a condition compares, if it is one comparison under any number of negations.
pub fn comparands(formula: &Formula, condition: usize) -> &[u32] {
    let term = |index: &u32| formula.terms.get(*index as usize);
    let root = formula.roots.get(condition).and_then(term);
    let mut inwards = std::iter::successors(root, |outer| term(outer.operands.first()?));
    let comparison = inwards.find(|term| term.op.is_comparison());
    comparison.map_or(&[], |term| &term.operands)
}

impl<'a> View<'a> {
    pub fn new(program: &'a Program, entry: FunctionId, input: &'a Input) -> Self {
        let mut view = Self {
            program,
            input,
            signature: program.signature(entry),
            call: Call::of(program, entry, input),
            objects: Vec::new(),
            by_key: input.objects.iter().map(|o| o.key).zip(0..).collect(),
            by_address: BTreeMap::new(),
            children: BTreeMap::new(),
        };
        for (index, object) in input.objects.iter().enumerate() {
            if let Origin::Pointee {
                parent,
                offset,
                address,
                ..
            } = object.origin
            {
                view.by_address.entry(address).or_insert(index);
                view.children.insert((parent, offset.into()), index);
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
            view.objects.push(Typed { path, ty, leaves });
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
        if let Some(drawn) = self
            .call
            .as_ref()
            .and_then(|call| call.drawn(program, origin))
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
        match self.input.objects[index].origin {
            Origin::Parameter { index } => {
                let parameters = self.signature.as_ref().map(|s| &s.parameters);
                match parameters.and_then(|all| all.get(index as usize)) {
                    Some(found) => (Path::Name(found.name.clone()), Some(found.ty.clone())),
                    None => (Path::Name(format!("arg{index}")), None),
                }
            }
            Origin::Global { global } => {
                let symbol = program.global(global).map_or("", |found| &found.symbol);
                (Path::Name(bare_name(symbol)), program.global_type(global))
            }
            Origin::Result { site, occurrence } => {
                let ty = signature_at(site).and_then(|signature| signature.result);
                (Path::Name(call(site, occurrence)), ty)
            }
            Origin::Output {
                argument: ERRNO_AT_ENTRY,
                ..
            } => (Path::Name("errno".into()), None),
            Origin::Output {
                site,
                occurrence,
                argument: ERRNO_AFTER,
            } => (
                Path::Name(format!("errno_after_{}", call(site, occurrence))),
                None,
            ),
            Origin::Output {
                site,
                occurrence,
                argument,
            } => {
                let parameter = |signature: Signature| {
                    Some(pointee(&signature.parameters.get(argument as usize)?.ty)?.0)
                };
                let name = format!("{}.arg{argument}", call(site, occurrence));
                (
                    Path::Name(name).behind(),
                    signature_at(site).and_then(parameter),
                )
            }
            Origin::Pointee { parent, offset, .. } => {
                let Some(leaf) = self.leaf_at(parent, offset.into()) else {
                    return (Path::Name(format!("object({index})")), None);
                };
                match leaf.ty.as_ref().and_then(pointee) {
                    Some((ty, true)) => (leaf.path.clone(), Some(ty)),
                    to => (leaf.path.clone().behind(), to.map(|(ty, _)| ty)),
                }
            }
        }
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
        leaves[..after]
            .last()
            .filter(|leaf| leaf.range().contains(&offset))
    }

    /// The parts of the input that some conditions read, by object and offset.
    pub fn parts_in(
        &self,
        formula: &Formula,
        conditions: &[usize],
    ) -> BTreeMap<(usize, i64), &Leaf> {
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

    /// The offsets of an object's pointers that lead to objects of their own.
    fn child_offsets(&self, object: usize) -> impl Iterator<Item = i64> {
        let span = bytes::span(&self.input.objects[object]);
        let children = self
            .children
            .range((object, span.start)..(object, span.end));
        children.map(|(&(_, offset), _)| offset)
    }

    /// The object that an address lies in or near, and the offset there.
    pub fn near(&self, address: u64) -> Option<(usize, i64)> {
        let near = address.saturating_sub(NEAR)..=address.saturating_add(NEAR);
        let (&at, &index) =
            (self.by_address.range(near)).min_by_key(|(at, _)| at.abs_diff(address))?;
        Some((index, address.wrapping_sub(at) as i64))
    }

    pub fn target(&self, object: usize, offset: i64) -> Target {
        let address = bytes::number(&self.input.objects[object], offset, 8) as u64;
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

    /// The parameter, global or call that an object hangs from.
    pub fn root(&self, mut object: usize) -> usize {
        while let Origin::Pointee { parent, .. } = self.input.objects[object].origin
            && parent < object
        {
            object = parent;
        }
        object
    }
}

/// What a pointer type points to, and whether it is a reference.
pub fn pointee(ty: &Type) -> Option<(Type, bool)> {
    match ty.shape() {
        Shape::Pointer { to, reference } => Some((to, reference)),
        _ => None,
    }
}
