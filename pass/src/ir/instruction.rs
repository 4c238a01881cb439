//! Instructions and blocks.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMTailCallKind};

use super::handles::{Block, Module, NO_NAME, Type, Value, text_of, values};
use super::types::Kind;
use super::{IntPredicate, Opcode, RealPredicate};

#[cfg(llvm = "22")]
const BRANCHES: &[Opcode] = &[Opcode::LLVMBr];
#[cfg(not(llvm = "22"))]
const BRANCHES: &[Opcode] = &[Opcode::LLVMUncondBr, Opcode::LLVMCondBr];

/// One index of a `getelementptr`.
#[derive(Clone, Copy)]
pub enum Step {
    Field { of: Type, index: u64 },
    Element { index: Value, size: u64 },
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        values(self.first().0, LLVMGetNextInstruction)
    }

    pub fn first(self) -> Value {
        Value(llvm!(LLVMGetFirstInstruction(self.0)))
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> Vec<Block> {
        self.terminator().successors()
    }

    pub fn predecessors(self) -> impl Iterator<Item = Block> {
        Value(llvm!(LLVMBasicBlockAsValue(self.0)))
            .users()
            .filter(|user| user.is_instruction())
            .map(Value::block)
    }

    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn erase(self) {
        llvm!(LLVMDeleteBasicBlock(self.0));
    }
}

impl Value {
    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next(self) -> Option<Value> {
        Value::new(llvm!(LLVMGetNextInstruction(self.0)))
    }

    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Erases the instruction, and gives its users another value.
    pub fn replace(self, by: Value) {
        self.replace_uses(by);
        self.erase();
    }

    pub fn successors(self) -> Vec<Block> {
        (0..llvm!(LLVMGetNumSuccessors(self.0)))
            .map(|index| Block(llvm!(LLVMGetSuccessor(self.0, index))))
            .collect()
    }

    pub fn set_successor(self, index: u32, block: Block) {
        llvm!(LLVMSetSuccessor(self.0, index, block.0));
    }

    /// Whether it is a `br`, with or without a condition.
    pub fn is_branch(self) -> bool {
        self.opcode().is_some_and(|own| BRANCHES.contains(&own))
    }

    /// What a conditional branch or a switch decides on.
    pub fn condition(self) -> Option<Value> {
        let decides = self.is(Opcode::LLVMSwitch) || self.is_branch() && self.operand_count() == 3;
        decides.then(|| self.operand(0))
    }

    /// Of a switch, whose first successor is its default.
    pub fn cases(self) -> Vec<(Value, Block)> {
        let case = |(index, block)| (Value(llvm!(LLVMGetSwitchCaseValue(self.0, index))), block);
        (0..).zip(self.successors()).skip(1).map(case).collect()
    }

    pub fn incoming(self) -> Vec<(Value, Block)> {
        let blocks = (0..).map(|index| Block(llvm!(LLVMGetIncomingBlock(self.0, index))));
        self.operands().zip(blocks).collect()
    }

