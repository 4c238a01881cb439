//! With the checkers alone: the accesses whose check an earlier one has already made.
//!
//! An object's bounds never change, so if accesses at two offsets from one pointer have passed, all
//! between them is in bounds from then on. That the object is alive holds until something can end it.

use std::ops::Range;

use crate::ir::{Block, Map, Module, Opcode, Set, Value};
use crate::prepare::{self, marks};

use super::provenance::only_accessed;

/// An instruction's access through one of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub instruction: Value,
    pub address: Value,
}

/// How many blocks are searched for something that ends an object, before one is assumed.
const MOST_BLOCKS: usize = 100;

/// The functions of a module that cannot end an object of their caller's.
pub struct Harmless(Set<Value>);

impl Harmless {
    pub fn among(functions: &[Value]) -> Self {
        // The linker may replace any other function.
        let own = functions.iter().copied().filter(|at| at.is_local());
        let mut harmless = Self(own.collect());
        let mut open = Vec::from_iter(harmless.0.iter().copied());
        open.retain(|function| function.instructions().any(|at| harmless.may_free(at)));
        while let Some(function) = open.pop() {
            if harmless.0.remove(&function) {
                let users = function.users().filter(|user| user.is_call());
                open.extend(users.map(|call| call.block().function()));
            }
        }
        harmless
    }

    /// Whether an instruction may free memory, or wait for another thread that does.
    fn may_free(&self, instruction: Value) -> bool {
        use Opcode::*;
        match instruction.opcode() {
            Some(LLVMLoad | LLVMStore) => instruction.is_atomic(),
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) => true,
            _ if !instruction.is_call() => false,
            _ => match instruction.intrinsic() {
                Some(name) => name.starts_with("coro.") || name.starts_with("eh."),
                None => !marks::is_mark(instruction) && !self.0.contains(&instruction.callee()),
            },
        }
    }
}

/// What is known of one pointer.
#[derive(Clone, Default)]
struct Facts {
    /// The offsets from it that are in bounds.
    inside: Option<Range<i64>>,
    /// The last epoch in which its object was seen alive.
    alive: Option<u32>,
}

/// A walk of the dominator tree, which knows the facts of every check on the way from the entry.
struct Walk {
    module: Module,
    facts: Map<Value, Facts>,
    /// What each change to `facts` replaced, so that it can be undone on the way back.
    replaced: Vec<(Value, Facts)>,
    /// An epoch is a stretch of the program in which no object ends.
    epoch: u32,
    epochs: u32,
    implied: Set<Use>,
}

/// A block that the walk has still to visit, with the state at the end of its immediate dominator.
struct Visit {
    block: Block,
    dominator: Option<Block>,
    epoch: u32,
    changes: usize,
}

/// `safe` are the locals that have no object.
pub fn find(module: Module, function: Value, harmless: &Harmless, safe: &Set<Value>) -> Set<Use> {
    let ends_object = |at: &Value| {
        harmless.may_free(*at)
            || at.is_lifetime_marker() && !safe.contains(&at.operand(0))
            || at.calls_intrinsic("stackrestore")
    };
    let enders: Set<_> = function.instructions().filter(ends_object).collect();
    let ending_blocks: Set<_> = enders.iter().map(|at| at.block()).collect();
    let mut children = function.dominator_tree();
    let mut walk = Walk {
        module,
        facts: Map::default(),
        replaced: Vec::new(),
        epoch: 0,
        epochs: 0,
        implied: Set::default(),
    };
    let mut open = vec![Visit {
        block: function.entry(),
        dominator: None,
        epoch: 0,
        changes: 0,
    }];
    while let Some(visit) = open.pop() {
        let undone = walk.replaced.drain(visit.changes..).rev();
        walk.facts.extend(undone);
        walk.epoch = visit.epoch;
        if let Some(dominator) = visit.dominator
            && may_pass(&ending_blocks, dominator, visit.block)
        {
            walk.begin_epoch();
        }
        for instruction in visit.block.instructions() {
            walk.visit(instruction);
            if enders.contains(&instruction) {
                walk.begin_epoch();
            }
        }
        for block in children.remove(&visit.block).unwrap_or_default() {
            open.push(Visit {
                block,
                dominator: Some(visit.block),
                epoch: walk.epoch,
                changes: walk.replaced.len(),
            });
        }
    }
    walk.implied
}

