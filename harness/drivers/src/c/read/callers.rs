//! Reads from a source file how it calls the public API.
//!
//! Each function is walked once in the order of its text, whatever its branches and loops do, and the
//! last value that a variable was given stands for it.

use std::collections::{HashMap, HashSet};

use clang::{Entity, EntityKind, EvaluationResult, TranslationUnit, TypeKind};

use super::literal::unescape;
use super::types::qualified_name;
use crate::c::api::{Api, FunctionIndex, Kind};
use crate::c::example::{Callers, Example, Measure, Seen, SeenCall, Thing, Value};

/// How deep the helpers of a test are followed.
const HELPER_DEPTH: usize = 4;
/// Helpers are followed only until so many expressions and statements of the file have been read.
const MOST_STEPS: usize = 400_000;
/// Deeper expressions are not read, which keeps the walk within its stack.
const DEEPEST: usize = 400;
/// In bytes. A longer literal is cut, since each use copies it.
const LONGEST_LITERAL: usize = 16 << 10;

pub(super) fn gather(unit: &TranslationUnit<'_>, api: &Api, is_outside: bool) -> Callers {
    let mut reader = Reader {
        api,
        is_outside,
        by_name: HashMap::new(),
        variables: HashMap::new(),
        things: 0,
        steps: 0,
        depth: 0,
        stack: Vec::new(),
        followed: HashSet::new(),
        returned: Seen::default(),
        calls: Vec::new(),
        literals: Vec::new(),
    };
    for (index, function) in api.functions.iter().enumerate() {
        let name = function.symbol.as_str();
        let name = if name.is_empty() {
            &function.name
        } else {
            name
        };
        reader.by_name.entry(name).or_default().push(index);
    }
    let mut functions = Vec::new();
    reader.find(unit.get_entity(), &mut functions);
    // Callers come after their helpers, but for a `main` that declares them first.
    functions.sort_by_key(|own| own.get_name().is_some_and(|name| name == "main"));
    let mut examples = Vec::new();
    for function in functions.into_iter().rev() {
        if !reader.followed.contains(&function) {
            reader.follow(function, &[]);
            let calls = std::mem::take(&mut reader.calls);
            examples.extend((!calls.is_empty()).then_some(Example { calls, is_outside }));
        }
    }
    Callers {
        examples,
        literals: reader.literals,
    }
}

struct Reader<'a, 'tu> {
    api: &'a Api,
    is_outside: bool,
    /// By symbol, or by name for those that have none.
    by_name: HashMap<&'a str, Vec<FunctionIndex>>,
    /// By declaration. A field stands for itself in every struct of its type.
    variables: HashMap<Entity<'tu>, Seen>,
    things: Thing,
    steps: usize,
    depth: usize,
    /// The functions that are being walked.
    stack: Vec<Entity<'tu>>,
    followed: HashSet<Entity<'tu>>,
    returned: Seen,
    calls: Vec<SeenCall>,
    literals: Vec<Vec<u8>>,
}

fn number(expression: Entity<'_>) -> Option<i64> {
    match expression.evaluate()? {
        EvaluationResult::SignedInteger(number) => Some(number),
        EvaluationResult::UnsignedInteger(number) => Some(number as i64),
        _ => None,
    }
}

fn is_array_of_bytes(entity: Entity<'_>) -> bool {
    let ty = entity.get_type().map(|ty| ty.get_canonical_type());
    let element = ty.filter(|ty| ty.get_kind() == TypeKind::ConstantArray);
    (element.and_then(|ty| ty.get_element_type())).is_some_and(|ty| ty.get_sizeof() == Ok(1))
}

