//! Types, and what they are made of.

use std::fmt;
use std::path::PathBuf;

use gimli::{AttributeValue, DwTag, constants as dw};

use super::reader::Entry;

/// Chains of types are followed this far, since damaged information may hold a cycle.
pub(super) const DEPTH_LIMIT: usize = 64;

/// A type as the source wrote it. Cheap to clone.
#[derive(Clone)]
pub struct Type {
    /// None for `void`.
    pub(super) entry: Option<Entry>,
    /// How many outer dimensions of a many-dimensional array have been indexed away.
    pub(super) indexed: usize,
    /// It is the type of a parameter that C++ passes as a hidden reference, and acts as that reference.
    pub(super) referenced: bool,
}

/// What a type is, behind its typedefs and qualifiers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape {
    Void,
    /// `character` holds for the one-byte `char` types, and so for `uint8_t` too.
    Integer {
        signed: bool,
        character: bool,
    },
    Bool,
    Float,
    Enum {
        signed: bool,
        enumerators: Vec<(String, i128)>,
    },
    Pointer {
        to: Type,
        reference: bool,
    },
    /// A flexible or variable-length array has no count.
    Array {
        element: Type,
        count: Option<u64>,
    },
    /// One that no unit defines has no fields, and its type no size.
    #[non_exhaustive]
    Record {
        union: bool,
        fields: Vec<Field>,
    },
    Function,
    /// Such as a complex number or a pointer to a member.
    Other,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Empty for an anonymous struct or union; for a base class, its type's name.
    pub name: String,
    /// In bytes from the start of the record.
    pub offset: u64,
    pub ty: Type,
    /// For a bit-field, its lowest bit (0 to 7, in the byte at `offset`) and its width.
    pub bits: Option<(u32, u32)>,
    pub base: bool,
}

/// A function as the source declares it.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Including `this`.
    pub parameters: Vec<Parameter>,
    /// None for `void`.
    pub result: Option<Type>,
    pub variadic: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// `arg0`, `arg1` and so on where the source gives none.
    pub name: String,
    pub ty: Type,
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

fn is_alias(tag: DwTag) -> bool {
    tag == dw::DW_TAG_typedef || qualifier(tag).is_some()
}

pub(super) fn qualifier(tag: DwTag) -> Option<&'static str> {
    match tag {
        dw::DW_TAG_const_type => Some("const"),
        dw::DW_TAG_volatile_type => Some("volatile"),
        dw::DW_TAG_restrict_type => Some("__restrict"),
        dw::DW_TAG_atomic_type => Some("_Atomic"),
        _ => None,
    }
}

impl Type {
    /// The type that an entry has, or is derived from.
    pub(super) fn of(entry: &Entry) -> Self {
        Self {
            entry: entry.follow(dw::DW_AT_type),
            indexed: 0,
            referenced: false,
        }
    }

    /// This type, then what each typedef or qualifier stands for.
    fn layers(&self) -> impl Iterator<Item = Self> + use<> {
        let inner = |ty: &Self| match &ty.entry {
            Some(entry) if !ty.referenced && is_alias(entry.tag()) => Some(Self::of(entry)),
            _ => None,
        };
        std::iter::successors(Some(self.clone()), inner).take(DEPTH_LIMIT)
    }

    /// The type of a parameter as its argument has it.
    pub(super) fn as_passed(&self) -> Self {
        let by_reference = AttributeValue::CallingConvention(dw::DW_CC_pass_by_reference);
        let entry = self.resolved().entry;
        let convention = entry.and_then(|entry| entry.value(dw::DW_AT_calling_convention));
        Self {
            referenced: convention == Some(by_reference),
            ..self.clone()
        }
    }

    /// Whether it is that of a parameter whose argument is the address of a copy.
    pub fn is_hidden_reference(&self) -> bool {
        self.referenced
    }

    pub(super) fn tag(&self) -> Option<DwTag> {
        self.entry.as_ref().map(Entry::tag)
    }

    /// The type without its outer qualifiers; a typedef is kept.
    pub fn unqualified(&self) -> Self {
        let is_plain = |ty: &Self| ty.tag().and_then(qualifier).is_none();
        self.layers().find(is_plain).unwrap_or_else(|| self.clone())
    }

