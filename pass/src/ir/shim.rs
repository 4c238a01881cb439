//! What the C++ shim adds to LLVM's C API, and debug information.

use std::ffi::c_char;
use std::path::{Path, PathBuf};

use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::{LLVMMetadataRef, LLVMModuleRef};

use super::Map;
use super::handles::{Block, Module, Value, take_message, text, text_of};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text(*const c_char, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Location(pub(super) LLVMMetadataRef);

/// A function or a lexical block in the source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Scope(LLVMMetadataRef);

/// A scope's file, and the function that it belongs to.
#[repr(C)]
pub struct ScopeFacts {
    folder: Text,
    pub file: Text,
    pub name: Text,
    pub symbol: Text,
    pub line: u32,
    pub optimised: bool,
}

/// Where a source variable is at some point.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Variable {
    pub value: Value,
    pub location: Location,
    pub name: Text,
    /// Counts from 1; 0 for a variable that is no parameter of this function.
    pub parameter: u32,
    /// Of this piece within the variable.
    pub offset: u32,
    pub is_address: bool,
}

/// A function's natural loops.
#[derive(Default)]
pub struct LoopForest {
    /// A header and one block of its loop. Each loop's pairs are together, outer loops first.
    pub members: Vec<(Block, Block)>,
    /// A block in a loop and its immediate dominator.
    pub dominators: Vec<(Block, Block)>,
}

type BlockPair = extern "C" fn(&mut LoopForest, Block, Block);

#[expect(improper_ctypes, reason = "the shim only hands the state back")]
unsafe extern "C" {
    fn ucsan_strip(function: Value);
    fn ucsan_type_id(function: Value, length: *mut usize) -> *const c_char;
    fn ucsan_keep_only_lines(module: LLVMModuleRef);
    fn ucsan_set_dso_local(global: Value);
    fn ucsan_encloses(outer: Scope, inner: Scope) -> bool;
    fn ucsan_add_constructor(function: Value, priority: i32);
    fn ucsan_remove_unreachable_blocks(function: Value);
    fn ucsan_merge_into_predecessor(block: Block);
    fn ucsan_is_promotable(local: Value) -> bool;
    fn ucsan_promote(function: Value, locals: *const Value, count: usize);
    fn ucsan_materialise(constant: Value, before: Value) -> Value;
    fn ucsan_detach(first: Value) -> Block;
    fn ucsan_append(instruction: Value, block: Block);
    fn ucsan_move_before(instruction: Value, before: Value);
    fn ucsan_redirect(terminator: Value, target: Block, first: Block, last: Block);
    fn ucsan_loops(
        function: Value,
        state: &mut LoopForest,
        member: BlockPair,
        dominator: BlockPair,
    );
    fn ucsan_dominators(
        function: Value,
        state: &mut Map<Block, Vec<Block>>,
        found: extern "C" fn(&mut Map<Block, Vec<Block>>, Block, Block),
    );
    fn ucsan_variables(
        function: Value,
        state: &mut Vec<Variable>,
        found: extern "C" fn(&mut Vec<Variable>, &Variable),
    );
    fn ucsan_array_field_at(global: Value, offset: u64, line: u32, is_last: &mut bool) -> u64;
    fn ucsan_scope(scope: Scope) -> ScopeFacts;
    fn ucsan_import(
        into: LLVMModuleRef,
        bitcode: *const u8,
        length: usize,
        whole: bool,
        omit: extern "C" fn(Value) -> bool,
    ) -> *mut c_char;
}

impl Module {
    /// Links in `whole` bitcode, or else what this module needs of it. The functions that `omit`
    /// picks stay declarations.
    pub fn import(
        self,
        bitcode: &[u8],
        whole: bool,
        omit: extern "C" fn(Value) -> bool,
    ) -> Result<(), String> {
        let (start, length) = (bitcode.as_ptr(), bitcode.len());
        let message = llvm!(ucsan_import(self.raw, start, length, whole, omit));
        if message.is_null() {
            return Ok(());
        }
        Err(llvm!(take_message(message)))
    }
    /// Drops the types and variables from the debug information.
    pub fn keep_only_lines(self) {
        llvm!(ucsan_keep_only_lines(self.raw));
    }
}

impl Text {
    pub fn read(self) -> String {
        text(self.0, self.1)
    }
}

impl Location {
    fn new(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn line(self) -> u32 {
        llvm!(LLVMDILocationGetLine(self.0))
    }

    pub fn column(self) -> u32 {
        llvm!(LLVMDILocationGetColumn(self.0))
    }

    pub fn scope(self) -> Scope {
        Scope(llvm!(LLVMDILocationGetScope(self.0)))
    }

    pub fn inlined_at(self) -> Option<Location> {
        Self::new(llvm!(LLVMDILocationGetInlinedAt(self.0)))
    }
}

impl Scope {
    pub fn facts(self) -> ScopeFacts {
        llvm!(ucsan_scope(self))
    }

