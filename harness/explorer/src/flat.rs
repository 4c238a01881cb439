//! The arguments of an entry as one string of bytes, which can be stored and mutated.
//!
//! The parts of a fixed size come first, in the order of the parameters. Buffers and strings follow,
//! each after two bytes of length, but the last one takes all that is left. Missing bytes are zero.
//! So any bytes are an input, and that of a fuzzing harness is just its data.

use std::borrow::Cow;

use ucsan_model::{Parameter, Shape, Type};
use ucsan_runtime::abi::layout::MAX_TOUCHED;
use ucsan_runtime::abi::{Extent, Origin, Source};
use ucsan_solver::Byte;

use crate::executor::{Binding, RawInput, pointee_of};
use crate::shapes::{Shapes, parameter};
use crate::types::{is_byte, target};

/// The longest flat input, in bytes.
pub(crate) const LONGEST_INPUT: usize = MAX_TOUCHED as usize / 2;
const PREFIX: usize = size_of::<u16>();

/// It has one part for each parameter.
pub(crate) struct Flat(Vec<Part>);

#[derive(Clone, Copy)]
enum Part {
    Number {
        size: usize,
        is_bool: bool,
    },
    /// A pointer to a fixed number of bytes, such as an out parameter.
    Object {
        binding: Binding,
        size: usize,
    },
    Buffer {
        binding: Binding,
        element: usize,
        /// The most elements that its length can count.
        most: usize,
    },
    String(Binding),
    /// The number of elements of the buffer in parameter `of`, behind a pointer if it has a binding.
    Length {
        of: usize,
        size: usize,
        binding: Option<Binding>,
    },
    /// A pointer to the end of the buffer in parameter `of`.
    End {
        of: usize,
    },
}

/// What one parameter gets.
#[derive(Debug, PartialEq)]
pub(crate) enum Argument<'a> {
    /// The bits of an integer or a float, extended with zeros.
    Number(u64),
    /// A pointer to a block of exactly these bytes. A string's include the terminator.
    Block(Cow<'a, [u8]>),
    /// A pointer to the end of the block that parameter `of` gets.
    End { of: usize },
}

/// The size of a number.
fn scalar_size(ty: &Type) -> Option<usize> {
    let is_scalar = matches!(
        ty.shape(),
        Shape::Integer { .. } | Shape::Bool | Shape::Float | Shape::Enum { .. }
    );
    let size = ty.size()? as usize;
    (is_scalar && size <= 8).then_some(size)
}

impl Part {
    fn of(parameter: &Parameter, binding: impl FnOnce() -> Binding) -> Option<Self> {
        let Some(to) = target(&parameter.ty) else {
            return Some(Self::Number {
                size: scalar_size(&parameter.ty)?,
                is_bool: matches!(parameter.ty.shape(), Shape::Bool),
            });
        };
        let element = if is_byte(&to) { 1 } else { scalar_size(&to)? };
        let binding = binding();
        let pointee = binding.pointee;
        let buffer = |most| Self::Buffer {
            binding,
            element,
            most,
        };
        let object = |size| Self::Object { binding, size };
        match Extent::from_number(pointee.extent)? {
            Extent::Counted => {
                let bits = u32::from(pointee.length_bytes * 8 - pointee.length_signed);
                Some(buffer(usize::MAX >> (usize::BITS - bits)))
            }
            Extent::Until => Some(buffer(usize::MAX)),
            Extent::String => Some(Self::String(binding)),
            Extent::Fixed if pointee.size <= LONGEST_INPUT as u64 => {
                Some(object(pointee.size as usize))
            }
            Extent::Lazy if !is_byte(&to) => Some(object(element)),
            Extent::Lazy if to.is_const() && to.resolved().name() == "char" => {
                Some(Self::String(binding))
            }
            Extent::Fixed | Extent::Lazy => None,
        }
    }

    /// The object that it points to.
    fn binding(&self) -> Option<Binding> {
        match *self {
            Self::Object { binding, .. } | Self::Buffer { binding, .. } | Self::String(binding) => {
                Some(binding)
            }
            Self::Length { binding, .. } => binding,
            Self::Number { .. } | Self::End { .. } => None,
        }
    }

    fn is_variable(&self) -> bool {
        matches!(self, Self::Buffer { .. } | Self::String(_))
    }
}

/// Takes `size` bytes off the front, with zeros for those that are missing.
fn take_padded<'a>(rest: &mut &'a [u8], size: usize) -> Cow<'a, [u8]> {
    if let Some(whole) = rest.split_off(..size) {
        return whole.into();
    }
    let mut padded = std::mem::take(rest).to_vec();
    padded.resize(size, 0);
    padded.into()
}

