//! Writes the calls that one input stands for, as plain Rust. This file has the values, and `calls`
//! the statements.

mod calls;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use ucsan_model::driver::{Driver, Fields, Holder, Make, Piece};

/// Longer buffers are written as their first value and what differs from it.
const LISTED: usize = 32;
/// As in the driver's `input` module.
const MAX_BYTES: usize = 1 << 24;
const WIDE_CHARACTERS: usize = 2;

/// One use of a stream of input: the stream's name, and how many uses came before.
pub type Draw = (String, u32);

/// The bytes that each draw gave. What is not listed was zero.
pub type Tape = HashMap<Draw, Vec<u8>>;

/// The call of an entry on one input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Replay {
    /// Each parameter's name, and an expression for its value.
    pub arguments: Vec<(String, String)>,
    /// Which call of a double panics, from 1.
    pub panic_at: Option<u8>,
    /// The numbers of which generated stand-ins make their results, unless all are zero.
    pub answers: Option<String>,
    pub statements: Vec<String>,
    /// The same statements, with others that read each result and whatever was lent mutably.
    pub reading: Vec<String>,
    /// The function of each call in turn, by its index in the driver. Those that build an argument
    /// come before the one that takes it.
    pub called: Vec<usize>,
    /// The first function that was given something which code tends to mishandle: a huge number, a
    /// raw pointer, a wrong length, a panic, or a result that is forgotten.
    pub suspect: Option<usize>,
    /// An expression for each draw that is a parameter, its length or its contents.
    pub names: HashMap<Draw, String>,
    /// The types whose private fields were set.
    pub private: BTreeSet<String>,
    /// Those whose public fields were set, with an integer that is not zero.
    pub changed: Vec<Fields>,
}

struct Player<'a> {
    driver: &'a Driver,
    tape: &'a Tape,
    used: HashMap<String, u32>,
    replay: Replay,
    /// The variables that hold the objects of a sequence, with the top one last.
    objects: Vec<String>,
    /// How many variables a sequence has declared.
    variables: usize,
    /// Whether the arguments that are being built have something that makes their call suspect.
    is_extreme: bool,
    /// The number of elements of the latest collection.
    length: usize,
    /// How many integers that are not zero have been drawn.
    counts: usize,
}

/// Follows the node `call` of a driver, drawing from `tape` as the driver drew from the input.
pub fn replay(driver: &Driver, call: usize, tape: &Tape) -> Replay {
    let mut player = Player {
        driver,
        tape,
        used: HashMap::new(),
        replay: Replay::default(),
        objects: Vec::new(),
        variables: 0,
        is_extreme: false,
        length: 0,
        counts: 0,
    };
    player.answers();
    // The code of an example is no call, but one long statement.
    let code = player.value(call, None);
    if !code.is_empty() {
        player.say(code);
    }
    player.replay
}

fn size_of(ty: &str) -> usize {
    match ty {
        "bool" => 1,
        "char" => 4,
        _ => (ty.get(1..).and_then(|bits| bits.parse().ok())).map_or(8, |bits: usize| bits / 8),
    }
}

fn number(bytes: &[u8], at: usize, size: usize) -> u128 {
    let byte = |index: usize| u128::from(bytes.get(index).copied().unwrap_or(0));
    (at..at + size).rev().fold(0, |n, at| n << 8 | byte(at))
}

/// Whether the sum or the product of two such integers may wrap.
fn is_huge(ty: &str, bytes: &[u8]) -> bool {
    let bits = 8 * size_of(ty);
    let value = number(bytes, 0, bits / 8);
    let is_negative = ty.starts_with('i') && value >> (bits - 1) != 0;
    let magnitude = if is_negative {
        !value << (128 - bits) >> (128 - bits)
    } else {
        value
    };
    bits >= 32 && magnitude >> (bits / 2) != 0
}

fn is_raw_pointer(pieces: &[Piece]) -> bool {
    let makes_one = |text: &str| text.starts_with("std::ptr::") || text.starts_with("dangling()");
    matches!(pieces.first(), Some(Piece::Text(text)) if makes_one(text))
}

