//! Writes a node as the body of a driver function. Node `i` is the function `n{i}`, and `input` and
//! `watch` are modules in `driver/`.

use std::fmt::Write;

use ucsan_model::driver::{Argument, Call, Holder, Lending, Make, Piece};

/// Safe stand-ins for what a caller supplies to generic code. The driver and reproducers include it.
pub const DOUBLES: &str = include_str!("doubles.rs");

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
                 while list.len() < {most} && input::pick() != 0 {{ list.push(n{item}()) }} list"
        ),
        Make::Steps { start, steps, most } => {
            let steps = steps.iter().map(|node| format!("n{node}(&mut value)"));
            let arms: Vec<_> = ["break".to_owned()].into_iter().chain(steps).collect();
            format!(
                "let mut value = n{start}(); let mut done = 0u8; \
                     while done < {most} {{ done += 1; {} }} value",
                choice(&arms)
            )
        }
        Make::Call(call) => watched_call(call),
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

/// What the callee may have changed is watched, so it is examined also after a panic.
fn watched_call(call: &Call) -> String {
    let (mut text, mut passed) = (String::new(), Vec::new());
    for (index, Argument { node, lending, .. }) in call.arguments.iter().enumerate() {
        let (value, argument) = match lending {
            Lending::Moved => (format!("n{node}()"), format!("a{index}")),
            Lending::Shared => (format!("n{node}()"), format!("&a{index}")),
            Lending::Mutable => (format!("Watched(n{node}())"), format!("&mut a{index}.0")),
            Lending::Reborrowed => (format!("Watched(n{node}())"), format!("&mut *a{index}.0")),
        };
        let _ = write!(text, "let mut a{index} = {value}; ");
        passed.push(argument);
    }
    if call.may_panic {
        text += "panic_at(input::pick()); ";
    }
    format!("{text}watch::result({});", call_expression(call, &passed))
}

pub(super) fn call_expression(call: &Call, passed: &[String]) -> String {
    let text = format!("{}({})", call.callee, passed.join(", "));
    if call.is_unsafe {
        format!("unsafe {{ {text} }}")
    } else {
        text
    }
}