fn take_number(rest: &mut &[u8], size: usize) -> u64 {
    let mut bytes = [0; 8];
    bytes[..size].copy_from_slice(&take_padded(rest, size));
    u64::from_le_bytes(bytes)
}

fn first_byte(source: Source) -> Byte {
    Byte::new(source.key(), 0)
}

/// The first `size` bytes of an object.
fn contents(input: &RawInput, object: Source, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size.min(LONGEST_INPUT)];
    for (offset, value) in input.bytes_of(object.key()) {
        if let Some(byte) = bytes.get_mut(offset as usize) {
            *byte = value;
        }
    }
    bytes
}

impl Flat {
    /// It is none unless the entry has parameters, and all are scalars or point to scalars.
    pub fn new(shapes: &Shapes) -> Option<Self> {
        let parameters = shapes.parameters();
        let mut parts: Vec<Option<Part>> = (parameters.iter().enumerate())
            .map(|(index, one)| Part::of(one, || shapes.binding(parameter(index), 0)))
            .collect();
        for of in 0..parts.len() {
            let Some(Part::Buffer { binding, .. }) = parts[of] else {
                continue;
            };
            let pointee = binding.pointee;
            let source = pointee.length_source;
            let holds_length = |&index: &usize| {
                source == parameter(index) || source == pointee_of(parameter(index), 0)
            };
            let holder = (0..parts.len()).find(holds_length)?;
            parts[holder] = Some(match parts[holder] {
                // Two buffers with one length would have to change together.
                Some(Part::Length { .. } | Part::End { .. }) => return None,
                _ if pointee.extent == Extent::Until as u8 => Part::End { of },
                _ => Part::Length {
                    of,
                    size: pointee.length_bytes.into(),
                    binding: (source.origin == Origin::Pointee as u32)
                        .then(|| shapes.binding(parameter(holder), 0)),
                },
            });
        }
        let parts: Vec<Part> = parts.into_iter().collect::<Option<_>>()?;
        (!parts.is_empty()).then_some(Self(parts))
    }

    /// For a program with no debug information to read parameters from.
    #[cfg(test)]
    pub fn of_one_byte() -> Self {
        Self(vec![Part::Number {
            size: 1,
            is_bool: false,
        }])
    }

    /// Whether the entry takes a buffer or a string.
    pub fn takes_bytes(&self) -> bool {
        self.0.iter().any(Part::is_variable)
    }

    /// The bytes that come before its buffers and strings.
    pub fn fixed_size(&self) -> usize {
        let size = |part: &Part| match *part {
            Part::Number { size, .. } | Part::Object { size, .. } => size,
            _ => 0,
        };
        self.0.iter().map(size).sum()
    }

