//! Making instructions. Operations on constants give constants.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMBuilderRef;

use super::handles::{Block, Module, NO_NAME, Type, Value, array};
use super::shim::Location;
use super::types::{Kind, Leaf};
use super::{IntPredicate, Opcode, RealPredicate};

#[derive(Clone, Copy)]
pub struct Builder {
    raw: LLVMBuilderRef,
    pub module: Module,
}

/// A rarely taken side path that is being built.
pub struct Detour {
    builder: Builder,
    /// Where the usual path goes on.
    usual: Block,
    from: Block,
    /// The end of the side path, once the usual one has code of its own.
    side: Option<Block>,
}

/// The place where a detour has rejoined the usual path.
pub struct Join {
    builder: Builder,
    usual: Block,
    side: Block,
}

impl std::ops::Deref for Builder {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

/// Calls one of the `LLVMBuild` functions, which all take the builder first and a name last.
macro_rules! build {
    ($builder:expr, $function:ident($($argument:expr),*)) => {
        Value(llvm!($function($builder.raw, $($argument,)* NO_NAME)))
    };
}

macro_rules! binary {
    ($($name:ident $opcode:ident,)*) => {
        $(pub fn $name(self, a: Value, b: Value) -> Value {
            self.binary(Opcode::$opcode, a, b)
        })*
    };
}

macro_rules! comparisons {
    ($($name:ident $predicate:ident,)*) => {
        $(pub fn $name(self, a: Value, b: Value) -> Value {
            self.compare(IntPredicate::$predicate, a, b)
        })*
    };
}

impl Builder {
    pub fn new(builder: &inkwell::builder::Builder<'_>, module: Module) -> Self {
        Self {
            raw: builder.as_mut_ptr(),
            module,
        }
    }

