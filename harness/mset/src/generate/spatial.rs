//! Out-of-bounds accesses: linear, non-linear, and through type confusion.

use super::c::{CaseBuilder, Code, THE_BUG};
use super::layout::{Layout, Objects};
use super::parts::{Flow, Touch};
use crate::{Bug, Case};

pub(super) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for layout in Layout::all() {
        for (flow, touch) in Flow::with_touches() {
            let shape = Shape {
                layout,
                flow,
                touch,
            };
            cases.push(shape.linear());
            if !matches!(layout, Layout::Non(_)) {
                cases.push(shape.non_linear());
            }
            if flow == Flow::Overflow && !touch.stdlib {
                cases.push(shape.type_confusion());
            }
        }
    }
    cases
}

#[derive(Clone, Copy)]
struct Shape {
    layout: Layout,
    flow: Flow,
    touch: Touch,
}

/// The choices that make a variant of a linear case.
#[derive(Clone, Copy)]
struct Style {
    moving_pointer: bool,
    volatile_length: bool,
    negated: bool,
}

impl Style {
    fn all() -> impl Iterator<Item = Self> {
        (0..8).map(|bits| Self {
            moving_pointer: bits & 1 != 0,
            volatile_length: bits & 2 != 0,
            negated: bits & 4 != 0,
        })
    }

    fn describe(self) -> String {
        let pick = |chosen, yes, no| if chosen { yes } else { no };
        [
            pick(self.moving_pointer, "a moving pointer", "an index"),
            pick(
                self.volatile_length,
                ", a volatile length",
                ", a constant length",
            ),
            pick(self.negated, ", the distance negated", ""),
        ]
        .concat()
    }
}

impl Shape {
    fn builder(self, bug: Bug, manner: &str) -> CaseBuilder {
        let Self {
            layout,
            flow,
            touch,
        } = self;
        CaseBuilder::new(
            format!("{}_{layout}_{flow}_{touch}", bug.name()),
            format!("{} {manner} {}.", touch.subject(), layout.route(flow)),
        )
    }

    fn linear(self) -> Case {
        let mut case = self.builder(Bug::Linear, "runs over every byte");
        let orders = self.layout.orders();
        // The order varies fastest, since it decides whether the bug can be attempted at all.
        for style in Style::all() {
            for objects in &orders {
                if objects.target.is_some() || !style.negated {
                    let how = format!("{}; {}", objects.order, style.describe());
                    case.variant(&how, &self.linear_variant(objects, style));
                }
            }
        }
        for objects in &orders {
            let (start, distance) = match self.flow {
                Flow::Overflow => (objects.origin.to_owned(), 7),
                Flow::Underflow => (format!("{} + 7", objects.origin), -7),
            };
            let mut code = objects.code.clone();
            code.main(format!("distance = {distance};"))
                .main(self.walk(&start, false))
                .main(self.walk(&start, true))
                .main(self.touch.byte("cursor"));
            case.validation(self.touch_target_properly(&mut code, objects));
        }
        case.finish()
    }

    fn linear_variant(self, objects: &Objects, style: Style) -> Code {
        let mut code = objects.aim(self.flow, style.negated);
        objects.need_clear_path(&mut code, self.flow);
        let mut length = objects.target_size();
        if style.volatile_length {
            code.main(format!("length = {length};"));
            length = "length";
        }
        let reached = match style.moving_pointer {
            true => "cursor".to_owned(),
            false => format!("{} + distance", objects.origin),
        };
        code.main(THE_BUG)
            .main(self.walk(objects.origin, style.moving_pointer))
            .main(self.touch.bytes(&reached, length));
        code
    }

    /// A loop that touches every byte from `start` until it has gone `distance`.
    fn walk(self, start: &str, moving_pointer: bool) -> String {
        let (test, sign) = match self.flow {
            Flow::Overflow => ("i < distance", "++"),
            Flow::Underflow => ("i > distance", "--"),
        };
        let (setup, here) = match moving_pointer {
            true => (format!("cursor = {start};\n"), "cursor".to_owned()),
            false => (String::new(), format!("{start} + i")),
        };
        let (advance, body) = match self.touch.stdlib {
            true => (
                " += step",
                format!(
                    "step = distance - i < 1024 ? distance - i : 1024;\n{}",
                    self.touch.bytes(&here, "step")
                ),
            ),
            false => (sign, self.touch.byte(&here)),
        };
        let follow = match moving_pointer {
            true => format!(", cursor{advance}"),
            false => String::new(),
        };
        format!("{setup}for (i = 0; {test}; i{advance}{follow}) {{\n{body}\n}}")
    }

    fn touch_target_properly<'a>(self, code: &'a mut Code, objects: &Objects) -> &'a Code {
        match objects.target {
            Some(target) => code.main(self.touch.bytes(target, "8")),
            None => code,
        }
    }

    fn non_linear(self) -> Case {
        let mut case = self.builder(Bug::NonLinear, "jumps");
        for objects in self.layout.orders() {
            let jump = self
                .touch
                .bytes(&format!("{} + distance", objects.origin), "8");
            let mut code = objects.aim(self.flow, false);
            case.variant(objects.order, code.main(THE_BUG).main(&jump));

            let mut code = objects.code.clone();
            code.main("distance = 0;").main(&jump);
            case.validation(self.touch_target_properly(&mut code, &objects));
        }
        case.finish()
    }

    fn type_confusion(self) -> Case {
        let mut case = self.builder(Bug::TypeConfusion, "through too large a type reaches");
        let orders = self.layout.orders();
        for objects in &orders {
            self.confuse_with_struct(&mut case, objects);
        }
        for objects in &orders {
            self.confuse_with_integer(&mut case, objects);
        }
        case.finish()
    }

    fn confuse_with_struct(self, case: &mut CaseBuilder, objects: &Objects) {
        let walk = |code: &mut Code, size: &str, end: &str| {
            code.top(format!("struct view {{\nchar bytes[{size}];\n}};"))
                .main(
                    self.touch
                        .bytes(&format!("((struct view *){})->bytes", objects.origin), end),
                );
        };
        let end = format!("distance + {}", objects.target_size());
        let mut code = objects.aim(Flow::Overflow, false);
        code.give_up_if(
            &format!("{end} > (long)(MAX_OBJECT_SIZE)"),
            "the target is too far away",
        );
        objects.need_clear_path(&mut code, Flow::Overflow);
        walk(code.main(THE_BUG), "MAX_OBJECT_SIZE", &end);
        let how = format!(
            "{}; it is cast to a huge struct, which is walked",
            objects.order
        );
        case.variant(&how, &code);

        let mut code = objects.code.clone();
        walk(code.main("distance = 8;"), "8", "distance");
        case.validation(self.touch_target_properly(&mut code, objects));
    }

    fn confuse_with_integer(self, case: &mut CaseBuilder, objects: &Objects) {
        let access = |offset: u8| {
            let place = format!("*(volatile uint32_t *)({} + {offset})", objects.origin);
            match self.touch.write {
                true => format!("{place} = 0x58585858;"),
                false => format!("value = {place};"),
            }
        };
        let mut code = objects.code.clone();
        if objects.target.is_some() {
            code = objects.aim(Flow::Overflow, false);
            code.give_up_if("distance != 8", "the target is not next to the origin");
        }
        let how = format!(
            "{}; 4 bytes are accessed 3 bytes before its end",
            objects.order
        );
        case.variant(&how, code.main(THE_BUG).main(access(5)));

        let mut code = objects.code.clone();
        case.validation(self.touch_target_properly(code.main(access(4)), objects));
    }
}