    /// The arguments that `bytes` stand for, one for each parameter.
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Vec<Argument<'a>> {
        let mut rest = bytes;
        let fixed = self.0.iter().map(|part| match *part {
            Part::Number { size, is_bool } => {
                let number = take_number(&mut rest, size);
                Argument::Number(if is_bool { number & 1 } else { number })
            }
            Part::Object { size, .. } => Argument::Block(take_padded(&mut rest, size)),
            Part::End { of } => Argument::End { of },
            Part::Buffer { .. } | Part::String(_) | Part::Length { .. } => Argument::Number(0),
        });
        let mut arguments: Vec<Argument> = fixed.collect();
        let last = self.0.iter().rposition(Part::is_variable);
        for (index, part) in self.0.iter().enumerate() {
            if !part.is_variable() {
                continue;
            }
            let mut size = usize::MAX;
            if Some(index) != last {
                size = take_number(&mut rest, PREFIX) as usize;
            }
            let bytes;
            (bytes, rest) = rest.split_at(size.min(rest.len()));
            arguments[index] = Argument::Block(match *part {
                Part::Buffer { element, most, .. } => {
                    bytes[..(bytes.len() / element).min(most) * element].into()
                }
                _ => {
                    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
                    [text, &[0]].concat().into()
                }
            });
        }
        for (index, part) in self.0.iter().enumerate() {
            if let Part::Length { of, size, binding } = *part
                && let Part::Buffer { element, .. } = self.0[of]
                && let Argument::Block(block) = &arguments[of]
            {
                let count = (block.len() / element) as u64;
                arguments[index] = match binding {
                    Some(_) => Argument::Block(count.to_le_bytes()[..size].to_vec().into()),
                    None => Argument::Number(count),
                };
            }
        }
        arguments
    }

    /// The same arguments, as the exploring build takes them.
    pub fn decode(&self, bytes: &[u8]) -> RawInput {
        let arguments = self.split(bytes);
        let mut input = RawInput::default();
        let mut ends = vec![0; arguments.len()];
        for (index, (part, argument)) in self.0.iter().zip(&arguments).enumerate() {
            let value = match argument {
                Argument::Number(number) => *number,
                Argument::Block(block) => {
                    let bound = part.binding().and_then(|binding| input.bind(binding));
                    let address = bound.unwrap_or(0);
                    input.write(first_byte(pointee_of(parameter(index), 0)), block);
                    ends[index] = address + block.len() as u64;
                    address
                }
                Argument::End { of } => ends[*of],
            };
            input.write(first_byte(parameter(index)), &value.to_le_bytes());
        }
        input
    }

    /// The nearest flat input. Null and shared pointers, globals and the results of stubs are lost.
    pub fn encode(&self, input: &RawInput) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut blocks = Vec::new();
        for (index, part) in self.0.iter().enumerate() {
            let own = parameter(index);
            let object = pointee_of(own, 0);
            match *part {
                Part::Number { size, .. } => bytes.extend(contents(input, own, size)),
                Part::Object { size, .. } => bytes.extend(contents(input, object, size)),
                Part::Buffer {
                    binding, element, ..
                } => {
                    let size = if binding.pointee.extent == Extent::Until as u8 {
                        let end = input.read(binding.length(), 8);
                        end.saturating_sub(input.read(binding.pointer(), 8)) as usize
                    } else {
                        let width = binding.pointee.length_bytes.into();
                        (input.read(binding.length(), width) as usize).saturating_mul(element)
                    };
                    blocks.push(contents(input, object, size));
                }
                Part::String(_) => {
                    let all = (0..).map(|offset| input.get(Byte::new(object.key(), offset)));
                    blocks.push(all.take_while(|&byte| byte != 0).collect());
                }
                Part::Length { .. } | Part::End { .. } => {}
            }
        }
        let last = blocks.pop();
        for block in blocks {
            let size = u16::try_from(block.len()).unwrap_or(u16::MAX);
            bytes.extend(size.to_le_bytes());
            bytes.extend(&block[..size.into()]);
        }
        bytes.extend(last.unwrap_or_default());
        bytes.truncate(LONGEST_INPUT);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use ucsan_runtime::abi::Pointee;

    use super::*;

    fn binding(index: usize, extent: Extent, length: usize) -> Binding {
        Binding {
            pointee: Pointee {
                source: pointee_of(parameter(index), 0),
                extent: extent as u8,
                length_source: parameter(length),
                length_bytes: 1,
                ..Pointee::default()
            },
            parent: parameter(index),
        }
    }

    /// `(const char *name, uint8_t count, const short *items, short flags, char *from, char *end)`.
    fn mixed() -> Flat {
        Flat(vec![
            Part::String(binding(0, Extent::String, 0)),
            Part::Length {
                of: 2,
                size: 1,
                binding: None,
            },
            Part::Buffer {
                binding: binding(2, Extent::Counted, 1),
                element: 2,
                most: 255,
            },
            Part::Number {
                size: 2,
                is_bool: false,
            },
            Part::Buffer {
                binding: binding(4, Extent::Until, 5),
                element: 1,
                most: usize::MAX,
            },
            Part::End { of: 4 },
        ])
    }

    #[test]
    fn fixed_parts_come_first_and_the_last_block_takes_the_rest() {
        let block = |bytes: &'static [u8]| Argument::Block(bytes.into());
        assert_eq!(
            mixed().split(b"\x01\x02\x04\0ab\0c\x05\0vwxyzrest"),
            [
                block(b"ab\0"),
                Argument::Number(2),
                block(b"vwxy"),
                Argument::Number(0x201),
                block(b"rest"),
                Argument::End { of: 4 },
            ]
        );
    }

    #[test]
    fn any_bytes_give_arguments_that_survive_the_exploring_form() {
        let flat = mixed();
        let mut rng = fastrand::Rng::with_seed(1);
        for length in [0, 1, 3, 20, 900].repeat(100) {
            let byte = |_| [0, 0, 1, 7, rng.u8(..)][rng.usize(..5)];
            let bytes: Vec<u8> = (0..length).map(byte).collect();
            let again = flat.encode(&flat.decode(&bytes));
            assert_eq!(flat.split(&again), flat.split(&bytes), "{bytes:?}");
        }
    }
}
