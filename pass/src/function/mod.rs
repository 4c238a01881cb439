//! Instruments one prepared function.
//!
//! Each block is taken apart, and its instructions are appended again one by one with their checks
//! and shadows around them. So the builder is always at the end of an open block.

mod access;
mod calls;
mod compute;
mod control;
mod flow;
mod frame;
mod intrinsics;
mod loops;
mod memory;
mod native;
mod provenance;
mod regions;
mod shadows;

use ucsan_model::SiteKind;

use crate::hooks::Hooks;
use crate::ir::{Block, Location, Map, Opcode, Value};
use crate::options::Options;
use crate::unit::Catalogue;
use shadows::Shadow;

struct Instrumenter<'a> {
    b: Hooks,
    catalogue: &'a mut Catalogue,
    options: &'a Options,
    function: Value,
    flow: flow::Flow,
    /// One for each scalar of a value. A value that is missing has none that could be set.
    shadows: Map<Value, Vec<Shadow>>,
    /// Instructions whose labels are still to be computed.
    pending: compute::Group,
    phis: Vec<Value>,
    /// With the checkers alone: for a pointer that is only accessed, the mark of the field that it is in.
    confined: Map<Value, Value>,
    /// Marks and intrinsics that hooks have replaced. They are erased last, so that no new
    /// instruction takes the address, and with it the shadows, of an old one.
    spent: Vec<Value>,
    frame: frame::Frame,
    loops: loops::Loops,
    coverage: control::Coverage,
    /// Of the current instruction, or else of the last one that has a line.
    location: Option<Location>,
}

pub fn instrument_all(functions: &[Value], b: Hooks, catalogue: &mut Catalogue, options: &Options) {
    // Before instrumenting takes any function's address.
    let is_called = |function: Value, user: Value| {
        user.is_call() && user.callee() == function && !user.arguments().contains(&function)
    };
    let exposed: Vec<_> = functions
        .iter()
        .map(|&function| {
            !function.is_local() || !function.users().all(|user| is_called(function, user))
        })
        .collect();
    for (&function, is_exposed) in functions.iter().zip(exposed) {
        instrument(function, is_exposed, b, catalogue, options);
    }
}

fn instrument(
    function: Value,
    is_exposed: bool,
    b: Hooks,
    catalogue: &mut Catalogue,
    options: &Options,
) {
    catalogue.enter(function);
    let blocks = function.blocks_in_order();
    let instructions = function.instructions();
    let flow = flow::Flow::new(b.module, function, &instructions, options);
    let has_loops = options.explores() && !options.is_model;
    let mut this = Instrumenter {
        b,
        catalogue,
        options,
        function,
        loops: if has_loops {
            loops::Loops::find(function, &flow)
        } else {
            loops::Loops::default()
        },
        flow,
        shadows: Map::default(),
        pending: compute::Group::default(),
        phis: Vec::new(),
        confined: Map::default(),
        spent: Vec::new(),
        frame: frame::Frame::new(b.module, function, &instructions, is_exposed, options),
        coverage: control::Coverage::new(b.module, &blocks, options),
        location: None,
    };
    blocks.into_iter().for_each(|block| this.block(block));
    this.finish_phis();
    for call in this.spent {
        if call.is_used() {
            call.replace(call.operand(0))
        } else {
            call.erase()
        }
    }
    if options.is_tuned() {
        regions::separate(b, function);
    }
}

impl Instrumenter<'_> {
    fn block(&mut self, block: Block) {
        let instructions = block.instructions();
        let stays = |at: &&Value| {
            at.is(Opcode::LLVMPHI) || at.is(Opcode::LLVMLandingPad) || at.is_static_local()
        };
        let (head, body) = instructions.split_at(instructions.iter().take_while(stays).count());
        let rest = body[0].detach();
        self.b.at_end(block);
        self.b.locate(None);
        let landing = head.last().filter(|last| last.is(Opcode::LLVMLandingPad));
        if let Some(&pad) = landing {
            self.b.before(pad);
        }
        head.iter()
            .filter(|at| at.is(Opcode::LLVMPHI))
            .for_each(|&phi| self.phi(phi));
        self.b.at_end(block);
        if block == self.function.entry() {
            self.prologue(head);
        }
        self.location = body
            .iter()
            .find_map(|at| at.location().filter(|at| at.line() != 0))
            .or(self.location);
        if landing.is_some() {
            self.resume_frame();
        }
        self.start_iteration(block);
        for &instruction in body {
            self.location = instruction
                .location()
                .filter(|at| at.line() != 0)
                .or(self.location);
            self.b.locate(instruction.location().or(self.location));
            self.instruction(instruction, block);
        }
        rest.erase();
    }

    /// `block` is the one that the instruction was in.
    fn instruction(&mut self, instruction: Value, block: Block) {
        use Opcode::*;
        let Some(opcode) = instruction.opcode() else {
            return;
        };
        if instruction.next().is_none() {
            self.flush();
            if !matches!(opcode, LLVMBr | LLVMSwitch) {
                self.enter_loops(block);
            }
        }
        match opcode {
            LLVMAlloca => self.dynamic_local(instruction),
            LLVMLoad => self.load(instruction),
            LLVMStore => self.store(instruction),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(instruction),
            LLVMCall | LLVMInvoke | LLVMCallBr => self.call(instruction),
            LLVMBr => self.branch(instruction, block),
            LLVMSwitch => self.switch(instruction, block),
            LLVMIndirectBr => self.computed_jump(instruction),
            LLVMRet | LLVMResume => self.exit(instruction),
            LLVMUnreachable => self.unreachable(instruction),
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => self.division(instruction),
            LLVMSelect => self.select(instruction),
            LLVMFreeze => self.freeze(instruction),
            LLVMExtractValue | LLVMExtractElement => self.extract(instruction),
            LLVMInsertValue | LLVMInsertElement => self.insert(instruction),
            _ => self.compute(instruction),
        }
    }

    /// Appends one of the program's own instructions.
    fn keep(&self, instruction: Value) {
        instruction.append_to(self.b.block());
    }

    fn site(&mut self, kind: SiteKind) -> Value {
        self.catalogue.sites.add(kind, self.location)
    }

    /// Builds a side path that is taken if `condition` holds, unless it never does.
    fn when(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        if !condition.is_zero() {
            let detour = self.b.detour(condition);
            build(self);
            detour.join();
        }
    }

    /// `usual`, unless `condition` holds; then what `build` gives on a side path.
    fn unless(
        &mut self,
        condition: Value,
        usual: Value,
        build: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if condition.is_zero() {
            return usual;
        }
        let detour = self.b.detour(condition);
        let side = build(self);
        detour.join().merge(usual, side)
    }
}