    /// The type behind all outer typedefs and qualifiers, complete if any unit defines it.
    pub fn resolved(&self) -> Self {
        let mut ty = self.layers().last().unwrap_or_else(|| self.clone());
        let declared = ty.entry.as_ref().filter(|e| e.has(dw::DW_AT_declaration));
        ty.entry = declared.and_then(Entry::definition).or(ty.entry);
        ty
    }

    /// Whether the unit that names this type only declares it, and so cannot reach its fields.
    pub fn is_opaque(&self) -> bool {
        let innermost = self.layers().last().and_then(|ty| ty.entry);
        innermost.is_some_and(|entry| entry.has(dw::DW_AT_declaration))
    }

    /// Whether a value of this type is read-only; for a pointer, the pointer itself.
    pub fn is_const(&self) -> bool {
        let element = |ty: &Self| {
            let entry = ty.layers().last()?.entry?;
            (entry.tag() == dw::DW_TAG_array_type).then(|| Self::of(&entry))
        };
        let nested = std::iter::successors(Some(self.clone()), element).take(DEPTH_LIMIT);
        let mut layers = nested.flat_map(|ty| ty.layers());
        layers.any(|ty| ty.tag() == Some(dw::DW_TAG_const_type))
    }

    /// In bytes. None for `void`, functions and incomplete types.
    pub fn size(&self) -> Option<u64> {
        if self.referenced {
            return Some(8);
        }
        let (mut ty, mut elements) = (self.resolved(), 1u64);
        for _ in 0..DEPTH_LIMIT {
            let entry = ty.entry.as_ref()?;
            let size = match entry.tag() {
                dw::DW_TAG_array_type => {
                    let (element, count) = ty.dimension(entry);
                    elements = elements.checked_mul(count?)?;
                    ty = element.resolved();
                    continue;
                }
                dw::DW_TAG_ptr_to_member_type => match Self::of(entry).tag() {
                    Some(dw::DW_TAG_subroutine_type) => 16,
                    _ => 8,
                },
                dw::DW_TAG_pointer_type
                | dw::DW_TAG_reference_type
                | dw::DW_TAG_rvalue_reference_type
                | dw::DW_TAG_unspecified_type => 8,
                _ => entry.number(dw::DW_AT_byte_size)?,
            };
            return size.checked_mul(elements);
        }
        None
    }

    /// The element and count of an array's outermost remaining dimension.
    pub(super) fn dimension(&self, array: &Entry) -> (Self, Option<u64>) {
        let mut ranges = array.children();
        ranges.retain(|child| child.tag() == dw::DW_TAG_subrange_type);
        let count = ranges.get(self.indexed).and_then(|range| {
            (range.number(dw::DW_AT_count))
                .or_else(|| range.number(dw::DW_AT_upper_bound)?.checked_add(1))
        });
        let element = if self.indexed + 1 < ranges.len() {
            Self {
                entry: Some(array.clone()),
                indexed: self.indexed + 1,
                referenced: false,
            }
        } else {
            Self::of(array)
        };
        (element, count)
    }

    pub fn shape(&self) -> Shape {
        if self.referenced {
            let to = Self {
                referenced: false,
                ..self.clone()
            };
            return Shape::Pointer {
                to,
                reference: true,
            };
        }
        let ty = self.resolved();
        let Some(entry) = &ty.entry else {
            return Shape::Void;
        };
        match entry.tag() {
            dw::DW_TAG_base_type => scalar(entry),
            dw::DW_TAG_enumeration_type => enumeration(entry),
            tag @ (dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type) => Shape::Pointer {
                to: Self::of(entry),
                reference: tag != dw::DW_TAG_pointer_type,
            },
            dw::DW_TAG_array_type => {
                let (element, count) = ty.dimension(entry);
                Shape::Array { element, count }
            }
            tag @ (dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type) => {
                Shape::Record {
                    union: tag == dw::DW_TAG_union_type,
                    fields: entry.children().iter().filter_map(field).collect(),
                }
            }
            dw::DW_TAG_subroutine_type => Shape::Function,
            _ => Shape::Other,
        }
    }