/// Whether a way from the end of `dominator` to the start of `block` may lead through one of `blocks`.
fn may_pass(blocks: &Set<Block>, dominator: Block, block: Block) -> bool {
    if blocks.is_empty() {
        return false;
    }
    let mut seen = Set::from_iter([dominator]);
    let mut open = vec![block];
    while let Some(block) = open.pop() {
        for before in block.predecessors().filter(|&before| seen.insert(before)) {
            if blocks.contains(&before) {
                return true;
            }
            open.push(before);
        }
        if seen.len() > MOST_BLOCKS {
            return true;
        }
    }
    false
}

impl Walk {
    fn begin_epoch(&mut self) {
        self.epochs += 1;
        self.epoch = self.epochs;
    }

    /// Notes an instruction's accesses of a fixed length, in the order in which they are checked.
    fn visit(&mut self, instruction: Value) {
        let (addresses, length) = if let Some(address) = instruction.accessed() {
            let value = if instruction.is(Opcode::LLVMLoad) {
                instruction
            } else {
                instruction.operand(0)
            };
            let length = self.module.stored_size(value.ty());
            (vec![address], i64::try_from(length).ok())
        } else {
            let mut addresses = match instruction.intrinsic().as_deref() {
                Some("memcpy" | "memmove") => vec![instruction.operand(1), instruction.operand(0)],
                Some("memset") => vec![instruction.operand(0)],
                _ => return,
            };
            addresses.dedup();
            (addresses, instruction.operand(2).integer())
        };
        if let Some(length @ 1..=0xffff_ffff) = length
            && addresses.iter().all(|address| address.ty().is_pointer())
        {
            for address in addresses {
                if self.is_known(address, length) || self.is_in_known_field(address) {
                    self.implied.insert(Use {
                        instruction,
                        address,
                    });
                } else {
                    self.learn(address, length);
                }
            }
        }
    }

    /// The pointer that an address is a small constant away from, and the offsets that are touched.
    /// Sums of small offsets cannot wrap.
    fn place(&self, address: Value, length: i64) -> (Value, Range<i64>) {
        match self.module.base_and_offset(address) {
            (base, offset) if i32::try_from(offset).is_ok() => (base, offset..offset + length),
            _ => (address, 0..length),
        }
    }

    fn is_known(&self, address: Value, length: i64) -> bool {
        let (base, touched) = self.place(address, length);
        let inside = self
            .facts
            .get(&base)
            .and_then(|facts| facts.inside.as_ref());
        let origin = self.facts.get(&prepare::origin(address));
        inside.is_some_and(|inside| inside.start <= touched.start && touched.end <= inside.end)
            && origin.is_some_and(|origin| origin.alive == Some(self.epoch))
    }

    /// Whether an address is compared with its array field anyway, and all of that field is valid.
    fn is_in_known_field(&self, address: Value) -> bool {
        let mark = prepare::origin(address);
        if !mark.is_call() || mark.callee().name() != marks::NARROW {
            return false;
        }
        matches!(mark.operand(1).integer(), Some(size @ 1..=0xffff_ffff) if self.is_known(mark.operand(0), size))
            && only_accessed(mark).is_some()
    }

    fn learn(&mut self, address: Value, length: i64) {
        let (base, touched) = self.place(address, length);
        let inside = &mut self.change(base).inside;
        let known = inside.take().unwrap_or(touched.clone());
        *inside = Some(known.start.min(touched.start)..known.end.max(touched.end));
        self.change(prepare::origin(address)).alive = Some(self.epoch);
    }

    fn change(&mut self, pointer: Value) -> &mut Facts {
        let facts = self.facts.entry(pointer).or_default();
        self.replaced.push((pointer, facts.clone()));
        facts
    }
}
