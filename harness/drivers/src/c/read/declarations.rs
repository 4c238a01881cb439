//! The functions, methods and variables that headers declare.

use std::collections::HashSet;

use clang::{Availability, Entity, EntityKind, Linkage, TranslationUnit, TypeKind};

use super::types::{Types, is_public, pointee, qualified_name, typedefs};
use crate::c::api::{Api, Function, Kind, Parameter, Passing, Shape, Type};
use crate::c::contracts::{Source, add_field_accesses};

/// As many as the runtime has room for.
const MOST_PARAMETERS: usize = 20;
/// What is in a namespace of such a name is not meant for callers, although they can see it.
const PRIVATE_NAMESPACES: [&str; 5] = ["detail", "details", "internal", "impl", "priv"];

pub(super) fn gather(unit: &TranslationUnit<'_>, api: &mut Api) {
    let is_source = api.is_source;
    let mut found = Vec::new();
    find(unit.get_entity(), &mut found);
    let mut seen = HashSet::new();
    found.retain(|entity| {
        let is_hidden = entity.get_linkage() != Some(Linkage::External)
            && (is_source || entity.get_kind() == EntityKind::VarDecl);
        let is_main = entity.get_name().is_some_and(|name| name == "main");
        !is_hidden && !is_main && seen.insert(entity.get_canonical_entity())
    });
    let mut types = Types::default();
    types.cpp = api.cpp;
    types.handles = found.iter().flat_map(handed_out).collect();
    for entity in found {
        match entity.get_kind() {
            EntityKind::EnumConstantDecl => {}
            EntityKind::VarDecl => api.functions.extend(variable(entity, &mut types)),
            EntityKind::ClassDecl | EntityKind::StructDecl => {
                api.functions.extend(implicit_members(entity, &mut types));
            }
            _ => match function(entity, &mut types) {
                Ok(function) => api.functions.push(function),
                Err(reason) => api.skipped.push((qualified_name(entity), reason)),
            },
        }
    }
    types.finish();
    (api.classes, api.callbacks) = (types.classes, types.callbacks);
    add_field_accesses(api);
}

/// Whether the headers define a function that only one file of a program may define.
pub(super) fn has_definitions(unit: &TranslationUnit<'_>) -> bool {
    let mut found = Vec::new();
    find(unit.get_entity(), &mut found);
    found.iter().any(|entity| {
        entity.get_kind() == EntityKind::FunctionDecl
            && entity.is_definition()
            && entity.get_linkage() == Some(Linkage::External)
            && !entity.is_inline_function()
    })
}

fn find<'tu>(scope: Entity<'tu>, found: &mut Vec<Entity<'tu>>) {
    for entity in scope.get_children() {
        let is_ours = entity.is_declaration() && !entity.is_in_system_header();
        if !is_ours || !is_public(&entity) || entity.get_availability() == Availability::Unavailable
        {
            continue;
        }
        let name = entity.get_name().unwrap_or_default();
        match entity.get_kind() {
            EntityKind::Namespace if PRIVATE_NAMESPACES.contains(&&*name) => {}
            EntityKind::Namespace | EntityKind::LinkageSpec | EntityKind::UnexposedDecl => {
                find(entity, found);
            }
            EntityKind::ClassDecl | EntityKind::StructDecl if entity.is_definition() => {
                found.push(entity);
                find(entity, found);
            }
            // The second declaration of a member, outside its class, does not show who may call it.
            EntityKind::Method | EntityKind::Constructor | EntityKind::Destructor
                if entity.get_semantic_parent() != Some(scope) => {}
            EntityKind::FunctionDecl
            | EntityKind::FunctionTemplate
            | EntityKind::ClassTemplate
            | EntityKind::Method
            | EntityKind::Constructor
            | EntityKind::Destructor
            | EntityKind::VarDecl => found.push(entity),
            _ => {}
        }
    }
}