    /// The types that a class template was given, with those of a pack in its place.
    pub fn template_arguments(&self) -> Vec<Self> {
        let children = self.resolved().entry.map_or(Vec::new(), |e| e.children());
        let unpacked = children.into_iter().flat_map(|child| match child.tag() {
            dw::DW_TAG_GNU_template_parameter_pack => child.children(),
            _ => vec![child],
        });
        let types = unpacked.filter(|child| child.tag() == dw::DW_TAG_template_type_parameter);
        types.map(|child| Self::of(&child)).collect()
    }

    /// A type that acts as a reference to this one.
    pub fn by_reference(&self) -> Self {
        Self {
            referenced: true,
            ..self.clone()
        }
    }

    /// The parameters and result of a function type.
    pub fn signature(&self) -> Option<Signature> {
        let entry = self.resolved().entry?;
        (entry.tag() == dw::DW_TAG_subroutine_type).then(|| signature_of(&entry))
    }

    /// The file and line that define the type behind any typedefs.
    pub fn declared_at(&self) -> Option<(PathBuf, u32)> {
        self.resolved().entry?.declared_at()
    }
}

/// Reads a subprogram or a subroutine type.
pub(super) fn signature_of(entry: &Entry) -> Signature {
    let children = entry.children();
    let parameters = (children.iter())
        .filter(|child| child.tag() == dw::DW_TAG_formal_parameter)
        .enumerate()
        .map(|(index, child)| Parameter {
            name: child.name().unwrap_or_else(|| format!("arg{index}")),
            ty: Type::of(child).as_passed(),
        });
    Signature {
        parameters: parameters.collect(),
        result: entry.follow(dw::DW_AT_type).map(|_| Type::of(entry)),
        variadic: (children.iter()).any(|child| child.tag() == dw::DW_TAG_unspecified_parameters),
    }
}

fn scalar(entry: &Entry) -> Shape {
    let integer = |signed, character| Shape::Integer { signed, character };
    match entry.value(dw::DW_AT_encoding) {
        Some(AttributeValue::Encoding(encoding)) => match encoding {
            dw::DW_ATE_boolean => Shape::Bool,
            dw::DW_ATE_float => Shape::Float,
            dw::DW_ATE_signed => integer(true, false),
            dw::DW_ATE_unsigned | dw::DW_ATE_UTF => integer(false, false),
            dw::DW_ATE_signed_char => integer(true, true),
            dw::DW_ATE_unsigned_char => integer(false, true),
            _ => Shape::Other,
        },
        _ => Shape::Other,
    }
}

fn enumeration(entry: &Entry) -> Shape {
    let enumerator = |child: &Entry| {
        let value = match child.value(dw::DW_AT_const_value)? {
            AttributeValue::Sdata(value) => i128::from(value),
            other => i128::from(other.udata_value()?),
        };
        Some((child.name()?, value))
    };
    let underlying = Type::of(entry).resolved().entry.map(|base| scalar(&base));
    Shape::Enum {
        signed: !matches!(underlying, Some(Shape::Integer { signed: false, .. })),
        enumerators: entry.children().iter().filter_map(enumerator).collect(),
    }
}

/// None for what has no fixed place in the record: methods, static members and virtual bases.
fn field(entry: &Entry) -> Option<Field> {
    let base = entry.tag() == dw::DW_TAG_inheritance;
    if !(base || entry.tag() == dw::DW_TAG_member) || entry.has(dw::DW_AT_declaration) {
        return None;
    }
    let ty = Type::of(entry);
    let mut offset = 0;
    if entry.has(dw::DW_AT_data_member_location) {
        offset = entry.number(dw::DW_AT_data_member_location)?;
    }
    let mut bits = None;
    if let Some(width) = entry.number(dw::DW_AT_bit_size) {
        let lowest = match entry.number(dw::DW_AT_bit_offset) {
            // The older form counts from the top bit of the storage unit.
            Some(from_top) => {
                let unit = entry.number(dw::DW_AT_byte_size).or_else(|| ty.size())?;
                let top = offset.checked_add(unit)?.checked_mul(8)?;
                top.wrapping_sub(from_top).checked_sub(width)?
            }
            None => entry.number(dw::DW_AT_data_bit_offset)?,
        };
        offset = lowest / 8;
        bits = Some(((lowest % 8) as u32, u32::try_from(width).ok()?));
    }
    let name = if base { Some(ty.name()) } else { entry.name() };
    Some(Field {
        name: name.unwrap_or_default(),
        offset,
        ty,
        bits,
        base,
    })
}
