//! The flat encoding of a program, which `runtime/models/program.c` runs.
//!
//! Numbers are little-endian. A call is the index of its function plus one (2 bytes), the id of its
//! result (1), the size of a result that is a struct (4), how it fails and [`IS_GLOBAL`] (1), the number of its
//! arguments (1), and those. An argument is a [`Tag`] and what that says. Two zero bytes, or the end
//! of the input, end the program.

use super::{Argument, Bytes, Call, Id, MOST_CALLS, MOST_OBJECTS, Program};
use crate::c::api::{Api, Function, Parameter, Passing, Shape};
use crate::c::contracts::{Effect, Failure, Role};
use crate::c::source::Conduct;

#[derive(Clone, Copy, PartialEq, strum::FromRepr)]
#[repr(u8)]
enum Tag {
    /// 8 bytes, which the solver may change.
    Number = 1,
    /// 8 bytes.
    Constant,
    Nothing,
    /// The lengths of the data and of the padding (4 each), and the data.
    Bytes,
    /// The same, to be read through a `FILE *`.
    Stream,
    /// A pointer to a number: its size (1) and its value (8).
    Cell,
    /// An array of pointers that ends with null: their number (1), and an argument for each.
    List,
    /// The index of the argument whose end it is (1).
    End,
    /// An id (1), and the bits that say what the call does with the object (1).
    Object,
    /// Room for a pointer, and the id that this gets (1).
    Out,
    /// A struct: its id (1), whether it is zeroed (1), and its size (4).
    Fresh,
    /// The number of fields (1), the size (4), an argument for each, then the offset (4) and size (1) of each.
    Record,
    /// Its index in the driver's table (2).
    Callback,
    /// As [`Self::Bytes`], to be read through a descriptor.
    Descriptor,
    /// The same, through a path.
    Path,
    /// The same, through the callback whose index (2) follows.
    Feed,
}

const CHANGES: u8 = 1;
const MUST_OWN: u8 = 2;
const ENDS: u8 = 4;
const IS_KEPT: u8 = 8;
/// The call may change the library for all later runs in its process.
const IS_GLOBAL: u8 = 0x80;
const NO_OBJECT: u8 = 0xff;
/// In place of a function: the id (1) and the size (4) of the object to tell about.
const QUESTION: u16 = 0xffff;

/// What a run says, by its exit code, of its last call and of one object.
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    /// The call was not left out.
    pub was_made: bool,
    /// The sign of its result, if that is an integer.
    pub result: std::cmp::Ordering,
    pub is_alive: bool,
    /// No other object holds it.
    pub is_owned: bool,
    /// Some byte of it is initialised and not zero.
    pub is_written: bool,
    /// Pointers connect it with another object of the program.
    pub is_connected: bool,
    /// The library has opened a file whose path it was given.
    pub has_opened_file: bool,
}

impl From<u8> for Answer {
    fn from(code: u8) -> Self {
        let bit = |index: u8| code >> index & 1 == 1;
        Self {
            was_made: bit(0),
            result: bit(1).cmp(&bit(2)),
            is_alive: bit(3),
            is_owned: bit(4),
            is_written: bit(5),
            is_connected: bit(6),
            has_opened_file: bit(7),
        }
    }
}

struct Writer<'a> {
    api: &'a Api,
    code: Vec<u8>,
    /// A bit for each object that came through a parameter. That is how a library hands over one
    /// which it also keeps in a list of its own.
    handed_over: u64,
}