/// Without a suffix, since the callee's signature gives the type.
fn literal(ty: &str, bits: u128) -> String {
    let spare = 128 - 8 * size_of(ty) as u32;
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
    match ty {
        "bool" => (bits & 1 == 1).to_string(),
        "char" => format!("{:?}", char::from_u32(bits as u32).unwrap_or_default()),
        "f32" if single.is_finite() => format!("{single:?}"),
        "f64" if double.is_finite() => format!("{double:?}"),
        "f32" | "f64" => format!("{ty}::from_bits({bits:#x})"),
        _ if ty.starts_with('i') => ((bits << spare) as i128 >> spare).to_string(),
        _ if bits >= 1 << 24 => format!("{bits:#x}"),
        _ => bits.to_string(),
    }
}

impl<'a> Player<'a> {
    fn draw(&mut self, stream: &str, name: Option<String>) -> &'a [u8] {
        let used = self.used.entry(stream.to_owned()).or_default();
        let draw = (stream.to_owned(), std::mem::replace(used, *used + 1));
        let bytes = self.tape.get(&draw).map_or(&[][..], Vec::as_slice);
        self.replay.names.extend(name.map(|name| (draw, name)));
        bytes
    }

    fn pick(&mut self) -> usize {
        number(self.draw("pick", None), 0, 1) as usize
    }

    fn length(&mut self, element: usize, name: Option<&str>) -> usize {
        let bytes = self.draw("length", name.map(|name| format!("{name}.len()")));
        (number(bytes, 0, 4) as usize).min(MAX_BYTES / element)
    }

    /// `name` is how the source would refer to the value.
    fn value(&mut self, node: usize, name: Option<&str>) -> String {
        let Some(make) = self.driver.nodes.get(node) else {
            return String::new();
        };
        match make {
            Make::Scalar(ty) => {
                let bytes = self.draw(ty, name.map(str::to_owned));
                let text = literal(ty, number(bytes, 0, size_of(ty)));
                let is_integer = ty.starts_with(['u', 'i']);
                self.is_extreme |= is_integer && is_huge(ty, bytes);
                self.counts += usize::from(is_integer && text != "0");
                text
            }
            Make::Buffer { element, holder } => self.buffer(element, *holder, name),
            Make::Text => format!("String::from({:?})", self.text(name)),
            Make::Code {
                pieces,
                sets,
                function,
            } => {
                let outer = function.is_some() && std::mem::take(&mut self.is_extreme);
                let (before, was_extreme) = (self.counts, self.is_extreme);
                self.is_extreme |= is_raw_pointer(pieces);
                // A lone part with nothing before it is only converted, so it is the same value.
                let name = name.filter(|_| matches!(pieces[..], [Piece::Node(_), Piece::Text(_)]));
                let piece = |piece: &Piece| match piece {
                    Piece::Text(text) => text.clone(),
                    Piece::Node(node) => self.value(*node, name),
                };
                let text = pieces.iter().map(piece).collect();
                match sets {
                    Some(fields) if fields.are_private => {
                        _ = self.replay.private.insert(fields.ty.clone())
                    }
                    Some(fields) if self.counts > before => {
                        self.replay.changed.push(fields.clone());
                        // A huge field is no mistake of the next function that is given the value.
                        self.is_extreme = was_extreme;
                    }
                    _ => {}
                }
                if let Some(function) = *function {
                    self.note_call(function);
                    self.is_extreme = outer;
                }
                text
            }
            Make::Items { items, bound } => {
                let [items, claimed, most] =
                    [items, bound, bound].map(|&node| self.value(node, None));
                self.is_extreme |= claimed != self.length.to_string() || most != "0";
                match &*most {
                    "0" => format!("items_claiming({items}, {claimed})"),
                    _ => format!("items_claiming({items}, {claimed}).at_most({most})"),
                }
            }
            Make::Choice(options) => {
                let chosen = options.get(self.pick()).or(options.last());
                chosen.map_or_else(String::new, |&node| self.value(node, None))
            }
            Make::List { item, most } => {
                let mut items = Vec::new();
                while items.len() < usize::from(*most) && self.pick() != 0 {
                    items.push(self.value(*item, None));
                }
                self.length = items.len();
                format!("vec![{}]", items.join(", "))
            }
            Make::Steps { start, steps, most } => {
                let mut value = self.value(*start, None);
                let mut done = String::new();
                for _ in 0..*most {
                    let step = self.pick().checked_sub(1);
                    let Some(&step) = step.and_then(|at| steps.get(at).or(steps.last())) else {
                        break;
                    };
                    let _ = write!(done, "{} ", self.value(step, None));
                }
                if !done.is_empty() {
                    value = format!("{{ let mut value = {value}; {done}value }}");
                }
                value
            }
            Make::Call(call) => {
                self.call(call);
                String::new()
            }
            Make::Sequence { start, steps } => {
                self.sequence(*start, steps);
                String::new()
            }
            Make::Step(_) | Make::StandIn { .. } | Make::Watcher(_) => String::new(),
        }
    }

    fn buffer(&mut self, element: &str, holder: Holder, name: Option<&str>) -> String {
        let size = size_of(element);
        let length = match holder {
            Holder::Array(length) => length,
            _ => self.length(size, name),
        };
        self.length = length;
        let spare = match holder {
            Holder::Vec => self.pick(),
            _ => 0,
        };
        let bytes = self.draw("buffer", name.map(str::to_owned));
        let item = |index: usize| literal(element, number(bytes, index * size, size));
        let on_heap = matches!(holder, Holder::Vec | Holder::MutableSlice);
        let prefix = if on_heap { "vec!" } else { "" };
        let (mut text, mut is_literal) = (String::new(), true);
        if length <= LISTED {
            let items: Vec<_> = (0..length).map(item).collect();
            let _ = write!(text, "{prefix}[{}]", items.join(", "));
        } else {
            let zero = literal(element, 0);
            let others = (0..length.min(bytes.len().div_ceil(size))).filter(|&i| item(i) != zero);
            let stores: String = others.map(|i| format!("v[{i}] = {}; ", item(i))).collect();
            let _ = write!(text, "{prefix}[{zero}; {length}]");
            if !stores.is_empty() {
                (text, is_literal) = (format!("{{ let mut v = {text}; {stores}v }}"), false);
            }
        }
        match holder {
            Holder::Slice if is_literal => format!("&{text}[..]"),
            Holder::Slice => format!("&Vec::from({text}).leak()[..]"),
            Holder::MutableSlice => format!("Vec::leak({text})"),
            Holder::Vec if spare != 0 => {
                let capacity = length + spare;
                format!(
                    "{{ let mut v = Vec::with_capacity({capacity}); v.append(&mut {text}); v }}"
                )
            }
            _ => text,
        }
    }

    fn text(&mut self, name: Option<&str>) -> String {
        let length = self.length(1, name);
        let contents = self.draw("buffer", name.map(|name| format!("{name}.as_bytes()")));
        let ascii = |at| number(contents, at, 1) as u8 & 0x7f;
        let (mut bytes, mut at): (Vec<u8>, _) = ((0..length).map(ascii).collect(), 0);
        for _ in 0..WIDE_CHARACTERS {
            if self.pick() == 0 {
                break;
            }
            at += self.pick() & 7;
            let wide = char::from_u32(number(self.draw("char", None), 0, 4) as u32);
            let wide = wide.unwrap_or_default();
            if let Some(place) = bytes.get_mut(at..at + wide.len_utf8()) {
                at += wide.encode_utf8(place).len();
            }
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use ucsan_model::driver::{Argument, Call, Handling, Lending};

    use super::*;

    #[test]
    fn a_tape_becomes_the_call_that_it_stands_for() {
        let argument = |name: &str, node| Argument {
            name: name.into(),
            node,
            lending: Lending::Moved,
            is_object: false,
        };
        let nodes = vec![
            Make::Scalar("i16".into()),
            Make::List { item: 0, most: 3 },
            Make::Text,
            Make::Call(Call {
                callee: "f".into(),
                arguments: vec![argument("list", 1), argument("text", 2)],
                may_panic: false,
                is_unsafe: false,
                is_async: false,
                function: 0,
                result: Handling::Read,
            }),
        ];
        let draws: [(&str, u32, &[u8]); 7] = [
            ("pick", 0, &[1]),
            ("i16", 0, &[0xfe, 0xff]),
            ("length", 0, &[3]),
            ("buffer", 0, &[b'a' | 0x80]),
            ("pick", 2, &[1]),
            ("pick", 3, &[1]),
            ("char", 0, &[0xe9]),
        ];
        let tape = draws.map(|(stream, n, bytes)| ((stream.to_owned(), n), bytes.to_vec()));
        let driver = Driver {
            nodes,
            ..Driver::default()
        };
        let replay = replay(&driver, 3, &tape.into());
        assert_eq!(
            replay.statements.join(" "),
            "let list = vec![-2]; let text = String::from(\"aé\"); let result = f(list, text);"
        );
        assert_eq!(replay.names[&("length".into(), 0)], "text.len()");
    }
}