/// The typedefs of pointers to plain memory that a function returns, or leaves in a parameter.
fn handed_out(function: &Entity<'_>) -> Vec<String> {
    let parameters = function.get_arguments().into_iter().flatten();
    let outputs = parameters.filter_map(|parameter| pointee(parameter.get_type()?));
    let is_plain = |ty: &clang::Type<'_>| {
        let to = ty.get_canonical_type().get_pointee_type();
        to.is_some_and(|to| {
            !to.is_const_qualified() && (to.get_kind() == TypeKind::Void || to.is_integer())
        })
    };
    let all = outputs.chain(function.get_result_type()).filter(is_plain);
    all.filter_map(|ty| typedefs(ty).next().map(qualified_name))
        .collect()
}

fn pointer_to<'tu>(class: Entity<'tu>, is_const: bool, types: &mut Types<'tu>) -> Option<Type> {
    let value = types.read(class.get_type()?);
    let qualifier = if is_const { "const " } else { "" };
    Some(Type {
        shape: Shape::Object {
            class: value.class()?,
            is_const,
            passing: Passing::Pointer,
        },
        spelling: format!("{qualifier}{} *", value.spelling),
    })
}

/// The constructor and destructor that a class of C++ gets by declaring none.
fn implicit_members<'tu>(class: Entity<'tu>, types: &mut Types<'tu>) -> Vec<Function> {
    let is_plain = class.get_type().is_none_or(|ty| ty.is_pod());
    if !types.cpp || is_plain || class.is_abstract_record() {
        return Vec::new();
    }
    let Some(pointer) = pointer_to(class, false, types) else {
        return Vec::new();
    };
    let members = class.get_children();
    let declares = |kind| members.iter().any(|member| member.get_kind() == kind);
    let (scope, name) = (qualified_name(class), class.get_name().unwrap_or_default());
    let mut implicit = Vec::new();
    if !declares(EntityKind::Constructor) {
        let name = format!("{scope}::{name}");
        implicit.push(Function::new(
            name,
            Kind::Constructor,
            Vec::new(),
            pointer.clone(),
        ));
    }
    if !declares(EntityKind::Destructor) {
        let this = vec![Parameter::new("this".into(), pointer)];
        implicit.push(Function::new(
            format!("{scope}::~{name}"),
            Kind::Destructor,
            this,
            Type::void(),
        ));
    }
    implicit
}

/// An exported table, or a pointer to one.
fn variable<'tu>(entity: Entity<'tu>, types: &mut Types<'tu>) -> Option<Function> {
    let mut result = types.read(entity.get_type()?);
    let Shape::Object {
        passing, is_const, ..
    } = &mut result.shape
    else {
        return None;
    };
    let is_pointer = std::mem::replace(passing, Passing::Pointer) == Passing::Pointer;
    if !is_pointer {
        let qualifier = if *is_const { "const " } else { "" };
        result.spelling = format!("{qualifier}{} *", result.spelling);
    }
    let kind = Kind::Variable { is_pointer };
    Some(Function::new(
        qualified_name(entity),
        kind,
        Vec::new(),
        result,
    ))
}

/// The class that a `std::unique_ptr` deletes in the usual way, and whether it is `const`.
fn uniquely_owned(ty: clang::Type<'_>) -> Option<(Entity<'_>, bool)> {
    let is_standard = |ty: clang::Type<'_>, name: &str| {
        let declaration = ty.get_declaration();
        declaration
            .is_some_and(|own| own.is_in_system_header() && own.get_name().as_deref() == Some(name))
    };
    let ty = ty.get_canonical_type();
    let [Some(owned), Some(deleter)] = ty.get_template_argument_types()?[..] else {
        return None;
    };
    let class = owned
        .get_declaration()
        .filter(|own| !own.is_in_system_header())?;
    let is_usual = is_standard(ty, "unique_ptr") && is_standard(deleter, "default_delete");
    is_usual.then_some((class, owned.is_const_qualified()))
}

