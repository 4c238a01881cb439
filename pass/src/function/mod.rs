//! Instruments one prepared function.
//!
//! Each block is taken apart, and its instructions are appended again one by one with their checks
//! and shadows around them. So the builder is always at the end of an open block.
//!
//! # Shadows
//!
//! Each scalar has a label, and a pointer or 64-bit integer also a provenance. Values that can have neither
//! get no code. The labels of a run of pure instructions are computed on one side path.
//!
//! With the checkers alone, one inline comparison tests both bounds and the lifetime; `ucsan_places` in
//! `abi.h` shows how. Explored code calls a short hook for each load and store instead: it is compiled
//! without optimisation, where the inline test is both larger and slower.
//!
//! | An integer operation | keeps the provenance of |
//! |---|---|
//! | `+`, `\|` | the one operand that has one |
//! | `-` | its first operand, unless the second is an address |
//! | `&` | an operand whose high bits the other keeps |
//! | `^` | an operand whose partner is a constant |
//!
//! # With the checkers alone
//!
//! At `-O1` and above, functions are inlined and safe locals are split up before instrumenting, since shadows
//! make a function look too large to inline. A local stays an object if any access to it can be out of bounds
//! or out of scope. The program's memory and the runtime's tables are then declared not to alias, so that a
//! store does not make the code read an object's bounds again. Only a few cheap passes follow, since checks
//! leave the rest of `-O2` next to nothing to gain.
//!
//! | An access | is compared with |
//! |---|---|
//! | between two that have passed through the same pointer, with nothing since that can end an object | nothing |
//! | at a fixed place in a global, or in a local that is in scope | nothing |
//! | at an index into such a variable | its size, a constant |
//! | any other | the table of objects |
//!
//! Calls, atomic operations and the ends of scopes count as able to end an object. A call of a `static`
//! function does not, if neither it nor its callees call out of the file or use atomics.

mod access;
mod allocators;
mod calls;
mod compute;
mod control;
mod flow;
mod frame;
mod gaps;
mod implied;
mod intrinsics;
mod iterations;
mod locals;
mod loops;
mod memory;
mod native;
mod provenance;
mod regions;
mod shadows;
mod state;
mod variadic;

use crate::hooks::Hooks;
use crate::ir::{Block, Map, Opcode, Set, Value};
use crate::options::Options;
use crate::unit::Catalogue;
use implied::Harmless;
use state::Instrumenter;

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
    let harmless = options.is_tuned().then(|| Harmless::among(functions));
    let has_own_allocator = functions.iter().copied().any(allocators::is_operator);
    for (&function, is_exposed) in functions.iter().zip(exposed) {
        instrument(
            function,
            is_exposed,
            has_own_allocator,
            harmless.as_ref(),
            b,
            catalogue,
            options,
        );
    }
}

fn instrument(
    function: Value,
    is_exposed: bool,
    has_own_allocator: bool,
    harmless: Option<&Harmless>,
    b: Hooks,
    catalogue: &mut Catalogue,
    options: &Options,
) {
    catalogue.enter(function);
    let blocks = function.blocks_in_order();
    let instructions: Vec<_> = function.instructions().collect();
    let flow = flow::Flow::new(b.module, function, &instructions, options);
    let has_loops = options.explores() && !options.is_model;
    let frame = frame::Frame::new(b.module, function, &instructions, is_exposed, options);
    let implied = match harmless {
        Some(harmless) => implied::find(b.module, function, harmless, &frame.safe),
        None => Set::default(),
    };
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
        pending: Default::default(),
        phis: Vec::new(),
        confined: Map::default(),
        spent: Vec::new(),
        implied,
        current: function,
        has_own_allocator,
        checks_undefined: crate::prepare::checks_undefined(function, options),
        frame,
        coverage: b.pointer().zero(),
        coverage_used: 0,
        location: None,
    };
    this.allocate_coverage(&blocks);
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
            if self.has_own_allocator {
                self.b.tell("own_allocator", &[]);
            }
        }
        let first = body.iter().find_map(|at| at.source_location());
        self.location = first.or(self.location);
        if landing.is_some() {
            self.resume_frame();
        }
        if block == self.function.entry() {
            self.note_if_optimised();
        }
        self.start_iteration(block);
        for &instruction in body {
            self.location = instruction.source_location().or(self.location);
            self.b.locate(instruction.location().or(self.location));
            self.current = instruction;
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
            if !instruction.is_branch() && opcode != LLVMSwitch {
                self.enter_loops(block);
            }
        }

        match opcode {
            LLVMAlloca => self.dynamic_local(instruction),
            LLVMLoad => self.load(instruction),
            LLVMStore => self.store(instruction),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(instruction),
            LLVMCall | LLVMInvoke | LLVMCallBr => self.call(instruction),
            _ if instruction.is_branch() => self.branch(instruction, block),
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
        if self.frame.argument_places.contains(&instruction) {
            self.check_passed(instruction);
        }
    }
}
