//! Writes a node as the body of a driver function. Node `i` is the function `n{i}`, and `input`,
//! `usage` and `watch` are modules in `driver/`.

use std::fmt::Write;

use ucsan_model::driver::{Argument, Call, Handling, Holder, Lending, Make, Piece};

/// Safe stand-ins for what a caller supplies to generic code. The driver and reproducers include it.
pub const DOUBLES: &str = include_str!("doubles.rs");

/// The numbers by which the input chooses what a sequence does next.
pub const NEW_OBJECT: usize = 1;
pub const ROTATE: usize = 2;
pub const DROP_OBJECT: usize = 3;
pub const FIRST_STEP: usize = 4;

/// A statement that reads all of a variable, in the driver and in a reproducer alike.
pub(super) fn read(variable: &str) -> String {
    format!("(&&Shown(&{variable})).show();")
}

/// The body of the driver function for `make`, on one line.
pub fn driver_code(make: &Make) -> String {
    match make {
        Make::Scalar(ty) => format!("input::{ty}()"),
        Make::Buffer { element, holder } => {
            let mask = if element == "bool" { 1 } else { 255 };
            match holder {
                Holder::Vec => format!("input::vec({mask})"),
                Holder::Slice | Holder::MutableSlice => format!("input::slice({mask})"),
                Holder::Array(_) => format!("input::array({mask})"),
            }
        }
        Make::Text => "input::text()".into(),
        Make::Code { pieces, .. } => (pieces.iter())
            .map(|piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Node(node) => format!("n{node}()"),
            })
            .collect(),
        Make::Choice(options) => {
            let calls: Vec<_> = options.iter().map(|node| format!("n{node}()")).collect();
            choice(&calls)
        }
        Make::List { item, most } => format!(
            "let mut list = Vec::new(); \
                 while list.len() < {most} && input::pick() != 0 {{ list.push(n{item}()) }} \
                 list.shrink_to_fit(); list"
        ),
        Make::Steps { start, steps, most } => {
            let steps = steps.iter().map(|node| format!("value = n{node}(value)"));
            let arms: Vec<_> = ["break".to_owned()].into_iter().chain(steps).collect();
            format!(
                "let mut value = n{start}(); let mut done = 0u8; \
                     while done < {most} {{ done += 1; {} }} value",
                choice(&arms)
            )
        }
        Make::Items { items, bound } => {
            format!("items_claiming(n{items}(), n{bound}()).at_most(n{bound}())")
        }
        Make::Call(call) => {
            let (preparation, expression) = prepared(call);
            preparation + &handled(call, &expression)
        }
        Make::Sequence { start, steps } => {
            let arm = |(number, node)| format!("{number} => n{node}(&mut objects), ");
            let arms: String = (FIRST_STEP..).zip(steps).map(arm).collect();
            // The sequence ends in the last arm, so that one run has a decision for every step.
            format!(
                "let mut objects = Vec::new(); loop {{ match input::step() {{ \
                 {NEW_OBJECT} => objects.push(n{start}()), \
                 {ROTATE} => if objects.len() > 1 {{ let first = objects.remove(0); objects.push(first) }}, \
                 {DROP_OBJECT} => drop(objects.pop()), {arms}_ => break }} }} \
                 while let Some(object) = objects.pop() {{ drop(object) }}"
            )
        }
        Make::Step(call) => step(call),
        Make::StandIn { source, .. } | Make::Watcher(source) => source.clone(),
    }
}

/// The last arm takes every greater number too.
fn choice(arms: &[String]) -> String {
    let mut text = "match input::pick() { ".to_owned();
    for (index, arm) in arms.iter().enumerate() {
        let open = if index + 1 == arms.len() { ".." } else { "" };
        let _ = write!(text, "{index}{open} => {arm}, ");
    }
    text + "}"
}

/// The statements that build the arguments, and the call. What the callee may have changed is
/// watched, so it is examined also after a panic.
fn prepared(call: &Call) -> (String, String) {
    let (mut text, mut passed) = (String::new(), Vec::new());
    for (index, argument) in call.arguments.iter().enumerate() {
        let Argument { node, lending, .. } = *argument;
        let mut value = format!("n{node}()");
        let mut variable = format!("a{index}");
        if argument.is_object {
            value = format!("match objects.pop() {{ Some(object) => object, None => {value} }}");
        } else if matches!(lending, Lending::Mutable | Lending::Reborrowed) {
            value = format!("Watched({value})");
            variable += ".0";
        }
        let _ = write!(text, "let mut a{index} = {value}; ");
        passed.push(lent(&variable, lending));
    }
    if call.may_panic {
        text += "panic_at(input::pick()); ";
    }
    (text, call_expression(call, &passed))
}

fn handled(call: &Call, expression: &str) -> String {
    match &call.result {
        Handling::Used(pattern) => format!(
            "let usage = Usage::draw(); let result = {expression}; watch::look(&result); \
             if let {pattern} = result {{ usage.apply(result) }};"
        ),
        Handling::Read | Handling::Kept(_) => format!("watch::result({expression});"),
    }
}

/// A call that gives a new object ends the sequence if it fails, so a replay knows which exist.
fn step(call: &Call) -> String {
    let (mut text, expression) = prepared(call);
    let mut kept = Vec::new();
    if let Handling::Kept(template) = &call.result {
        let _ = write!(text, "let new = {}; ", template.replace('$', &expression));
        kept.push("new".to_owned());
    } else {
        let _ = write!(text, "attempt(|| {{ {} }}); ", handled(call, &expression));
    }
    for (index, argument) in call.arguments.iter().enumerate() {
        if argument.is_object && argument.lending != Lending::Moved {
            kept.push(format!("a{index}"));
        }
    }
    for object in kept.iter().rev() {
        let _ = write!(text, "watch::look(&{object}); objects.push({object}); ");
    }
    text
}

/// The expression that passes a variable.
pub(super) fn lent(variable: &str, lending: Lending) -> String {
    match lending {
        Lending::Moved => variable.to_owned(),
        Lending::Shared => format!("&{variable}"),
        Lending::Mutable => format!("&mut {variable}"),
        Lending::Reborrowed => format!("&mut *{variable}"),
        Lending::Formatter => "formatter".into(),
    }
}

pub(super) fn call_expression(call: &Call, passed: &[String]) -> String {
    let mut text = format!("{}({})", call.callee, passed.join(", "));
    if call.is_unsafe {
        text = format!("unsafe {{ {text} }}");
    }
    if call.is_async {
        text = format!("block_on({text})");
    }
    if (call.arguments.iter()).any(|own| own.lending == Lending::Formatter) {
        text = format!("formatted(|formatter| _ = {text})");
    }
    text
}
