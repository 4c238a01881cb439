//! From clang's types to the shapes that programs can make.

use std::collections::{HashMap, HashSet};

use clang::{Accessibility, Entity, EntityKind, TypeKind};

use crate::c::api::{
    Callback, Class, ClassIndex, Data, Element, Integer, Parameter, Passing, Shape, Type,
};

/// Gives each class and each type of callback its index.
#[derive(Default)]
pub(super) struct Types<'tu> {
    pub cpp: bool,
    pub classes: Vec<Class>,
    pub callbacks: Vec<Callback>,
    /// The typedefs of `void *` and the like that some function hands out, which makes them handles.
    pub handles: HashSet<String>,
    by_name: HashMap<String, ClassIndex>,
    /// The classes whose fields have not been read. A field may lead back to its own class.
    unread: Vec<(ClassIndex, clang::Type<'tu>)>,
}

/// The typedefs through which a type leads to what it really is.
pub(super) fn typedefs(ty: clang::Type<'_>) -> impl Iterator<Item = Entity<'_>> {
    fn typedef(ty: clang::Type<'_>) -> Option<Entity<'_>> {
        let declaration = ty.get_declaration()?;
        let kind = declaration.get_kind();
        matches!(kind, EntityKind::TypedefDecl | EntityKind::TypeAliasDecl).then_some(declaration)
    }
    std::iter::successors(typedef(ty), |alias| {
        typedef(alias.get_typedef_underlying_type()?)
    })
}

/// What a pointer points to, with the typedefs that it is written with.
pub(super) fn pointee(ty: clang::Type<'_>) -> Option<clang::Type<'_>> {
    let plain = typedefs(ty).last();
    let plain = plain.and_then(|alias| alias.get_typedef_underlying_type());
    (plain.unwrap_or(ty).get_pointee_type()).or(ty.get_canonical_type().get_pointee_type())
}

fn integer(ty: clang::Type<'_>) -> Option<Integer> {
    let bytes = ty.get_sizeof().ok().filter(|&bytes| bytes <= 8)? as u8;
    (ty.is_integer() && ty.get_kind() != TypeKind::Bool).then(|| Integer {
        bytes,
        is_signed: ty.is_signed_integer(),
    })
}

/// A library that is older than `bool` names an integer for it.
fn is_boolean(ty: clang::Type<'_>) -> bool {
    let canonical = ty.get_canonical_type();
    let is_named = |alias: Entity<'_>| {
        let name = alias.get_name().unwrap_or_default().to_lowercase();
        let name = name.trim_end_matches("_t");
        name.ends_with("bool") || name.ends_with("boolean")
    };
    canonical.get_kind() == TypeKind::Bool || canonical.is_integer() && typedefs(ty).any(is_named)
}

fn element(ty: clang::Type<'_>) -> Option<Element> {
    match ty.get_kind() {
        TypeKind::CharS | TypeKind::CharU => Some(Element::Char),
        TypeKind::Void => Some(Element::Void),
        TypeKind::Bool | TypeKind::Enum | TypeKind::Float | TypeKind::Double => {
            Some(Element::Other(ty.get_sizeof().ok()? as u8))
        }
        _ => integer(ty).map(Element::Integer),
    }
}

/// With its namespaces and classes.
pub(super) fn qualified_name(entity: Entity<'_>) -> String {
    let scopes = std::iter::successors(Some(entity), Entity::get_semantic_parent);
    // The outermost is the translation unit.
    let scopes = scopes.filter(|scope| scope.get_semantic_parent().is_some());
    let named = scopes.filter(|scope| !scope.is_anonymous());
    let mut names: Vec<_> = named.filter_map(|scope| scope.get_name()).collect();
    names.reverse();
    names.join("::")
}

pub(super) fn is_public(member: &Entity<'_>) -> bool {
    member
        .get_accessibility()
        .is_none_or(|access| access == Accessibility::Public)
}

fn is_polymorphic(class: Entity<'_>) -> bool {
    let is_virtual = |member: &Entity<'_>| match member.get_kind() {
        EntityKind::BaseSpecifier => member.get_definition().is_some_and(is_polymorphic),
        _ => member.is_virtual_method(),
    };
    class.get_children().iter().any(is_virtual)
}

impl<'tu> Types<'tu> {
    /// The names that a header uses are not valid outside its namespace, so C++ gets the full ones.
    fn spell(&self, ty: clang::Type<'tu>) -> String {
        let canonical = ty.get_canonical_type();
        let spelling = if self.cpp { canonical } else { ty }.get_display_name();
        let unqualified = if spelling.ends_with("const") {
            spelling.strip_suffix("const")
        } else {
            (spelling.strip_prefix("const ")).filter(|rest| !rest.contains('*'))
        };
        unqualified.unwrap_or(&spelling).trim_end().to_owned()
    }

    pub fn read(&mut self, ty: clang::Type<'tu>) -> Type {
        let canonical = ty.get_canonical_type();
        let mut spelling = self.spell(ty);
        let is_function_pointer =
            (canonical.get_pointee_type()).is_some_and(|to| to.get_result_type().is_some());
        let shape = match canonical.get_kind() {
            TypeKind::Void => Shape::Void,
            _ if canonical.get_display_name().contains("__va_list_tag") && !is_function_pointer => {
                Shape::Unsupported
            }
            TypeKind::Bool if self.cpp => {
                Shape::Choice(vec![("false".into(), 0), ("true".into(), 1)])
            }
            _ if is_boolean(ty) => Shape::Choice(vec![("0".into(), 0), ("1".into(), 1)]),
            TypeKind::Enum => self.enumerators(canonical),
            TypeKind::Float | TypeKind::Double | TypeKind::LongDouble => Shape::Float,
            TypeKind::Record => self.record(ty, Passing::Value),
            TypeKind::Pointer => self.pointer(ty),
            TypeKind::LValueReference => pointee(ty).map_or(Shape::Unsupported, |to| {
                spelling = self.spell(to);
                self.reference(to)
            }),
            TypeKind::ConstantArray | TypeKind::IncompleteArray | TypeKind::VariableArray => {
                canonical.get_element_type().map_or(Shape::Pointer, |of| {
                    let is_const = canonical.is_const_qualified() || of.is_const_qualified();
                    let qualifier = if is_const { "const " } else { "" };
                    spelling = format!("{qualifier}{} *", self.spell(of));
                    self.array(of, canonical.get_size(), is_const)
                })
            }
            _ => integer(canonical).map_or(Shape::Unsupported, Shape::Integer),
        };
        Type { spelling, shape }
    }

    fn enumerators(&self, ty: clang::Type<'tu>) -> Shape {
        let members = ty.get_declaration().map(|own| own.get_children());
        let values = members.into_iter().flatten().filter_map(|member| {
            let name = if self.cpp {
                qualified_name(member)
            } else {
                member.get_name()?
            };
            Some((name, member.get_enum_constant_value()?.0))
        });
        let values: Vec<_> = values.collect();
        if values.is_empty() {
            return Shape::Unsupported;
        }
        Shape::Choice(values)
    }

    fn data(&self, to: clang::Type<'tu>) -> Option<Data> {
        let canonical = to.get_canonical_type();
        Some(Data {
            element: element(canonical)?,
            pointee: self.spell(to),
            is_const: canonical.is_const_qualified(),
            is_reference: false,
            length: None,
        })
    }

    fn array(&mut self, of: clang::Type<'tu>, length: Option<usize>, is_const: bool) -> Shape {
        match self.data(of) {
            Some(data) => Shape::Data(Data {
                length: length.map(|length| length as u64),
                is_const,
                ..data
            }),
            None if of.get_kind() == TypeKind::Pointer => self.pointer_to_pointer(of),
            None if of.get_kind() == TypeKind::Record && length == Some(1) => {
                self.record(of, Passing::Pointer)
            }
            None => Shape::Pointer,
        }
    }

    fn reference(&mut self, to: clang::Type<'tu>) -> Shape {
        if to.get_canonical_type().get_kind() == TypeKind::Record {
            return self.record(to, Passing::Reference);
        }
        match self.data(to) {
            Some(data) if !data.is_const => Shape::Data(Data {
                is_reference: true,
                ..data
            }),
            Some(_) => self.read(to).shape,
            None => Shape::Unsupported,
        }
    }

    fn handle(&mut self, ty: clang::Type<'tu>) -> Option<ClassIndex> {
        let mut names = typedefs(ty).map(qualified_name);
        let name = names.find(|name| self.handles.contains(name))?;
        let class = Class {
            name: name.clone(),
            is_pointer: true,
            ..Class::default()
        };
        Some(self.class_named(name, class).0)
    }

    fn pointer(&mut self, ty: clang::Type<'tu>) -> Shape {
        if let Some(class) = self.handle(ty) {
            return Shape::Object {
                class,
                is_const: false,
                passing: Passing::Pointer,
            };
        }
        let Some(to) = pointee(ty) else {
            return Shape::Pointer;
        };
        match to.get_canonical_type().get_kind() {
            TypeKind::Record => self.record(to, Passing::Pointer),
            TypeKind::Pointer => self.pointer_to_pointer(to),
            TypeKind::FunctionPrototype => self.callback(ty, to),
            _ => self.data(to).map_or(Shape::Pointer, Shape::Data),
        }
    }

    fn pointer_to_pointer(&mut self, to: clang::Type<'tu>) -> Shape {
        let inner = self.read(to);
        Shape::PointerToPointer {
            class: inner.class(),
            to_text: inner
                .data()
                .is_some_and(|data| data.element == Element::Char),
            pointee: inner.spelling,
        }
    }

    /// Ours return only numbers. One that returns a pointer is most often an allocator, and optional.
    fn callback(&mut self, pointer: clang::Type<'tu>, function: clang::Type<'tu>) -> Shape {
        let canonical = function.get_canonical_type();
        let result = function.get_result_type().or(canonical.get_result_type());
        let types = (function.get_argument_types()).or(canonical.get_argument_types());
        let (Some(result), Some(types)) = (result, types) else {
            return Shape::Function;
        };
        let declared = typedefs(pointer).chain(typedefs(function)).last();
        let names = declared.map(parameter_names).unwrap_or_default();
        let name = |index: usize| names.get(index).cloned().unwrap_or_default();
        let mut callback = Callback {
            result: self.read(result),
            parameters: Vec::new(),
        };
        for (index, ty) in types.into_iter().enumerate() {
            let mut own = self.read(ty);
            own.spelling = if self.cpp {
                ty.get_canonical_type()
            } else {
                ty
            }
            .get_display_name();
            callback.parameters.push((name(index), own));
        }
        let returns_number = matches!(
            callback.result.shape,
            Shape::Void | Shape::Integer(_) | Shape::Choice(_) | Shape::Float
        );
        if canonical.is_variadic() || !returns_number {
            return Shape::Function;
        }
        let known = self.callbacks.iter().position(|known| *known == callback);
        Shape::Callback(known.unwrap_or_else(|| {
            self.callbacks.push(callback);
            self.callbacks.len() - 1
        }))
    }

    /// Names the parameters of a callback whose type is written out in a declaration.
    pub fn name_callback(&mut self, ty: &Type, declaration: Entity<'tu>) {
        if let Shape::Callback(index) = ty.shape {
            let parameters = self.callbacks[index].parameters.iter_mut();
            for ((name, _), declared) in parameters.zip(parameter_names(declaration)) {
                if name.is_empty() {
                    *name = declared;
                }
            }
        }
    }

    pub fn record(&mut self, ty: clang::Type<'tu>, passing: Passing) -> Shape {
        let canonical = ty.get_canonical_type();
        let is_const = canonical.is_const_qualified();
        let Some(declaration) = canonical.get_declaration() else {
            return Shape::Unsupported;
        };
        let is_read_only = passing == Passing::Value || is_const && passing == Passing::Reference;
        let key = self.spell(canonical);
        if declaration.is_in_system_header() {
            let name = declaration.get_name().unwrap_or_default();
            let is_text = name.starts_with("basic_string") && key.contains("<char>");
            return match passing {
                Passing::Pointer if name == "_IO_FILE" => Shape::Stream,
                Passing::Pointer => Shape::Pointer,
                _ if is_text && is_read_only && !name.contains("stream") => Shape::Text,
                _ => Shape::Unsupported,
            };
        }
        let class = Class {
            name: self.spell(ty),
            size: canonical.get_sizeof().ok().map(|size| size as u32),
            is_plain: !self.cpp || canonical.is_pod(),
            ..Class::default()
        };
        let (class, is_new) = self.class_named(key, class);
        if is_new {
            self.unread.push((class, canonical));
        }
        Shape::Object {
            class,
            is_const,
            passing,
        }
    }

    fn class_named(&mut self, key: String, class: Class) -> (ClassIndex, bool) {
        let next = self.classes.len();
        let index = *self.by_name.entry(key).or_insert(next);
        if index == next {
            self.classes.push(class);
        }
        (index, index == next)
    }

    /// Reads the bases and fields of all classes so far, and of those that these lead to.
    pub fn finish(&mut self) {
        while let Some((class, ty)) = self.unread.pop() {
            let Some(definition) = ty.get_declaration().and_then(|own| own.get_definition()) else {
                continue;
            };
            self.classes[class].base = self.first_base(definition);
            if definition.get_kind() != EntityKind::UnionDecl {
                let fields = ty.get_fields().into_iter().flatten().filter(is_public);
                self.classes[class].fields = fields.filter_map(|one| self.field(one)).collect();
            }
        }
    }

    /// The first base starts where its class does, unless only the class has a virtual table.
    fn first_base(&mut self, class: Entity<'tu>) -> Option<ClassIndex> {
        let mut members = class.get_children().into_iter();
        let base = members.find(|member| member.get_kind() == EntityKind::BaseSpecifier)?;
        let is_at_start = !base.is_virtual_base()
            && is_polymorphic(base.get_definition()?) == is_polymorphic(class);
        if !is_at_start || !is_public(&base) {
            return None;
        }
        self.read(base.get_type()?).class()
    }

    /// Only a number or a pointer can be set.
    fn field(&mut self, field: Entity<'tu>) -> Option<Parameter> {
        let declared = field.get_type()?;
        let canonical = declared.get_canonical_type();
        let is_scalar = canonical.get_kind() == TypeKind::Pointer
            || canonical.get_kind() == TypeKind::Enum
            || canonical.is_integer();
        let size = canonical.get_sizeof().ok()?;
        if field.is_bit_field() || !is_scalar || size > 8 || canonical.is_const_qualified() {
            return None;
        }
        let ty = self.read(declared);
        self.name_callback(&ty, field);
        Some(Parameter {
            place: ((field.get_offset_of_field().ok()? / 8) as u32, size as u8),
            ..Parameter::new(field.get_name()?, ty)
        })
    }
}

fn parameter_names(declaration: Entity<'_>) -> Vec<String> {
    let children = declaration.get_children().into_iter();
    let parameters = children.filter(|child| child.get_kind() == EntityKind::ParmDecl);
    parameters
        .map(|parameter| parameter.get_name().unwrap_or_default())
        .collect()
}