impl<'tu> Reader<'_, 'tu> {
    /// Lists the functions that the file itself defines, and reads its globals.
    fn find(&mut self, scope: Entity<'tu>, functions: &mut Vec<Entity<'tu>>) {
        use EntityKind::*;
        for entity in scope.get_children() {
            let start = entity.get_location().map(|at| at.get_expansion_location());
            let file = start.and_then(|at| at.file).map(|file| file.get_path());
            let main = entity.get_translation_unit().get_entity().get_name();
            if file.as_deref().and_then(|file| file.to_str()) != main.as_deref() {
                continue;
            }
            match entity.get_kind() {
                Namespace | LinkageSpec | UnexposedDecl | ClassDecl | StructDecl => {
                    self.find(entity, functions);
                }
                FunctionDecl | Method if entity.is_definition() => functions.push(entity),
                VarDecl if self.is_outside => _ = self.visit(entity),
                _ => {}
            }
        }
    }

    fn thing(&mut self, value: Value) -> Seen {
        self.things += 1;
        Seen {
            value,
            thing: Some(self.things),
            measure: None,
        }
    }

    fn literal(&mut self, mut bytes: Vec<u8>) -> Seen {
        bytes.truncate(LONGEST_LITERAL);
        if self.is_outside {
            self.literals.push(bytes.clone());
        }
        self.thing(Value::Bytes(bytes))
    }

    fn follow(&mut self, function: Entity<'tu>, arguments: &[Seen]) -> Seen {
        let parameters = function.get_arguments().unwrap_or_default();
        for (parameter, argument) in parameters.into_iter().zip(arguments) {
            self.bind(parameter, argument.clone());
        }
        self.followed.insert(function);
        self.stack.push(function);
        let children = function.get_children().into_iter();
        for body in children.filter(Entity::is_statement) {
            self.visit(body);
        }
        self.stack.pop();
        std::mem::take(&mut self.returned)
    }

    /// A variable whose value is nothing known is a thing of its own.
    fn bind(&mut self, variable: Entity<'tu>, mut seen: Seen) -> Seen {
        if seen.thing.is_none() {
            seen.thing = self.thing(Value::Unknown).thing;
        }
        self.variables.insert(variable, seen.clone());
        seen
    }

    /// It also works out the value of a constant expression.
    fn evaluate(&mut self, expression: Entity<'tu>) -> Seen {
        let mut seen = self.visit(expression);
        if let Some(number) = number(expression) {
            seen.value = Value::Number(number);
        }
        seen
    }

    fn visit(&mut self, entity: Entity<'tu>) -> Seen {
        self.steps += 1;
        self.depth += 1;
        let is_too_deep = self.depth > DEEPEST;
        let seen = if is_too_deep { None } else { self.read(entity) };
        self.depth -= 1;
        seen.unwrap_or_default()
    }

    fn read(&mut self, entity: Entity<'tu>) -> Option<Seen> {
        use EntityKind::*;
        let children = entity.get_children();
        match (entity.get_kind(), &children[..]) {
            (CallExpr, _) => self.call(entity, &children),
            (StringLiteral, _) => Some(self.literal(unescape(&entity.get_name()?)?)),
            (InitListExpr, [_, _, ..]) if is_array_of_bytes(entity) => {
                let bytes = children.iter().map(|&own| Some(number(own)? as u8));
                Some(self.literal(bytes.collect::<Option<_>>()?))
            }
            (IntegerLiteral | NullPtrLiteralExpr | GNUNullExpr, _) => Some(Seen {
                value: Value::Number(number(entity).unwrap_or(0)),
                ..Seen::default()
            }),
            (VarDecl, _) => {
                let start = children.last().filter(|own| own.is_expression());
                let mut seen = start.map(|&own| self.evaluate(own)).unwrap_or_default();
                if is_array_of_bytes(entity) && !matches!(seen.value, Value::Bytes(_)) {
                    seen = self.thing(Value::Room(entity.get_type()?.get_sizeof().ok()?));
                }
                Some(self.bind(entity, seen))
            }
            (DeclRefExpr | MemberRefExpr, _) => {
                children.iter().for_each(|&own| _ = self.visit(own));
                let variable = entity.get_reference()?;
                let known = self.variables.get(&variable).cloned();
                Some(known.unwrap_or_else(|| self.bind(variable, Seen::default())))
            }
            // Only the left side of an assignment is a name with no conversion around it.
            (BinaryOperator, &[left, right])
                if matches!(left.get_kind(), DeclRefExpr | MemberRefExpr) =>
            {
                let seen = self.evaluate(right);
                Some(self.bind(left.get_reference()?, seen))
            }
            // A length with a little added or taken away still measures the same thing.
            (BinaryOperator, &[left, right]) => {
                let (left, right) = (self.visit(left), self.visit(right));
                Some(Seen {
                    measure: left.measure.filter(|_| right.value == Value::Number(1)),
                    ..Seen::default()
                })
            }
            (UnaryExpr, &[operand]) => Some(measure_of(&self.visit(operand))),
            (ReturnStmt, &[result]) => {
                self.returned = self.evaluate(result);
                None
            }
            (UnaryOperator, &[operand]) => Some(Seen {
                thing: self.visit(operand).thing,
                ..Seen::default()
            }),
            (kind, _) => {
                let last = children.iter().map(|&own| self.visit(own)).last();
                let is_cast = matches!(kind, CStyleCastExpr | StaticCastExpr | ReinterpretCastExpr);
                last.filter(|_| is_cast || matches!(kind, UnexposedExpr | ParenExpr | NewExpr))
            }
        }
    }

    fn call(&mut self, call: Entity<'tu>, children: &[Entity<'tu>]) -> Option<Seen> {
        let mut arguments = Vec::new();
        let passed = call.get_arguments().unwrap_or_default();
        let member = children.first().filter(|own| !passed.contains(own));
        if let Some(member) = member.filter(|own| own.get_kind() == EntityKind::MemberRefExpr) {
            let object = member.get_child(0).map(|object| self.visit(object));
            arguments.push(object.unwrap_or_default());
        }
        arguments.extend(passed.into_iter().map(|own| self.evaluate(own)));
        let callee = call.get_reference()?;
        if let Some(function) = self.public(callee, arguments.len()) {
            // A macro that stands for the function has added its constants at the end.
            arguments.truncate(self.api.functions[function].parameters.len());
            let result = self.thing(Value::Unknown);
            self.calls.push(SeenCall {
                function,
                arguments,
                result: self.things,
            });
            return Some(result);
        }
        if let ("strlen", [string]) = (&*callee.get_name()?, &arguments[..]) {
            let mut length = measure_of(string);
            length.measure.as_mut()?.is_of_string = true;
            return Some(length);
        }
        let helper = callee.get_definition()?;
        let may_follow = self.is_outside
            && self.steps < MOST_STEPS
            && self.stack.len() < HELPER_DEPTH
            && helper.get_kind() == EntityKind::FunctionDecl
            && !helper.is_in_system_header()
            && !self.stack.contains(&helper);
        may_follow.then(|| self.follow(helper, &arguments))
    }

    fn public(&self, callee: Entity<'tu>, count: usize) -> Option<FunctionIndex> {
        if !callee.is_declaration() || callee.is_in_system_header() {
            return None;
        }
        let symbols = match callee.get_kind() {
            EntityKind::Constructor => callee.get_mangled_names()?,
            EntityKind::FunctionDecl | EntityKind::Method => vec![callee.get_mangled_name()?],
            _ => return None,
        };
        let names = symbols.into_iter().chain([qualified_name(callee)]);
        let mut candidates = names.filter_map(|name| self.by_name.get(&*name)).flatten();
        let fits = |&&index: &&FunctionIndex| {
            let own = &self.api.functions[index];
            let is_macro = own.kind == Kind::Plain && !own.symbol.is_empty();
            own.parameters.len() == count || is_macro && own.parameters.len() < count
        };
        candidates.find(fits).copied()
    }
}

fn measure_of(operand: &Seen) -> Seen {
    let is_of_string = matches!(&operand.value, Value::Bytes(bytes) if bytes.is_ascii());
    Seen {
        measure: operand.thing.map(|of| Measure { of, is_of_string }),
        ..Seen::default()
    }
}
