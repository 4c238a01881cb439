//! The statements of a replay: the call of an entry, or the calls of a sequence.

use itertools::Itertools;
use ucsan_model::driver::{Call, Handling, Lending, Make};

use super::{Player, literal, number};
use crate::rust::source::{
    DROP_OBJECT, FIRST_STEP, NEW_OBJECT, ROTATE, call_expression, lent, read,
};

/// The functions of a reproducer that a variable must not hide.
const TAKEN: &str = "answers attempt block_on dangling drop empty formatted formatter items_claiming leak owner \
    padded panic_at replies result tick";

fn attempt(statements: &[String]) -> String {
    format!("attempt(|| {{ {} }});", statements.join(" "))
}

impl Player<'_> {
    pub(super) fn say(&mut self, statement: String) {
        self.replay.reading.push(statement.clone());
        self.replay.statements.push(statement);
    }

    /// Ends the arguments of a call.
    pub(super) fn note_call(&mut self, function: usize) {
        self.replay.called.push(function);
        if std::mem::take(&mut self.is_extreme) {
            self.replay.suspect.get_or_insert(function);
        }
    }

    /// What generated stand-ins return. They draw it whenever they are called.
    pub(super) fn answers(&mut self) {
        let drawn = self
            .tape
            .iter()
            .filter(|((stream, _), _)| stream == "answer");
        let given = drawn.filter(|(_, bytes)| number(bytes, 0, 8) != 0);
        let Some(last) = given.map(|((_, index), _)| *index).max() else {
            return;
        };
        let mut all = (0..=last).map(|_| literal("u64", number(self.draw("answer", None), 0, 8)));
        let all = format!("[{}]", all.join(", "));
        self.say(format!("answers(&{all});"));
        self.replay.answers = Some(all);
    }

    fn set_panic(&mut self, call: &Call) {
        let number = if call.may_panic {
            self.pick() as u8
        } else {
            return;
        };
        if number != 0 || self.replay.panic_at.is_some() {
            self.say(format!("panic_at({number});"));
        }
        if number != 0 {
            self.replay.panic_at = Some(number);
            self.is_extreme = true;
        }
    }

    /// The statements that use `result`, by the numbers of the driver's `usage` module.
    fn uses(&mut self, call: &Call) -> Vec<String> {
        let Handling::Used(pattern) = &call.result else {
            return Vec::new();
        };
        let uses = self.draw("usage", None);
        let skip = literal("usize", number(self.draw("skip", None), 0, 8));
        let (mut statements, mut clones) = (Vec::new(), Vec::new());
        let mut end = "drop(result);";
        for &own in uses.iter().take(4) {
            let item = |call: &str| format!("std::hint::black_box({call});");
            statements.push(match own {
                1 => item("Iterator::next(&mut result)"),
                2 => item("DoubleEndedIterator::next_back(&mut result)"),
                3 => item(&format!("Iterator::nth(&mut result, {skip})")),
                4 => {
                    clones.push(format!("drop(clone{});", clones.len() + 1));
                    format!("let clone{} = Clone::clone(&result);", clones.len())
                }
                5 => {
                    self.is_extreme = true;
                    end = "std::mem::forget(result);";
                    break;
                }
                6 => {
                    end = "block_on(result);";
                    break;
                }
                7 => {
                    self.is_extreme = true;
                    end = "result.iter_mut().take(8).for_each(|byte| *byte = 255);";
                    break;
                }
                8 => item("(Iterator::next(&mut result), Iterator::next(&mut result))"),
                _ => break,
            });
        }
        if statements.is_empty() && end.starts_with("drop") {
            return statements;
        }
        let binding = pattern.replace("result", "mut result");
        let otherwise = if pattern == "result" {
            ""
        } else {
            " else { return }"
        };
        statements.insert(0, format!("let {binding} = result{otherwise};"));
        statements.push(end.into());
        statements.extend(clones.into_iter().rev());
        statements
    }

    /// Declares a variable for an argument, and gives the expression that passes it.
    fn declare(&mut self, variable: &str, value: &str, lending: Lending) -> String {
        match lending {
            Lending::Formatter => {}
            Lending::Mutable => self.say(format!("let mut {variable} = {value};")),
            _ => self.say(format!("let {variable} = {value};")),
        }
        lent(variable, lending)
    }

    pub(super) fn call(&mut self, call: &Call) {
        let (mut passed, mut changed) = (Vec::new(), Vec::new());
        for argument in &call.arguments {
            let value = self.value(argument.node, Some(&argument.name));
            let variable = match argument.name.as_str() {
                "self" => "this".to_owned(),
                name if TAKEN.split_whitespace().any(|own| own == name) => format!("{name}_"),
                name => name.to_owned(),
            };
            passed.push(self.declare(&variable, &value, argument.lending));
            if matches!(argument.lending, Lending::Mutable | Lending::Reborrowed) {
                changed.push(read(&variable));
            }
            if argument.lending != Lending::Formatter {
                self.replay.arguments.push((argument.name.clone(), value));
            }
        }
        self.set_panic(call);
        let made = format!("let result = {};", call_expression(call, &passed));
        let uses = self.uses(call);
        self.note_call(call.function);
        let replay = &mut self.replay;
        // A panic must not keep the arguments from being read.
        let reading = [&[made.clone(), read("result")], &uses[..]].concat();
        replay.reading.push(attempt(&reading));
        replay.reading.extend(changed);
        replay.statements.push(made);
        replay.statements.extend(uses);
    }

    fn variable(&mut self, stem: &str) -> String {
        self.variables += 1;
        format!("{stem}{}", self.variables)
    }

    fn new_object(&mut self, value: &str) -> String {
        let variable = self.variable("object");
        self.say(format!("let mut {variable} = {value};"));
        variable
    }

    pub(super) fn sequence(&mut self, start: usize, steps: &[usize]) {
        let driver = self.driver;
        loop {
            match number(self.draw("step", None), 0, 2) as usize {
                NEW_OBJECT => {
                    let value = self.value(start, None);
                    let object = self.new_object(&value);
                    self.objects.push(object);
                }
                ROTATE if self.objects.is_empty() => {}
                ROTATE => self.objects.rotate_left(1),
                DROP_OBJECT => self.drop_object(),
                chosen => {
                    let node = chosen.checked_sub(FIRST_STEP).and_then(|at| steps.get(at));
                    match node.and_then(|&node| driver.nodes.get(node)) {
                        Some(Make::Step(call)) => self.step(call),
                        _ => break,
                    }
                }
            }
        }
        while !self.objects.is_empty() {
            self.drop_object();
        }
    }

    fn drop_object(&mut self) {
        if let Some(object) = self.objects.pop() {
            self.say(format!("drop({object});"));
        }
    }

    fn step(&mut self, call: &Call) {
        let (mut passed, mut changed, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for argument in &call.arguments {
            let lending = argument.lending;
            if argument.is_object {
                let object = self.objects.pop().unwrap_or_else(|| {
                    let value = self.value(argument.node, None);
                    self.new_object(&value)
                });
                passed.push(lent(&object, lending));
                kept.extend((lending != Lending::Moved).then_some(object));
                continue;
            }
            let value = self.value(argument.node, None);
            let is_literal = !value.contains('(');
            if lending == Lending::Moved && is_literal {
                passed.push(value);
                continue;
            }
            let variable = self.variable("argument");
            passed.push(self.declare(&variable, &value, lending));
            if matches!(lending, Lending::Mutable | Lending::Reborrowed) {
                changed.push(variable);
            }
        }
        self.set_panic(call);
        let expression = call_expression(call, &passed);
        if let Handling::Kept(template) = &call.result {
            kept.insert(0, self.new_object(&template.replace('$', &expression)));
        } else {
            let uses = self.uses(call);
            let made = format!("let result = {expression};");
            let reading = [&[made.clone(), read("result")], &uses[..]].concat();
            self.replay.reading.push(attempt(&reading));
            self.replay.statements.push(match uses[..] {
                [] => format!("attempt(|| _ = {expression});"),
                _ => attempt(&[&[made], &uses[..]].concat()),
            });
        }
        self.note_call(call.function);
        let lent = kept.iter().chain(&changed);
        self.replay.reading.extend(lent.map(|own| read(own)));
        self.objects.extend(kept.into_iter().rev());
    }
}