    /// What follows also takes that instruction's source position.
    pub fn before(self, instruction: Value) -> Self {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.0));
        self.locate(instruction.location());
        self
    }

    pub fn at_end(self, block: Block) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    pub fn locate(self, location: Option<Location>) {
        let location = location.map_or(std::ptr::null_mut(), |at| at.0);
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, location));
    }

    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    pub fn add_block(self, function: Value) -> Block {
        Block(llvm!(LLVMAppendBasicBlockInContext(
            self.context,
            function.0,
            NO_NAME
        )))
    }

    /// A new block that is laid out after the current one.
    pub fn next_block(self) -> Block {
        let block = self.add_block(self.block().function());
        llvm!(LLVMMoveBasicBlockAfter(block.0, self.block().0));
        block
    }

    pub fn binary(self, opcode: Opcode, a: Value, b: Value) -> Value {
        build!(self, LLVMBuildBinOp(opcode, a.0, b.0))
    }

    binary! {
        add LLVMAdd,
        sub LLVMSub,
        mul LLVMMul,
        xor LLVMXor,
        shl LLVMShl,
        lshr LLVMLShr,
    }

    pub fn or(self, a: Value, b: Value) -> Value {
        if a.is_zero() || a == b {
            b
        } else if b.is_zero() {
            a
        } else {
            self.binary(Opcode::LLVMOr, a, b)
        }
    }

    pub fn and(self, a: Value, b: Value) -> Value {
        if a.is_zero() || b.integer() == Some(-1) {
            a
        } else if b.is_zero() || a.integer() == Some(-1) {
            b
        } else {
            self.binary(Opcode::LLVMAnd, a, b)
        }
    }

    /// Of 64-bit integers.
    pub fn saturating_sub(self, a: Value, b: Value) -> Value {
        self.call_named("llvm.usub.sat.i64", a.ty(), &[a, b])
    }

    pub fn not(self, a: Value) -> Value {
        self.xor(a, a.ty().ones())
    }

    pub fn compare(self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        build!(self, LLVMBuildICmp(predicate, a.0, b.0))
    }

    comparisons! {
        eq LLVMIntEQ,
        ne LLVMIntNE,
        ult LLVMIntULT,
        ugt LLVMIntUGT,
        uge LLVMIntUGE,
        slt LLVMIntSLT,
    }

    pub fn is_set(self, a: Value) -> Value {
        self.ne(a, a.ty().zero())
    }

    pub fn is_clear(self, a: Value) -> Value {
        self.eq(a, a.ty().zero())
    }

    pub fn is_negative(self, a: Value) -> Value {
        self.slt(a, a.ty().zero())
    }

    pub fn compare_reals(self, predicate: RealPredicate, a: Value, b: Value) -> Value {
        build!(self, LLVMBuildFCmp(predicate, a.0, b.0))
    }

    pub fn select(self, condition: Value, a: Value, b: Value) -> Value {
        match condition.integer() {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None => build!(self, LLVMBuildSelect(condition.0, a.0, b.0)),
        }
    }

    pub fn cast(self, opcode: Opcode, value: Value, to: Type) -> Value {
        build!(self, LLVMBuildCast(opcode, value.0, to.0))
    }

    pub fn resize(self, value: Value, to: Type, signed: bool) -> Value {
        build!(self, LLVMBuildIntCast2(value.0, to.0, signed.into()))
    }

    /// The bits of a scalar, as an integer of the given width.
    pub fn bits(self, value: Value, width: u32) -> Value {
        let own = self.int(value.ty().bits());
        let opcode = if value.ty().is_pointer() {
            Opcode::LLVMPtrToInt
        } else {
            Opcode::LLVMBitCast
        };
        self.resize(self.cast(opcode, value, own), self.int(width), false)
    }

    /// The scalar that the low bits of an integer stand for.
    pub fn reinterpret(self, bits: Value, ty: Type) -> Value {
        let opcode = if ty.is_pointer() {
            Opcode::LLVMIntToPtr
        } else {
            Opcode::LLVMBitCast
        };
        self.cast(opcode, self.resize(bits, self.int(ty.bits()), false), ty)
    }

    pub fn freeze(self, value: Value) -> Value {
        build!(self, LLVMBuildFreeze(value.0))
    }

    pub fn extract(self, from: Value, index: u32) -> Value {
        match from.ty().kind() {
            Kind::Vector => build!(self, LLVMBuildExtractElement(from.0, self.i32(index).0)),
            _ => build!(self, LLVMBuildExtractValue(from.0, index)),
        }
    }

    pub fn insert(self, into: Value, index: u32, member: Value) -> Value {
        let lane = self.i32(index);
        match into.ty().kind() {
            Kind::Vector => build!(self, LLVMBuildInsertElement(into.0, member.0, lane.0)),
            _ => build!(self, LLVMBuildInsertValue(into.0, member.0, index)),
        }
    }

    pub fn leaf(self, value: Value, leaf: &Leaf) -> Value {
        leaf.path
            .iter()
            .fold(value, |whole, &index| self.extract(whole, index))
    }

    /// A value of any type, from its scalars in order.
    pub fn assemble(self, ty: Type, scalar: &mut dyn FnMut(Type) -> Value) -> Value {
        if !ty.is_composite() {
            return scalar(ty);
        }
        (0..ty.count()).fold(ty.zero(), |whole, index| {
            self.insert(whole, index as u32, self.assemble(ty.member(index), scalar))
        })
    }

    pub fn index(self, ty: Type, base: Value, indices: &[Value]) -> Value {
        let count = indices.len() as u32;
        build!(self, LLVMBuildGEP2(ty.0, base.0, array(indices), count))
    }

    pub fn offset(self, base: Value, bytes: u64) -> Value {
        if bytes == 0 {
            base
        } else {
            self.index(self.int(8), base, &[self.i64(bytes)])
        }
    }

    pub fn load(self, ty: Type, address: Value) -> Value {
        build!(self, LLVMBuildLoad2(ty.0, address.0))
    }

    pub fn load_word(self, address: Value) -> Value {
        self.load(self.int(64), address)
    }

    pub fn store(self, value: Value, address: Value) -> Value {
        Value(llvm!(LLVMBuildStore(self.raw, value.0, address.0)))
    }

    pub fn alloca(self, ty: Type, count: Value) -> Value {
        build!(self, LLVMBuildArrayAlloca(ty.0, count.0))
    }

    /// A new slot in the frame of a function whose entry block is not empty.
    pub fn add_local(self, function: Value, ty: Type) -> Value {
        let local = self.alloca(ty, self.i32(1));
        local.move_before(function.entry().first());
        local
    }

    pub fn copy(self, to: Value, from: Value, length: u64) {
        let length = self.i64(length);
        llvm!(LLVMBuildMemCpy(self.raw, to.0, 1, from.0, 1, length.0));
    }

    pub fn duplicate(self, instruction: Value) {
        let clone = llvm!(LLVMInstructionClone(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.raw, clone));
    }

    pub fn call(self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let count = arguments.len() as u32;
        build!(
            self,
            LLVMBuildCall2(ty.0, callee.0, array(arguments), count)
        )
    }

    /// Calls a function by name, and declares it by its arguments if need be.
    pub fn call_named(self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = result.function(&types);
        self.call(ty, self.function(name, ty), arguments)
    }

    pub fn phi(self, ty: Type) -> Value {
        build!(self, LLVMBuildPhi(ty.0))
    }

    pub fn jump(self, to: Block) {
        llvm!(LLVMBuildBr(self.raw, to.0));
    }

    pub fn finish(self) {
        llvm!(LLVMBuildRetVoid(self.raw));
    }

    /// Ends the current block, and goes on in a side path that is taken if `condition` holds.
    pub fn detour(self, condition: Value) -> Detour {
        let (from, usual) = (self.block(), self.next_block());
        let side = self.add_block(from.function());
        let branch = llvm!(LLVMBuildCondBr(self.raw, condition.0, side.0, usual.0));
        self.set_weights(Value(branch), 1, 2000);
        self.at_end(side);
        Detour {
            builder: self,
            usual,
            from,
            side: None,
        }
    }

    /// Builds code that runs when the call or `invoke` that was last appended returns.
    pub fn after_call(self, call: Value, build: impl FnOnce()) {
        if call.is(Opcode::LLVMInvoke) {
            self.on_edge(call, call.successors()[0], build)
        } else {
            build()
        }
    }

    /// Builds code that runs on a terminator's edges to `target`.
    pub fn on_edge(self, terminator: Value, target: Block, build: impl FnOnce()) {
        self.at_end(terminator.block());
        let first = self.next_block();
        self.at_end(first);
        build();
        terminator.redirect(target, first, self.block());
        self.jump(target);
    }
}

impl Detour {
    /// Goes on with code for the usual path alone.
    pub fn otherwise(mut self) -> Self {
        self.side = Some(self.builder.block());
        self.builder.at_end(self.usual);
        self
    }

    pub fn join(self) -> Join {
        let builder = self.builder;
        let (usual, side, next) = match self.side {
            None => (self.from, builder.block(), self.usual),
            Some(side) => {
                let (usual, next) = (builder.block(), builder.next_block());
                builder.jump(next);
                builder.at_end(side);
                (usual, side, next)
            }
        };
        builder.jump(next);
        builder.at_end(next);
        Join {
            builder,
            usual,
            side,
        }
    }

    /// Ends a side path that never comes back.
    pub fn abandon(self) {
        llvm!(LLVMBuildUnreachable(self.builder.raw));
        self.builder.at_end(self.usual);
    }
}

impl Join {
    /// Call this before building anything else.
    pub fn merge(&self, usual: Value, side: Value) -> Value {
        if usual == side {
            return usual;
        }
        let phi = self.builder.phi(usual.ty());
        phi.add_incoming(usual, self.usual);
        phi.add_incoming(side, self.side);
        phi
    }
}
