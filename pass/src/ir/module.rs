//! The module's lists of globals, and its constants and metadata.

use std::ffi::CString;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::llvm_sys::target::{LLVMGetModuleDataLayout, LLVMTargetDataRef};

use super::{Linkage, Type, Value, chain, text};

#[derive(Clone, Copy)]
pub struct Module {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: LLVMContextRef,
    pub(super) layout: LLVMTargetDataRef,
}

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
        let mut length = 0;
        let bytes = llvm!(LLVMGetSourceFileName(self.raw, &mut length));
        text(bytes, length)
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
        chain(llvm!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal)
            .map(Value)
            .collect()
    }

    pub fn aliases(self) -> Vec<Value> {
        chain(
            llvm!(LLVMGetFirstGlobalAlias(self.raw)),
            LLVMGetNextGlobalAlias,
        )
        .map(Value)
        .collect()
    }

    /// The functions that the dynamic loader chooses. The operand of each is its resolver.
    pub fn indirect_functions(self) -> Vec<Value> {
        chain(
            llvm!(LLVMGetFirstGlobalIFunc(self.raw)),
            LLVMGetNextGlobalIFunc,
        )
        .map(Value)
        .collect()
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
        self.find_function(name).unwrap_or_else(|| {
            Value(llvm!(LLVMAddFunction(
                self.raw,
                c_string(name).as_ptr(),
                ty.0
            )))
        })
    }

    /// A new internal function that returns nothing.
    pub fn add_procedure(self, name: &str, parameters: &[Type]) -> Value {
        let ty = self.void().function(parameters);
        let function = Value(llvm!(LLVMAddFunction(
            self.raw,
            c_string(name).as_ptr(),
            ty.0
        )));
        function.set_linkage(Linkage::LLVMInternalLinkage);
        function
    }

    pub fn declare_variable(self, name: &str, ty: Type) -> Value {
        Value(llvm!(LLVMAddGlobal(
            self.raw,
            ty.0,
            c_string(name).as_ptr()
        )))
    }

    /// A new private variable.
    pub fn add_variable(self, name: &str, value: Value) -> Value {
        let variable = self.declare_variable(name, value.ty());
        variable.set_initialiser(value);
        variable.set_linkage(Linkage::LLVMPrivateLinkage);
        variable.aligned(8)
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

    pub fn drop_assembly(self) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, super::NO_NAME, 0));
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
            fields.as_ptr().cast_mut().cast(),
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

    /// Attaches metadata of a name and some numbers, or an empty node.
    pub fn annotate(self, instruction: Value, kind: &str, content: Option<(&str, &[u32])>) {
        let mut items = Vec::new();
        if let Some((name, numbers)) = content {
            items.push(llvm!(LLVMMDStringInContext2(
                self.context,
                name.as_ptr().cast(),
                name.len()
            )));
            items.extend(
                numbers
                    .iter()
                    .map(|&number| llvm!(LLVMValueAsMetadata(self.i32(number).0))),
            );
        }
        let node = llvm!(LLVMMDNodeInContext2(
            self.context,
            items.as_mut_ptr(),
            items.len()
        ));
        llvm!(LLVMSetMetadata(
            instruction.0,
            self.metadata_kind(kind),
            LLVMMetadataAsValue(self.context, node)
        ));
    }

    /// Says that an instruction touches only memory of this region, which no other overlaps.
    pub fn set_region(self, instruction: Value, region: &str) {
        let string = |text: &str| {
            llvm!(LLVMMDStringInContext2(
                self.context,
                text.as_ptr().cast(),
                text.len()
            ))
        };
        let node = |items: &mut [_]| {
            llvm!(LLVMMDNodeInContext2(
                self.context,
                items.as_mut_ptr(),
                items.len()
            ))
        };
        let zero = llvm!(LLVMValueAsMetadata(self.i64(0).0));
        let ty = node(&mut [string(region), node(&mut [string("ucsan")]), zero]);
        let tag = llvm!(LLVMMetadataAsValue(self.context, node(&mut [ty, ty, zero])));
        llvm!(LLVMSetMetadata(
            instruction.0,
            self.metadata_kind("tbaa"),
            tag
        ));
    }

    /// The operands of an instruction's metadata of one kind.
    pub fn annotation(self, instruction: Value, kind: &str) -> Vec<Value> {
        let node = Value::new(llvm!(LLVMGetMetadata(
            instruction.0,
            self.metadata_kind(kind)
        )));
        node.into_iter().flat_map(Value::operands).collect()
    }

    pub fn is_annotated(self, instruction: Value, kind: &str) -> bool {
        !llvm!(LLVMGetMetadata(instruction.0, self.metadata_kind(kind))).is_null()
    }
}