impl Writer<'_> {
    fn put(&mut self, tag: Tag, bytes: &[u8]) {
        self.code.push(tag as u8);
        self.code.extend(bytes);
    }

    fn put_32(&mut self, number: usize) {
        self.code.extend((number as u32).to_le_bytes());
    }

    fn bytes(&mut self, tag: Tag, data: &[u8], padding: usize) {
        self.put(tag, &[]);
        self.put_32(data.len());
        self.put_32(padding);
        self.code.extend(data);
    }

    fn size(&self, shape: &Shape) -> usize {
        match *shape {
            Shape::Object { class, .. } => self.api.classes[class].size.unwrap_or(0) as usize,
            _ => 0,
        }
    }

    fn call(&mut self, call: &Call) {
        let function = &self.api.functions[call.function];
        self.code.extend((call.function as u16 + 1).to_le_bytes());
        self.code.push(call.result.unwrap_or(NO_OBJECT));
        let is_value = matches!(
            function.result.shape,
            Shape::Object {
                passing: Passing::Value,
                ..
            }
        );
        self.put_32(if is_value {
            self.size(&function.result.shape)
        } else {
            0
        });
        let failure = function
            .failure
            .map_or(Failure::Never, |(failure, _)| failure);
        let scope = if function.is_global { IS_GLOBAL } else { 0 };
        self.code
            .extend([failure as u8 | scope, call.arguments.len() as u8]);
        for (parameter, argument) in function.parameters.iter().zip(&call.arguments) {
            self.argument(function, parameter, argument);
        }
    }

    fn access(&self, function: &Function, parameter: &Parameter, id: Id) -> u8 {
        let objects = function
            .parameters
            .iter()
            .filter(|own| own.ty.class().is_some());
        let is_owned_anyway = objects.count() > 1 || self.handed_over >> id & 1 == 1;
        let effect = match parameter.contract.role {
            Role::Object(Effect::Frees) if is_owned_anyway => ENDS,
            Role::Object(Effect::Frees) => ENDS | MUST_OWN,
            Role::Object(Effect::Keeps) => IS_KEPT | MUST_OWN,
            _ => 0,
        };
        effect
            | if parameter.ty.is_mutable_object() {
                CHANGES
            } else {
                0
            }
    }

    fn argument(&mut self, function: &Function, parameter: &Parameter, argument: &Argument) {
        let (shape, role) = (&parameter.ty.shape, &parameter.contract.role);
        match (argument, shape) {
            (Argument::Number(number), Shape::Data(data)) => {
                self.put(Tag::Cell, &[data.element.size() as u8]);
                self.code.extend(number.to_le_bytes());
            }
            (Argument::Number(number), Shape::Integer(_) | Shape::Float)
                if *role == Role::Number =>
            {
                self.put(Tag::Number, &number.to_le_bytes());
            }
            (Argument::Number(number), _) => self.put(Tag::Constant, &number.to_le_bytes()),
            (Argument::Bytes(bytes), Shape::Stream) => self.bytes(Tag::Stream, &bytes.data, 0),
            (Argument::Bytes(bytes), Shape::Integer(_)) => {
                self.bytes(Tag::Descriptor, &bytes.data, 0);
            }
            (Argument::Bytes(bytes), _) if parameter.is_file(bytes) => {
                self.bytes(Tag::Path, &bytes.data, 0);
            }
            (Argument::Bytes(bytes), &Shape::Callback(index)) => {
                self.bytes(Tag::Feed, &bytes.data, 0);
                let conduct = Conduct::feeding(self.api);
                self.code.extend(conduct.index(index).to_le_bytes());
            }
            (Argument::Bytes(bytes), Shape::Text) => {
                self.put(Tag::List, &[2]);
                self.bytes(Tag::Bytes, &bytes.data, bytes.padding);
                self.put(Tag::End, &[0]);
            }
            (Argument::Bytes(bytes), _) => self.bytes(Tag::Bytes, &bytes.data, bytes.padding),
            (Argument::Strings(strings), _) => {
                self.put(Tag::List, &[strings.len() as u8]);
                for string in strings {
                    self.bytes(Tag::Bytes, string, 1);
                }
            }
            (&Argument::Object(id), _) => {
                self.put(Tag::Object, &[id, self.access(function, parameter, id)])
            }
            (&Argument::New { id, .. }, Shape::PointerToPointer { .. }) => {
                self.handed_over |= 1 << id;
                self.put(Tag::Out, &[id]);
            }
            (&Argument::New { id, is_zeroed }, _) => {
                self.put(Tag::Fresh, &[id, is_zeroed.into()]);
                self.put_32(self.size(shape));
            }
            (Argument::Record(values), &Shape::Object { class, .. }) => {
                let fields = &self.api.classes[class].fields;
                self.put(Tag::Record, &[values.len() as u8]);
                self.put_32(self.size(shape));
                for (field, value) in fields.iter().zip(values) {
                    self.argument(function, field, value);
                }
                for &Parameter {
                    place: (offset, size),
                    ..
                } in &fields[..values.len()]
                {
                    self.put_32(offset as usize);
                    self.code.push(size);
                }
            }
            (&Argument::Callback(result), &Shape::Callback(index)) => {
                let index = Conduct::Returns(result).index(index);
                self.put(Tag::Callback, &index.to_le_bytes());
            }
            (Argument::Implied, _) => match *role {
                Role::End(start) => self.put(Tag::End, &[start as u8]),
                _ => self.put(Tag::Out, &[NO_OBJECT]),
            },
            (Argument::Null | Argument::Record(_) | Argument::Callback(_), _) => {
                self.put(Tag::Nothing, &[])
            }
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const SIZE: usize>(&mut self) -> Option<[u8; SIZE]> {
        self.0.split_off(..SIZE)?.try_into().ok()
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn length(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.take()?) as usize)
    }

    /// The inner value is none for what gets no id.
    fn id(&mut self) -> Option<Option<Id>> {
        Some(Some(self.byte()?).filter(|&id| id < MOST_OBJECTS))
    }

    fn arguments(&mut self, count: u8, depth: u8) -> Option<Vec<Argument>> {
        let depth = depth.checked_sub(1)?;
        (0..count).map(|_| self.argument(depth)).collect()
    }

    fn argument(&mut self, depth: u8) -> Option<Argument> {
        let tag = Tag::from_repr(self.byte()?)?;
        Some(match tag {
            Tag::Number | Tag::Constant => Argument::Number(i64::from_le_bytes(self.take()?)),
            Tag::Nothing => Argument::Null,
            Tag::Bytes | Tag::Stream | Tag::Descriptor | Tag::Path | Tag::Feed => {
                let (length, padding) = (self.length()?, self.length()?);
                let data = self.0.split_off(..length)?.to_vec();
                if tag == Tag::Feed {
                    self.take::<2>()?;
                }
                Argument::Bytes(Bytes { data, padding })
            }
            Tag::Cell => {
                self.byte()?;
                Argument::Number(i64::from_le_bytes(self.take()?))
            }
            Tag::List => {
                let count = self.byte()?;
                let mut items = self.arguments(count, depth)?;
                if let [Argument::Bytes(_), Argument::Implied] = items[..] {
                    return Some(items.swap_remove(0));
                }
                let string = |item| match item {
                    Argument::Bytes(bytes) => Some(bytes.data),
                    _ => None,
                };
                Argument::Strings(items.into_iter().map(string).collect::<Option<_>>()?)
            }
            Tag::End => self.byte().map(|_| Argument::Implied)?,
            Tag::Object => {
                let id = self.id()??;
                self.byte().map(|_| Argument::Object(id))?
            }
            Tag::Out => (self.id()?).map_or(Argument::Implied, |id| Argument::New {
                id,
                is_zeroed: true,
            }),
            Tag::Fresh => {
                let id = self.id()??;
                self.take::<5>().map(|_| Argument::New {
                    id,
                    is_zeroed: true,
                })?
            }
            Tag::Record => {
                let count = self.byte()?;
                self.length()?;
                let fields = self.arguments(count, depth)?;
                self.0.split_off(..usize::from(count) * 5)?;
                Argument::Record(fields)
            }
            Tag::Callback => match Conduct::at(u16::from_le_bytes(self.take()?)) {
                Conduct::Returns(result) => Argument::Callback(result),
                Conduct::Feeds(_) => return None,
            },
        })
    }

    fn call(&mut self, api: &Api) -> Option<Call> {
        /// A call has records, and those have lists.
        const DEPTH: u8 = 3;
        let function = usize::from(u16::from_le_bytes(self.take()?)).checked_sub(1)?;
        let result = self.id()?;
        let [.., count] = self.take::<6>()?;
        let arguments = self.arguments(count, DEPTH)?;
        let fits = api.functions.get(function)?.parameters.len() == arguments.len();
        fits.then_some(Call {
            function,
            arguments,
            result,
        })
    }
}

impl Program {
    pub fn encode(&self, api: &Api) -> Vec<u8> {
        let mut writer = Writer {
            api,
            code: Vec::with_capacity(256),
            handed_over: 0,
        };
        for call in &self.calls {
            writer.call(call);
        }
        writer.code
    }

    /// The program, and then a question about an object of `size` bytes, which ends the run with an [`Answer`].
    pub fn encode_question(&self, api: &Api, id: Id, size: u32) -> Vec<u8> {
        [
            &self.encode(api)[..],
            &QUESTION.to_le_bytes(),
            &[id],
            &size.to_le_bytes(),
        ]
        .concat()
    }

    /// Any bytes give a program that keeps the contracts. What makes no sense is left out.
    pub fn decode(api: &Api, code: &[u8]) -> Self {
        let mut reader = Reader(code);
        let calls = std::iter::from_fn(|| reader.call(api));
        let mut program = Self {
            calls: calls.take(2 * MOST_CALLS).collect(),
        };
        program.fit(api);
        program
    }
}