/// The error says why no program can call it.
fn function<'tu>(entity: Entity<'tu>, types: &mut Types<'tu>) -> Result<Function, String> {
    let name = entity.get_name().unwrap_or_default();
    let (Some(declared), Some(result)) = (entity.get_arguments(), entity.get_result_type()) else {
        return Err("it is a template; declare a function that uses it in a public header".into());
    };
    let is_prototype = (entity.get_type())
        .is_some_and(|ty| ty.get_canonical_type().get_kind() == TypeKind::FunctionPrototype);
    if entity.is_variadic() && is_prototype {
        return Err("nothing says what to pass for its `...`".into());
    }
    let owned =
        uniquely_owned(result).and_then(|(class, is_const)| pointer_to(class, is_const, types));
    let releases = owned.is_some();
    let mut result = owned.unwrap_or_else(|| types.read(result));
    let mut parameters = Vec::new();
    let class = entity.get_semantic_parent().unwrap_or(entity);
    let mut this = |is_const| pointer_to(class, is_const, types).ok_or("its class has no name");
    let kind = match entity.get_kind() {
        EntityKind::Constructor if class.is_abstract_record() => {
            return Err("its class is abstract".into());
        }
        EntityKind::Constructor => {
            result = this(false)?;
            Kind::Constructor
        }
        EntityKind::Destructor => {
            parameters.push(Parameter::new("this".into(), this(false)?));
            Kind::Destructor
        }
        EntityKind::Method if !entity.is_static_method() => {
            parameters.push(Parameter::new(
                "this".into(),
                this(entity.is_const_method())?,
            ));
            Kind::Method(name)
        }
        _ => Kind::Plain,
    };
    let non_null = non_null_parameters(entity);
    for (position, declaration) in (1..).zip(declared) {
        let name = declaration.get_name().unwrap_or_default();
        let ty = types.read(declaration.get_type().ok_or("a parameter has no type")?);
        types.name_callback(&ty, declaration);
        let has_default = declaration.get_children().iter().any(Entity::is_expression);
        match ty.shape {
            Shape::Unsupported | Shape::Void if has_default => break,
            Shape::Unsupported | Shape::Void => {
                return Err(format!("no program can make a `{}`", ty.spelling));
            }
            _ => {}
        }
        let mut parameter = Parameter::new(name, ty);
        if non_null
            .as_ref()
            .is_some_and(|all| all.is_empty() || all.contains(&position))
        {
            parameter.contract.nullable = Some((false, Source::Attribute));
        }
        parameters.push(parameter);
    }
    if parameters.len() > MOST_PARAMETERS {
        return Err(format!("it has more than {MOST_PARAMETERS} parameters"));
    }
    let has_code = entity.get_definition().is_some() || entity.is_virtual_method();
    let has_code = has_code && kind != Kind::Destructor || entity.is_defaulted();
    let mut function = Function::new(qualified_name(entity), kind, parameters, result);
    function.releases = releases;
    function.is_deprecated = entity.get_availability() == Availability::Deprecated;
    if !has_code && function.kind != Kind::Destructor {
        // The first of a constructor's names is the one that every compiler defines.
        let names = entity
            .get_mangled_names()
            .filter(|_| function.kind == Kind::Constructor);
        let first = names.and_then(|names| names.into_iter().next());
        function.symbol = first.or(entity.get_mangled_name()).unwrap_or_default();
    }
    Ok(function)
}

/// The positions in a function's attribute `nonnull`, from 1. With none, it holds for all.
fn non_null_parameters(function: Entity<'_>) -> Option<Vec<usize>> {
    let printed = function.get_pretty_printer().print();
    let head = printed.split('{').next()?;
    let mut lists = head.split("nonnull").skip(1).peekable();
    lists.peek()?;
    let lists = lists.filter_map(|rest| rest.strip_prefix('(')?.split(')').next());
    let positions = lists.flat_map(|list| list.split(','));
    Some(
        positions
            .filter_map(|text| text.trim().parse().ok())
            .collect(),
    )
}
