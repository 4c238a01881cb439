//! Which classes of the C++ library are valid whatever their bytes, and which are not.

use ucsan_model::{Field, GlobalId, Language, Program, Shape, Type};
use ucsan_runtime::abi::Role;

use super::containers::{Container, standard_name};

/// How the names begin of those that only wrap values, and of the classes that they are made of.
const WRAPPERS: &str = "pair< __pair_ __compressed_pair array< tuple< _Tuple_impl< _Head_base< __tuple_ \
    unique_ptr< __uniq_ptr_ shared_ptr< __shared_ptr< optional< _Optional_ __optional_ \
    atomic __atomic_ __cxx_atomic_ chrono:: complex< bitset< _Base_bitset< __bitset< \
    reference_wrapper< __wrap_iter< __detail::__extent_storage< \
    mutex recursive_mutex __mutex_base __recursive_mutex_base once_flag";

fn is_named(ty: &Type, prefixes: &str) -> Option<bool> {
    let name = ty.resolved().name();
    let name = standard_name(&name)?;
    Some(prefixes.split(' ').any(|prefix| name.starts_with(prefix)))
}

/// Whether it is the part of a `std::optional` that has the value in a union.
pub fn is_optional(ty: &Type) -> bool {
    is_named(ty, "_Optional_payload_base< __optional_destruct_base<") == Some(true)
}

/// If `field` is the union in which a `std::optional` has its value, the member that is the value.
/// The other member is a placeholder.
pub fn optional_value(record: &Type, field: &Field) -> Option<Field> {
    match field.ty.shape() {
        Shape::Record { union, fields, .. } if union && is_optional(record) => {
            fields.into_iter().max_by_key(|member| member.ty.size())
        }
        _ => None,
    }
}

/// Whether it is a class of the library whose own fields must agree with each other.
pub fn has_invariants(ty: &Type) -> bool {
    is_named(ty, WRAPPERS) == Some(false)
        && ty.size().is_some_and(|size| size > 1)
        && matches!(ty.shape(), Shape::Record { .. })
        && Container::of(ty).is_none_or(|container| container.kind.is_some())
}

/// Whether such a class lies within a value of this type.
pub(crate) fn holds_invariants(ty: &Type, depth: u32) -> bool {
    let holds = |inner: &Type| depth > 0 && holds_invariants(inner, depth - 1);
    match ty.shape() {
        Shape::Array { element, .. } => holds(&element),
        Shape::Record { fields, .. } => {
            has_invariants(ty) || fields.iter().any(|field| holds(&field.ty))
        }
        _ => false,
    }
}

/// The role of a global that the program may write to.
pub(crate) fn role_of(program: &Program, global: GlobalId) -> Role {
    let unit = program.unit(global.unit());
    let is_cpp = unit.is_some_and(|unit| unit.language == Language::Cpp);
    match is_cpp.then(|| program.global_type(global)).flatten() {
        // Only its constructor writes to it.
        Some(ty) if ty.is_const() && !ty.name().contains("volatile") => Role::Concrete,
        Some(ty) if holds_invariants(&ty, 16) => Role::Kept,
        _ => Role::Input,
    }
}
