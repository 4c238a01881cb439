//! Values in general, constants, globals and functions.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMThreadLocalMode, comdat};

use super::handles::{Block, Type, Value, c_text, chain, take_message, text_of, values};
use super::{Linkage, Opcode, Set};

/// Equal attributes are the same object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Attribute(LLVMAttributeRef);

macro_rules! kinds {
    ($($name:ident $function:ident,)*) => {
        $(pub fn $name(self) -> bool {
            !llvm!($function(self.0)).is_null()
        })*
    };
}

fn attribute_kind(name: &str) -> u32 {
    let start = name.as_ptr().cast();
    llvm!(LLVMGetEnumAttributeKindForName(start, name.len()))
}

impl Value {
    kinds! {
        is_instruction LLVMIsAInstruction,
        is_constant LLVMIsAConstant,
        is_expression LLVMIsAConstantExpr,
        is_global LLVMIsAGlobalValue,
        is_variable LLVMIsAGlobalVariable,
        is_function LLVMIsAFunction,
        is_alias LLVMIsAGlobalAlias,
        is_undefined LLVMIsAUndefValue,
        is_assembly LLVMIsAInlineAsm,
        is_block_address LLVMIsABlockAddress,
        is_data LLVMIsAConstantDataSequential,
        is_real LLVMIsAConstantFP,
    }

    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        text_of(self.0, LLVMGetValueName2)
    }

    /// The name that the linker sees.
    pub fn symbol(self) -> String {
        self.name().trim_start_matches('\u{1}').to_owned()
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// As in LLVM's text format.
    pub fn spelling(self) -> String {
        llvm!(take_message(LLVMPrintValueToString(self.0)))
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            Some(llvm!(LLVMGetInstructionOpcode(self.0)))
        } else {
            self.is_expression()
                .then(|| llvm!(LLVMGetConstOpcode(self.0)))
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand(self, index: u32) -> Value {
        Value(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operand_count(self) -> u32 {
        if llvm!(LLVMIsAUser(self.0)).is_null() {
            0
        } else {
            llvm!(LLVMGetNumOperands(self.0)) as u32
        }
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Its operands, and then itself.
    pub fn with_operands(self) -> impl Iterator<Item = Value> {
        self.operands().chain([self])
    }

    pub fn set_operand(self, index: u32, value: Value) {
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }

    /// Once for each use. Collect them before changing any.
    pub fn users(self) -> impl Iterator<Item = Value> {
        chain(llvm!(LLVMGetFirstUse(self.0)), LLVMGetNextUse)
            .map(|at| Value(llvm!(LLVMGetUser(at))))
    }

    pub fn is_used(self) -> bool {
        self.users().next().is_some()
    }

    pub fn replace_uses(self, by: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, by.0));
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let fits =
            !llvm!(LLVMIsAConstantInt(self.0)).is_null() && (1..=64).contains(&self.ty().bits());
        fits.then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// A member of a constant composite.
    pub fn element(self, index: u32) -> Option<Value> {
        Value::new(llvm!(LLVMGetAggregateElement(self.0, index)))
    }

    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub fn aligned(self, bytes: u32) -> Self {
        llvm!(LLVMSetAlignment(self.0, bytes));
        self
    }
}

/// Globals.
impl Value {
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Whether this module's object will hold it. LLVM drops a body that is there only for inlining.
    pub fn is_emitted(self) -> bool {
        !self.is_declaration() && self.linkage() != Linkage::LLVMAvailableExternallyLinkage
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    pub fn is_local(self) -> bool {
        matches!(
            self.linkage(),
            Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage
        )
    }

    /// Whether the linker may choose a different definition.
    pub fn is_replaceable(self) -> bool {
        use Linkage::*;
        matches!(
            self.linkage(),
            LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage | LLVMCommonLinkage
        )
    }

    /// Empty unless the source names one.
    pub fn section(self) -> String {
        c_text(llvm!(LLVMGetSection(self.0)))
    }

    pub fn has_comdat(self) -> bool {
        !llvm!(comdat::LLVMGetComdat(self.0)).is_null()
    }

    pub fn drop_comdat(self) {
        llvm!(comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    pub fn initialiser(self) -> Option<Value> {
        Value::new(llvm!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initialiser(self, value: Value) {
        llvm!(LLVMSetInitializer(self.0, value.0));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn read_only(self) -> Self {
        llvm!(LLVMSetGlobalConstant(self.0, 1));
        self
    }

    pub fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.0)) != 0
    }

    pub fn set_thread_local(self, thread_local: bool) {
        use LLVMThreadLocalMode::*;
        let mode = if thread_local {
            LLVMInitialExecTLSModel
        } else {
            LLVMNotThreadLocal
        };
        llvm!(LLVMSetThreadLocalMode(self.0, mode));
    }

    pub fn erase_variable(self) {
        llvm!(LLVMDeleteGlobal(self.0));
    }

    /// What an alias stands for; any other value itself.
    pub fn unaliased(self) -> Value {
        if self.is_alias() {
            self.operand(0).unaliased()
        } else {
            self
        }
    }
}

/// Functions, and the attributes of calls too.
impl Value {
    pub fn is_intrinsic(self) -> bool {
        self.is_function() && llvm!(LLVMGetIntrinsicID(self.0)) != 0
    }

    pub fn parameters(self) -> Vec<Value> {
        values(llvm!(LLVMGetFirstParam(self.0)), LLVMGetNextParam)
    }

    pub fn blocks(self) -> Vec<Block> {
        chain(llvm!(LLVMGetFirstBasicBlock(self.0)), LLVMGetNextBasicBlock)
            .map(Block)
            .collect()
    }

    pub fn entry(self) -> Block {
        Block(llvm!(LLVMGetEntryBasicBlock(self.0)))
    }

    /// Those that it has now, so the caller may add or erase some on the way.
    pub fn instructions(self) -> std::vec::IntoIter<Value> {
        let all = self.blocks().into_iter().flat_map(Block::instructions);
        all.collect::<Vec<_>>().into_iter()
    }

    /// The reachable blocks, each after all that dominate it.
    pub fn blocks_in_order(self) -> Vec<Block> {
        let (mut seen, mut order) = (Set::default(), Vec::new());
        let mut stack = vec![(self.entry(), self.entry().successors())];
        while let Some((block, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) if seen.insert(next) => stack.push((next, next.successors())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    pub fn personality(self) -> Option<Value> {
        (llvm!(LLVMHasPersonalityFn(self.0)) != 0)
            .then(|| Value(llvm!(LLVMGetPersonalityFn(self.0))))
    }

    pub fn set_personality(self, personality: Value) {
        llvm!(LLVMSetPersonalityFn(self.0, personality.0));
    }

    pub fn convention(self) -> u32 {
        llvm!(LLVMGetFunctionCallConv(self.0))
    }

    fn attribute(self, index: u32, name: &str) -> Option<LLVMAttributeRef> {
        let get = if self.is_function() {
            LLVMGetEnumAttributeAtIndex
        } else {
            LLVMGetCallSiteEnumAttribute
        };
        Some(llvm!(get(self.0, index, attribute_kind(name)))).filter(|found| !found.is_null())
    }

    /// A call also has the attributes of the function that it names.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(u32::MAX, name).is_some()
            || self.is_instruction()
                && self.callee().is_function()
                && self.callee().has_attribute(name)
    }

    pub fn add_attribute(self, name: &str) {
        let add = if self.is_function() {
            LLVMAddAttributeAtIndex
        } else {
            LLVMAddCallSiteAttribute
        };
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let attribute = llvm!(LLVMCreateEnumAttribute(context, attribute_kind(name), 0));
        llvm!(add(self.0, u32::MAX, attribute));
    }

    /// Says that a function only computes its result.
    pub fn make_pure(self) {
        for name in ["memory", "nounwind", "willreturn"] {
            self.add_attribute(name);
        }
    }

    /// Of a function.
    pub fn remove_attribute(self, name: &str) {
        let kind = attribute_kind(name);
        llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, u32::MAX, kind));
    }

    pub fn result_has(self, name: &str) -> bool {
        self.attribute(0, name).is_some()
    }

    pub fn parameter_has(self, index: u32, name: &str) -> bool {
        self.attribute(index + 1, name).is_some()
    }

    /// The type in an attribute such as `byval`.
    pub fn parameter_type(self, index: u32, name: &str) -> Option<Type> {
        self.attribute(index + 1, name)
            .map(|found| Type(llvm!(LLVMGetTypeAttributeValue(found))))
    }

    pub fn parameter_alignment(self, index: u32) -> Option<u32> {
        self.attribute(index + 1, "align")
            .map(|found| llvm!(LLVMGetEnumAttributeValue(found)) as u32)
    }

    /// Of a function.
    pub fn parameter_attributes(self, index: u32) -> Vec<Attribute> {
        let count = llvm!(LLVMGetAttributeCountAtIndex(self.0, index + 1));
        let mut attributes = vec![Attribute(std::ptr::null_mut()); count as usize];
        let start = attributes.as_mut_ptr().cast();
        llvm!(LLVMGetAttributesAtIndex(self.0, index + 1, start));
        attributes
    }

    /// Lets a function use the instructions, and so the vector registers, that another does.
    pub fn copy_target_from(self, function: Value) {
        let name = "target-features";
        let features = llvm!(LLVMGetStringAttributeAtIndex(
            function.0,
            u32::MAX,
            name.as_ptr().cast(),
            name.len() as u32
        ));
        let is_vector = |parameter: &Value| parameter.ty().is_vector();
        if !features.is_null() && function.parameters().iter().any(is_vector) {
            llvm!(LLVMAddAttributeAtIndex(self.0, u32::MAX, features));
        }
    }

    /// Makes a call pass its arguments as `function` takes them.
    pub fn pass_as(self, function: Value) {
        llvm!(LLVMSetInstructionCallConv(self.0, function.convention()));
        for index in 0..self.argument_count() {
            for attribute in function.parameter_attributes(index) {
                llvm!(LLVMAddCallSiteAttribute(self.0, index + 1, attribute.0));
            }
        }
    }
}
