//! Prints the values of an input as the source would write them.

use itertools::Itertools;
use ucsan_model::words::count;
use ucsan_model::{Binding, Extent, Shape, Type};
use ucsan_runtime::abi::{mask, signed};

use super::leaves::{Form, Leaf};
use super::objects::{Target, View};

/// Longer runs of one byte are counted instead of listed.
const RUN_LIMIT: usize = 8;

impl View<'_> {
    /// The bits of a scalar.
    pub fn number(&self, object: usize, leaf: &Leaf) -> u128 {
        let whole = self.input.objects[object].number(leaf.offset, leaf.size);
        (leaf.bits).map_or(whole, |(low, width)| whole >> low.min(127) & mask(width))
    }

    /// A leaf's name and value. A run of bytes is cut to about `room` characters.
    pub fn binding(&self, object: usize, leaf: &Leaf, room: usize) -> Binding {
        let mut name = leaf.path.to_string();
        let value = match leaf.form {
            Form::Pointer => self.pointer(object, leaf.offset),
            Form::Scalar if leaf.size <= 16 => {
                let width = leaf.bits.map_or(leaf.size as u32 * 8, |(_, width)| width);
                scalar(self.number(object, leaf), width, leaf.ty.as_ref())
            }
            _ => {
                if let Some((array, 0)) = leaf.path.subscript() {
                    name = array;
                } else if leaf.size > 1 {
                    name += "...";
                }
                self.run_of_bytes(object, leaf, room)
            }
        };
        Binding { name, value }
    }

    fn pointer(&self, object: usize, offset: i64) -> String {
        match self.target(object, offset) {
            Target::Null => "NULL".into(),
            Target::Own(index) => match self.input.size(index) {
                Some(size) => format!("a buffer of {}", count(size, "byte")),
                None => "non-null".into(),
            },
            Target::Shared(index, offset) => self.objects[index].path.displaced(offset),
            Target::Unused(address) if address < 4096 => format!("{address:#x}"),
            Target::Unused(_) => "non-null".into(),
        }
    }

    fn run_of_bytes(&self, index: usize, leaf: &Leaf, room: usize) -> String {
        let object = &self.input.objects[index];
        let whole = leaf.ty.is_none() && leaf.offset == 0 && object.pointers.is_empty();
        let extent = self.input.size(index).filter(|_| whole);
        let size = extent.unwrap_or(leaf.size);
        let data = object.trimmed(leaf.offset..leaf.offset.saturating_add_unsigned(size));
        let is_string = matches!(object.extent(), Some(Extent::String { .. }));
        let printable = data.len() > 1 && data.iter().all(|byte| (b' '..=b'~').contains(byte));
        let mut text = if is_string && whole || printable {
            format!("\"{}\"", data.escape_ascii())
        } else {
            listing(&data, size - data.len() as u64)
        };
        if text.len() > room {
            text.truncate(room);
            text += "...";
        }
        match extent {
            Some(size) => format!("{text} ({})", count(size, "byte")),
            None => text,
        }
    }
}

/// Spells bytes as `00 1f ff`.
pub fn hex(bytes: &[u8]) -> String {
    format!("{:02x}", bytes.iter().format(" "))
}

/// `{01 02 00*40}` for `data` and then `zeros` zero bytes.
fn listing(data: &[u8], zeros: u64) -> String {
    let runs = data.iter().dedup_with_count();
    let runs = runs.map(|(length, &byte)| (byte, length as u64));
    let runs = runs.chain((zeros > 0).then_some((0, zeros)));
    let spell = |(byte, length): (u8, u64)| match usize::try_from(length) {
        Ok(length) if length <= RUN_LIMIT => hex(&vec![byte; length]),
        _ => format!("{byte:02x}*{length}"),
    };
    format!("{{{}}}", runs.map(spell).join(" "))
}

/// With no type, the bits are taken for a signed integer.
pub fn scalar(bits: u128, width: u32, ty: Option<&Type>) -> String {
    let integer = |is_signed| match bits {
        _ if is_signed => signed(bits, width).to_string(),
        0x100_0000.. => format!("{bits:#x}"),
        _ => bits.to_string(),
    };
    match ty.map(Type::shape) {
        Some(Shape::Bool) if bits < 2 => (bits == 1).to_string(),
        Some(Shape::Float) if width == 32 => format!("{:?}", f32::from_bits(bits as u32)),
        Some(Shape::Float) if width == 64 => format!("{:?}", f64::from_bits(bits as u64)),
        Some(Shape::Integer { signed, character })
            if signed && character && (32..127).contains(&bits) =>
        {
            format!("{bits} ('{}')", [bits as u8].escape_ascii())
        }
        Some(Shape::Enum {
            signed,
            enumerators,
        }) => {
            let named = (enumerators.into_iter()).find(|(_, n)| *n as u128 & mask(width) == bits);
            named.map_or_else(|| integer(signed), |(name, _)| name)
        }
        Some(Shape::Integer { signed, .. }) => integer(signed),
        Some(_) => integer(false),
        None => integer(true),
    }
}