    pub fn add_incoming(self, mut value: Value, mut block: Block) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut block.0, 1));
    }

    pub fn int_predicate(self) -> IntPredicate {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    pub fn real_predicate(self) -> RealPredicate {
        llvm!(LLVMGetFCmpPredicate(self.0))
    }

    /// Of `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let count = llvm!(LLVMGetNumIndices(self.0)) as usize;
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(self.0), count)).to_vec()
    }

    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// Whether it is an `alloca` with a fixed place in the frame.
    pub fn is_static_local(self) -> bool {
        self.is(Opcode::LLVMAlloca)
            && self.operand(0).integer().is_some()
            && self.block() == self.block().function().entry()
    }

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type {
        Type(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Of a load or store.
    pub fn is_atomic(self) -> bool {
        llvm!(LLVMGetOrdering(self.0)) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }

    /// The address that a load or store touches.
    pub fn accessed(self) -> Option<Value> {
        match self.opcode()? {
            Opcode::LLVMLoad => Some(self.operand(0)),
            Opcode::LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    /// Whether this user of a pointer loads or stores through it, and does not store the pointer itself.
    pub fn accesses(self, pointer: Value) -> bool {
        self.is(Opcode::LLVMLoad) || self.is(Opcode::LLVMStore) && self.operand(0) != pointer
    }

    pub fn is_call(self) -> bool {
        matches!(
            self.opcode(),
            Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr)
        )
    }

    pub fn callee(self) -> Value {
        Value(llvm!(LLVMGetCalledValue(self.0)))
    }

    pub fn set_callee(self, callee: Value) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn called_type(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn argument_count(self) -> u32 {
        llvm!(LLVMGetNumArgOperands(self.0))
    }

    pub fn arguments(self) -> Vec<Value> {
        self.operands()
            .take(self.argument_count() as usize)
            .collect()
    }

    /// The name of the intrinsic that it calls, without `llvm.` and the types that it is made for.
    pub fn intrinsic(self) -> Option<String> {
        if !self.is_call() || !self.callee().is_intrinsic() {
            return None;
        }
        let name = self.callee().name();
        let is_type = |part: &str| {
            part.starts_with(['i', 'f', 'p', 'v'])
                && part[1..].starts_with(|c: char| c.is_ascii_digit())
        };
        let parts = name.split('.').skip(1).take_while(|part| !is_type(part));
        Some(parts.collect::<Vec<_>>().join("."))
    }

    pub fn calls_intrinsic(self, name: &str) -> bool {
        self.intrinsic().as_deref() == Some(name)
    }

    pub fn is_lifetime_marker(self) -> bool {
        self.intrinsic()
            .is_some_and(|name| name.starts_with("lifetime."))
    }

    pub fn must_be_tail_call(self) -> bool {
        self.is(Opcode::LLVMCall)
            && llvm!(LLVMGetTailCallKind(self.0)) == LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    pub fn make_ordinary_call(self) {
        llvm!(LLVMSetTailCallKind(
            self.0,
            LLVMTailCallKind::LLVMTailCallKindNone
        ));
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> (String, String) {
        let code = text_of(self.0, LLVMGetInlineAsmAsmString);
        (code, text_of(self.0, LLVMGetInlineAsmConstraintString))
    }

    /// Inline assembly with the same operands and no instructions.
    pub fn emptied_assembly(self) -> Value {
        let constraints = self.assembly().1;
        Value(llvm!(LLVMGetInlineAsm(
            LLVMGetInlineAsmFunctionType(self.0),
            NO_NAME,
            0,
            constraints.as_ptr().cast(),
            constraints.len(),
            1,
            0,
            LLVMGetInlineAsmDialect(self.0),
            0
        )))
    }
}

impl Module {
    /// The indices of a `getelementptr`.
    pub fn steps(self, pointer: Value) -> Vec<Step> {
        let mut ty = None::<Type>;
        let step = |index: Value| match ty {
            Some(of) if of.kind() == Kind::Struct => {
                let index = index
                    .integer()
                    .or_else(|| index.element(0)?.integer())
                    .unwrap_or(0) as u64;
                ty = Some(of.member(index));
                Step::Field { of, index }
            }
            _ => {
                let element = ty.map_or(pointer.indexed_type(), |array| array.member(0));
                ty = Some(element);
                Step::Element {
                    index,
                    size: self.size(element),
                }
            }
        };
        pointer.operands().skip(1).map(step).collect()
    }

    /// What a `getelementptr` adds, if that is constant.
    pub fn constant_offset(self, pointer: Value) -> Option<i64> {
        self.steps(pointer)
            .into_iter()
            .try_fold(0i64, |sum, step| match step {
                Step::Field { of, index } => sum.checked_add(self.member_offset(of, index) as i64),
                Step::Element { index, size } => {
                    sum.checked_add(index.integer()?.checked_mul(size as i64)?)
                }
            })
    }

    /// A pointer as another plus a constant.
    pub fn base_and_offset(self, mut pointer: Value) -> (Value, i64) {
        let mut sum = 0i64;
        while pointer.is(Opcode::LLVMGetElementPtr)
            && let Some(total) = self
                .constant_offset(pointer)
                .and_then(|offset| sum.checked_add(offset))
        {
            (pointer, sum) = (pointer.operand(0), total);
        }
        (pointer, sum)
    }

    /// The size of an `alloca`, if it is constant.
    pub fn local_size(self, local: Value) -> Option<u64> {
        self.size(local.allocated_type())
            .checked_mul(local.operand(0).integer()? as u64)
    }
}