    /// Whether the other is this scope, or a block within it.
    pub fn encloses(self, other: Scope) -> bool {
        llvm!(ucsan_encloses(self, other))
    }

    /// The file that it is in.
    pub fn path(self) -> PathBuf {
        let facts = self.facts();
        Path::new(&facts.folder.read()).join(facts.file.read())
    }
}

impl Value {
    pub fn location(self) -> Option<Location> {
        Location::new(llvm!(LLVMInstructionGetDebugLoc(self.0)))
    }

    /// Its location, unless that has line 0, as code that the compiler made up has.
    pub fn source_location(self) -> Option<Location> {
        self.location().filter(|at| at.line() != 0)
    }

    /// Of a function.
    pub fn scope(self) -> Option<Scope> {
        Some(Scope(llvm!(LLVMGetSubprogram(self.0)))).filter(|scope| !scope.0.is_null())
    }

    /// Of a function.
    pub fn source_variables(self) -> Vec<Variable> {
        extern "C" fn found(all: &mut Vec<Variable>, variable: &Variable) {
            all.push(*variable);
        }
        let mut all = Vec::new();
        llvm!(ucsan_variables(self, &mut all, found));
        all
    }

    /// By a global's debug information: the size of the array field that is declared on `line` and
    /// is the outermost named field at `offset`, and whether it ends its struct.
    pub fn array_field_at(self, offset: u64, line: u32) -> Option<(u64, bool)> {
        let mut is_last = false;
        let size = llvm!(ucsan_array_field_at(self, offset, line, &mut is_last));
        (size != 0).then_some((size, is_last))
    }

    pub fn loops(self) -> LoopForest {
        extern "C" fn member(forest: &mut LoopForest, header: Block, block: Block) {
            forest.members.push((header, block));
        }
        extern "C" fn dominator(forest: &mut LoopForest, block: Block, dominator: Block) {
            forest.dominators.push((block, dominator));
        }
        let mut forest = LoopForest::default();
        llvm!(ucsan_loops(self, &mut forest, member, dominator));
        forest
    }

    /// Of a function: for each block, those that it immediately dominates.
    pub fn dominator_tree(self) -> Map<Block, Vec<Block>> {
        extern "C" fn found(tree: &mut Map<Block, Vec<Block>>, block: Block, dominator: Block) {
            tree.entry(dominator).or_default().push(block);
        }
        let mut tree = Map::default();
        llvm!(ucsan_dominators(self, &mut tree, found));
        tree
    }

    /// Drops from a function what would let the optimiser exploit undefined behaviour, or overlook
    /// the effects of instrumentation.
    pub fn strip_promises(self) {
        llvm!(ucsan_strip(self));
    }

    /// The mangled name of a function's type in the source; empty if the compiler gave none.
    pub fn type_id(self) -> String {
        text_of(self, ucsan_type_id)
    }

    /// Promises that the executable itself defines this global.
    pub fn set_dso_local(self) {
        llvm!(ucsan_set_dso_local(self));
    }

    pub fn make_constructor(self, priority: i32) {
        llvm!(ucsan_add_constructor(self, priority));
    }

    pub fn remove_unreachable_blocks(self) {
        llvm!(ucsan_remove_unreachable_blocks(self));
    }

    /// Replaces an unconditional jump by the code of its target, if nothing else leads there.
    pub fn absorb_target(self) {
        llvm!(ucsan_merge_into_predecessor(self.successors()[0]));
    }

    /// Whether an `alloca` is only loaded and stored, whole.
    pub fn is_promotable(self) -> bool {
        llvm!(ucsan_is_promotable(self))
    }

    /// Turns these locals of a function into SSA values, and no others.
    pub fn promote(self, locals: &[Value]) {
        llvm!(ucsan_promote(self, locals.as_ptr(), locals.len()));
    }

    /// An instruction that computes this constant expression.
    pub fn materialise(self, before: Value) -> Value {
        llvm!(ucsan_materialise(self, before))
    }

    /// Moves this instruction and all after it to a new block, and leaves the old one open.
    pub fn detach(self) -> Block {
        llvm!(ucsan_detach(self))
    }

    /// Moves it to the end of an open block, with its debug records. Phis follow a terminator.
    pub fn append_to(self, block: Block) {
        llvm!(ucsan_append(self, block));
    }

    pub fn move_before(self, other: Value) {
        llvm!(ucsan_move_before(self, other));
    }

    /// Sends a terminator's edges to `target` through the blocks from `first` to `last`.
    pub fn redirect(self, target: Block, first: Block, last: Block) {
        llvm!(ucsan_redirect(self, target, first, last));
    }
}
