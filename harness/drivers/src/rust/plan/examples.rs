//! Plans the entries that run a crate's tests, doctests, examples and fuzz targets.

use itertools::Itertools;
use ucsan_model::driver::{Holder, Make, Piece};

use super::graph::{CALL, Form, Found};
use super::values::Planner;
use crate::rust::api::{Kind, Ty};
use crate::rust::examples::{Example, FUZZ_INPUT, FuzzInput, Part, mentions, parts};

/// With other arguments a test's assertions fail, and should not end it.
const ASSERTIONS: [(&str, &str); 3] = [
    (
        "assert",
        "($a:expr $(, $($rest:tt)*)?) => { _ = std::hint::black_box($a) }",
    ),
    (
        "assert_eq",
        "($a:expr, $b:expr $(, $($rest:tt)*)?) => { _ = std::hint::black_box($a == $b) }",
    ),
    (
        "assert_ne",
        "($a:expr, $b:expr $(, $($rest:tt)*)?) => { _ = std::hint::black_box($a != $b) }",
    ),
];

impl Planner<'_> {
    /// The example with its literal arguments as first inputs, or else as it is written.
    pub(super) fn example(&mut self, example: &Example, crate_name: &str) -> Found {
        let macros = &self.api.macros;
        let mut start = String::new();
        // The example may rely on `#[macro_use]`, and so may the macros themselves.
        if macros.iter().any(|name| mentions(&example.code, name)) {
            start += &format!("use {crate_name}::{{{}}}; ", macros.iter().format(", "));
        }
        for (name, rule) in ASSERTIONS {
            if mentions(&example.code, name) {
                start += &format!("macro_rules! {name} {{ {rule} }} ");
            }
        }
        let mut head = vec![Piece::Text(start)];
        if let Some(input) = example.input {
            let target = match input {
                FuzzInput::Bytes => Ty::new(Kind::Slice, [Ty::plain("u8")]),
                FuzzInput::Text => Ty::plain("str"),
            };
            let (mutable, is_static) = (false, true);
            let ty = Ty::new(Kind::Reference { mutable, is_static }, [target]);
            let declaration = format!("let {FUZZ_INPUT}: {} = ", self.api.spell(&ty));
            let value = Piece::Node(self.value(&ty, 0)?);
            head.extend([Piece::Text(declaration), value, Piece::Text("; ".into())]);
        }
        head.push(Piece::Text("{ ".into()));
        let (mut varied, mut written) = (head.clone(), head);
        for part in parts(&example.code, macros) {
            varied.extend(self.varied(&part)?);
            let (Part::Code(text) | Part::Integer(text) | Part::Text(text) | Part::Bytes(text)) =
                part;
            written.push(Piece::Text(text));
        }
        let attempts = [varied, written].map(|mut pieces| {
            pieces.push(Piece::Text("}".into()));
            let make = Make::Code {
                pieces,
                sets: None,
                function: None,
            };
            let node = self.graph.add(CALL, Form::Make(make));
            self.graph.examples.push(node);
            Ok(node)
        });
        self.graph.join(CALL, attempts.into(), Form::First)
    }

    /// An input of zeros leaves the literal as it is.
    fn varied(&mut self, part: &Part) -> Result<Vec<Piece>, String> {
        let text = |text: &str| Piece::Text(text.into());
        let (function, literal) = match part {
            Part::Code(code) => return Ok(vec![text(code)]),
            Part::Integer(literal) => {
                let change = Piece::Node(self.value(&Ty::plain("i64"), 0)?);
                return Ok(vec![
                    text(&format!("Varied::by({literal}, ")),
                    change,
                    text(")"),
                ]);
            }
            Part::Text(literal) => ("varied_text", literal),
            Part::Bytes(literal) => ("varied_bytes", literal),
        };
        let length = literal.len();
        let array = Ty::new(
            Kind::Array,
            [Ty::plain("u8"), Ty::plain(&length.to_string())],
        );
        let flips = self.buffer(&array, "u8", Holder::Array(length))?;
        Ok(vec![
            text(&format!("{function}({literal}, &")),
            Piece::Node(flips),
            text(", "),
            Piece::Node(self.value(&Ty::plain("u8"), 0)?),
            text(")"),
        ])
    }
}
