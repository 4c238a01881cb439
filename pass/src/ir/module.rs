//! The module's lists of globals, and its constants and metadata.

use std::ffi::CString;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use inkwell::llvm_sys::target::LLVMGetModuleDataLayout;

use super::Linkage;
use super::handles::{Module, NO_NAME, Type, Value, array, chain, text_of, values};

fn c_string(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

impl Module {
    pub fn new(module: &inkwell::module::Module<'_>) -> Self {
        let raw = module.as_mut_ptr();
        Self {
            raw,
            context: llvm!(LLVMGetModuleContext(raw)),
            layout: llvm!(LLVMGetModuleDataLayout(raw)),
        }
    }

    pub fn source(self) -> String {
        text_of(self.raw, LLVMGetSourceFileName)
    }

    fn all_functions(self) -> impl Iterator<Item = Value> {
        chain(llvm!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction).map(Value)
    }

    /// The program's: neither intrinsics nor the pass's own.
    pub fn functions(self) -> Vec<Value> {
        self.all_functions()
            .filter(|function| !function.is_intrinsic() && !function.name().starts_with("ucsan."))
            .collect()
    }

    pub fn functions_named(self, prefix: &str) -> Vec<Value> {
        self.all_functions()
            .filter(|function| function.name().starts_with(prefix))
            .collect()
    }

    pub fn variables(self) -> Vec<Value> {
        values(llvm!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal)
    }

    pub fn aliases(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstGlobalAlias(self.raw));
        values(first, LLVMGetNextGlobalAlias)
    }

    pub fn function_aliases(self) -> Vec<Value> {
        let mut aliases = self.aliases();
        aliases.retain(|alias| alias.unaliased().is_function());
        aliases
    }

    /// The functions that the dynamic loader chooses. The operand of each is its resolver.
    pub fn indirect_functions(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstGlobalIFunc(self.raw));
        values(first, LLVMGetNextGlobalIFunc)
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        Value::new(llvm!(LLVMGetNamedGlobal(self.raw, c_string(name).as_ptr())))
    }

    pub fn find_function(self, name: &str) -> Option<Value> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        Value::new(llvm!(LLVMGetNamedFunctionWithLength(
            self.raw, start, length
        )))
    }

    /// The function of this name, declared if need be.
    pub fn function(self, name: &str, ty: Type) -> Value {
        self.find_function(name)
            .unwrap_or_else(|| self.add_function(name, ty))
    }

    fn add_function(self, name: &str, ty: Type) -> Value {
        let name = c_string(name);
        Value(llvm!(LLVMAddFunction(self.raw, name.as_ptr(), ty.0)))
    }

    /// A new internal function that returns nothing.
    pub fn add_procedure(self, name: &str, parameters: &[Type]) -> Value {
        let function = self.add_function(name, self.void().function(parameters));
        function.set_linkage(Linkage::LLVMInternalLinkage);
        function
    }

    pub fn declare_variable(self, name: &str, ty: Type) -> Value {
        let name = c_string(name);
        Value(llvm!(LLVMAddGlobal(self.raw, ty.0, name.as_ptr())))
    }

    /// A new private variable.
    pub fn add_variable(self, name: &str, value: Value) -> Value {
        let variable = self.declare_variable(name, value.ty());
        variable.set_initialiser(value);
        variable.set_linkage(Linkage::LLVMPrivateLinkage);
        variable.aligned(8)
    }

    /// A new variable in a section that the linker gathers from all units. It is external, since the
    /// optimiser would remove a private one that nothing reads.
    pub fn add_to_section(self, section: &str, name: &str, value: Value) -> Value {
        let variable = self.declare_variable(name, value.ty());
        variable.set_initialiser(value);
        variable.set_dso_local();
        llvm!(LLVMSetSection(variable.0, c_string(section).as_ptr()));
        variable
    }

    /// A new private array of constants that all have one type; null if there are none.
    pub fn add_table(self, name: &str, rows: &[Value], read_only: bool) -> Value {
        let Some(first) = rows.first() else {
            return self.pointer().zero();
        };
        let list = llvm!(LLVMConstArray2(
            first.ty().0,
            array(rows),
            rows.len() as u64
        ));
        let table = self.add_variable(name, Value(list));
        if read_only { table.read_only() } else { table }
    }

    pub fn add_alias(self, name: &str, function: Value) -> Value {
        Value(llvm!(LLVMAddAlias2(
            self.raw,
            function.value_type().0,
            0,
            function.0,
            c_string(name).as_ptr()
        )))
    }

    pub fn drop_debug_information(self) {
        llvm!(LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn drop_assembly(self) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, NO_NAME, 0));
    }

    pub fn i32(self, value: u32) -> Value {
        Value(llvm!(LLVMConstInt(self.int(32).0, value.into(), 0)))
    }

    pub fn i64(self, value: u64) -> Value {
        Value(llvm!(LLVMConstInt(self.int(64).0, value, 0)))
    }

    /// A constant struct, laid out as in C.
    pub fn record(self, fields: &[Value]) -> Value {
        Value(llvm!(LLVMConstStructInContext(
            self.context,
            array(fields),
            fields.len() as u32,
            0
        )))
    }

    pub fn bytes(self, bytes: &[u8]) -> Value {
        Value(llvm!(LLVMConstStringInContext2(
            self.context,
            bytes.as_ptr().cast(),
            bytes.len(),
            1
        )))
    }

    fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(
            self.context,
            name.as_ptr().cast(),
            name.len() as u32
        ))
    }

    fn string(self, text: &str) -> LLVMMetadataRef {
        let start = text.as_ptr().cast();
        llvm!(LLVMMDStringInContext2(self.context, start, text.len()))
    }

    fn node(self, items: &[LLVMMetadataRef]) -> LLVMMetadataRef {
        llvm!(LLVMMDNodeInContext2(
            self.context,
            array(items),
            items.len()
        ))
    }

    fn attach(self, instruction: Value, kind: &str, items: &[LLVMMetadataRef]) {
        let kind = self.metadata_kind(kind);
        let node = llvm!(LLVMMetadataAsValue(self.context, self.node(items)));
        llvm!(LLVMSetMetadata(instruction.0, kind, node));
    }

    /// Attaches an empty node, for `is_annotated` to find.
    pub fn annotate(self, instruction: Value, kind: &str) {
        self.attach(instruction, kind, &[]);
    }

    /// Says how often a branch takes each of its two sides.
    pub fn set_weights(self, branch: Value, first: u32, second: u32) {
        let weight = |number| llvm!(LLVMValueAsMetadata(self.i32(number).0));
        let items = [self.string("branch_weights"), weight(first), weight(second)];
        self.attach(branch, "prof", &items);
    }

    /// Says that an instruction touches only memory of this region, which no other overlaps.
    pub fn set_region(self, instruction: Value, region: &str) {
        let zero = llvm!(LLVMValueAsMetadata(self.i64(0).0));
        let ty = self.node(&[
            self.string(region),
            self.node(&[self.string("ucsan")]),
            zero,
        ]);
        self.attach(instruction, "tbaa", &[ty, ty, zero]);
    }

    fn metadata(self, instruction: Value, kind: &str) -> Option<Value> {
        let kind = self.metadata_kind(kind);
        Value::new(llvm!(LLVMGetMetadata(instruction.0, kind)))
    }

    /// The operands of an instruction's metadata of one kind.
    pub fn annotation(self, instruction: Value, kind: &str) -> Vec<Value> {
        let node = self.metadata(instruction, kind);
        node.into_iter().flat_map(Value::operands).collect()
    }

    pub fn is_annotated(self, instruction: Value, kind: &str) -> bool {
        self.metadata(instruction, kind).is_some()
    }
}
