//! Types, and their flattening to scalars.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMTypeKind as K, target};
use ucsan_runtime::abi::hash_name;

use super::handles::{Module, Type, Value, array, c_text, take_message};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Integer,
    Float,
    /// In the ordinary address space.
    Pointer,
    Struct,
    Array,
    Vector,
    Void,
    Other,
}

/// One scalar of a value.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub ty: Type,
    /// In bytes, from the start of the value in memory.
    pub offset: u64,
    /// The indices that select it.
    pub path: Vec<u32>,
    /// Its byte offset in the vector that it is a lane of.
    pub lane: Option<u64>,
}

impl Type {
    pub fn kind(self) -> Kind {
        match llvm!(LLVMGetTypeKind(self.0)) {
            K::LLVMIntegerTypeKind => Kind::Integer,
            K::LLVMPointerTypeKind if llvm!(LLVMGetPointerAddressSpace(self.0)) == 0 => {
                Kind::Pointer
            }
            K::LLVMPointerTypeKind => Kind::Other,
            K::LLVMStructTypeKind => Kind::Struct,
            K::LLVMArrayTypeKind => Kind::Array,
            K::LLVMVectorTypeKind => Kind::Vector,
            K::LLVMVoidTypeKind => Kind::Void,
            _ if self.bits() != 0 => Kind::Float,
            _ => Kind::Other,
        }
    }

    /// The width of a scalar; 0 for any other type.
    pub fn bits(self) -> u32 {
        match llvm!(LLVMGetTypeKind(self.0)) {
            K::LLVMIntegerTypeKind => llvm!(LLVMGetIntTypeWidth(self.0)),
            K::LLVMPointerTypeKind if self.is_pointer() => 64,
            K::LLVMHalfTypeKind | K::LLVMBFloatTypeKind => 16,
            K::LLVMFloatTypeKind => 32,
            K::LLVMDoubleTypeKind => 64,
            K::LLVMX86_FP80TypeKind => 80,
            K::LLVMFP128TypeKind => 128,
            _ => 0,
        }
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::Pointer
    }

    pub fn is_vector(self) -> bool {
        self.kind() == Kind::Vector
    }

    pub fn is_composite(self) -> bool {
        matches!(self.kind(), Kind::Struct | Kind::Array | Kind::Vector)
    }

    /// Whether it is a scalar that a label can describe.
    pub fn has_label(self) -> bool {
        (1..=128).contains(&self.bits())
    }

    /// Whether operations on it are traced. Of the floating-point types, only `float` and `double` are.
    pub fn is_traced(self) -> bool {
        self.kind() != Kind::Float || matches!(self.bits(), 32 | 64)
    }

    pub fn has_provenance(self) -> bool {
        self.bits() == 64 && self.kind() != Kind::Float
    }

    /// How many members a composite has.
    pub fn count(self) -> u64 {
        match self.kind() {
            Kind::Struct => llvm!(LLVMCountStructElementTypes(self.0)).into(),
            Kind::Array => llvm!(LLVMGetArrayLength2(self.0)),
            Kind::Vector => llvm!(LLVMGetVectorSize(self.0)).into(),
            _ => 0,
        }
    }

    pub fn member(self, index: u64) -> Type {
        Type(match self.kind() {
            Kind::Struct => llvm!(LLVMStructGetTypeAtIndex(self.0, index as u32)),
            _ => llvm!(LLVMGetElementType(self.0)),
        })
    }

    pub fn leaf_count(self) -> usize {
        match self.kind() {
            Kind::Struct => (0..self.count()).map(|i| self.member(i).leaf_count()).sum(),
            Kind::Array | Kind::Vector => self.count() as usize * self.member(0).leaf_count(),
            Kind::Void => 0,
            _ => 1,
        }
    }

    /// Of a struct; empty for a literal one.
    pub fn name(self) -> String {
        c_text(llvm!(LLVMGetStructName(self.0)))
    }

    /// The same in every module, unless it holds a struct that has a name.
    pub fn fingerprint(self) -> u64 {
        hash_name(llvm!(take_message(LLVMPrintTypeToString(self.0))).bytes())
    }

    pub fn is_packed(self) -> bool {
        llvm!(LLVMIsPackedStruct(self.0)) != 0
    }

    pub fn array(self, length: u64) -> Type {
        Type(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// The type of a function that returns this one.
    pub fn function(self, parameters: &[Type]) -> Type {
        let count = parameters.len() as u32;
        Type(llvm!(LLVMFunctionType(self.0, array(parameters), count, 0)))
    }

    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    pub fn zero(self) -> Value {
        Value(llvm!(LLVMConstNull(self.0)))
    }

    pub fn ones(self) -> Value {
        Value(llvm!(LLVMConstAllOnes(self.0)))
    }

    /// An integer constant: as many of the low bits as fit.
    pub fn constant(self, value: impl Into<u128>) -> Value {
        let value = value.into();
        let words = [value as u64, (value >> 64) as u64];
        Value(llvm!(LLVMConstIntOfArbitraryPrecision(
            self.0,
            2,
            words.as_ptr()
        )))
    }

    pub fn real(self, value: f64) -> Value {
        Value(llvm!(LLVMConstReal(self.0, value)))
    }
}

impl Module {
    pub fn int(self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn pointer(self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context, 0)))
    }

    pub fn void(self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context)))
    }

    /// The bytes that an array element of this type takes; 0 for an incomplete type.
    pub fn size(self, ty: Type) -> u64 {
        if llvm!(LLVMTypeIsSized(ty.0)) == 0 {
            0
        } else {
            llvm!(target::LLVMABISizeOfType(self.layout, ty.0))
        }
    }

    /// The bytes that a load or store touches.
    pub fn stored_size(self, ty: Type) -> u64 {
        llvm!(target::LLVMStoreSizeOfType(self.layout, ty.0))
    }

    pub fn alignment(self, ty: Type) -> u32 {
        llvm!(target::LLVMABIAlignmentOfType(self.layout, ty.0))
    }

    pub fn member_offset(self, ty: Type, index: u64) -> u64 {
        match ty.kind() {
            Kind::Struct => llvm!(target::LLVMOffsetOfElement(self.layout, ty.0, index as u32)),
            _ => index * self.size(ty.member(0)),
        }
    }

    pub fn leaves(self, ty: Type) -> Vec<Leaf> {
        if !ty.is_composite() && ty.kind() != Kind::Void {
            return vec![Leaf {
                ty,
                offset: 0,
                path: Vec::new(),
                lane: None,
            }];
        }
        let mut leaves = Vec::new();
        for index in 0..ty.count() {
            let offset = self.member_offset(ty, index);
            for mut leaf in self.leaves(ty.member(index)) {
                leaf.offset += offset;
                leaf.path.insert(0, index as u32);
                leaf.lane = leaf.lane.or(ty.is_vector().then_some(offset));
                leaves.push(leaf);
            }
        }
        leaves
    }
}
