//! Finds the bytes that a name, a field or a dereference stands for, adding objects where needed.

use ucsan_model::{Extent, InputObject, Origin};
use ucsan_model::{GlobalId, bare_name};
use ucsan_runtime::abi::{Op, layout};

use super::expression::{Integer, Node, Primitive};
use super::kinds::{Kind, Place, fields_of};
use super::lower::{Lowering, Outcome};
use crate::view::{Target, bytes};

fn choices(names: impl IntoIterator<Item = String>) -> String {
    let mut names: Vec<String> = names.into_iter().collect();
    if names.len() > 100 {
        let rest = names.split_off(100).len();
        names.push(format!("and {rest} more"));
    }
    names.join(", ")
}

impl Lowering<'_> {
    fn whole(&self, object: usize) -> Place {
        let (typed, stored) = (self.view.objects.get(object), &self.input.objects[object]);
        let kind = match typed.and_then(|typed| typed.ty.clone()) {
            Some(ty) => Kind::Declared(ty),
            None if matches!(
                stored.origin,
                Origin::Pointee { .. } | Origin::Output { .. }
            ) =>
            {
                Kind::BYTE
            }
            None if stored.pointers.contains(&0) => Kind::Pointer(Kind::BYTE.into()),
            None => {
                let size = bytes::span(stored)
                    .end
                    .clamp(1, 16)
                    .unsigned_abs()
                    .next_power_of_two();
                let size = if stored.bytes.is_empty() {
                    8
                } else {
                    size as u32
                };
                Kind::Primitive(Primitive::Integer(Integer::new(8 * size, true)))
            }
        };
        Place {
            object,
            offset: 0,
            bits: None,
            kind,
        }
    }

    /// The object with this origin, which is added if the seed has none.
    fn object(&mut self, origin: Origin) -> usize {
        let objects = &mut self.input.objects;
        objects
            .iter()
            .position(|o| o.origin == origin)
            .unwrap_or_else(|| {
                objects.push(InputObject {
                    origin,
                    key: objects.iter().map(|o| o.key + 1).max().unwrap_or(0),
                    start: 0,
                    bytes: Vec::new(),
                    read: Vec::new(),
                    pointers: Vec::new(),
                });
                objects.len() - 1
            })
    }

    fn globals(&self) -> impl Iterator<Item = (GlobalId, String)> {
        let mut units: Vec<_> = self
            .view
            .program
            .units()
            .iter()
            .filter(|u| !u.is_model)
            .collect();
        units.sort_by_key(|unit| unit.id != self.entry.unit());
        units.into_iter().flat_map(|unit| {
            let globals = (0..)
                .zip(&unit.globals)
                .filter(|(_, g)| g.defined && !g.constant);
            globals.map(|(index, g)| (GlobalId::new(unit.id, index), bare_name(&g.symbol)))
        })
    }

    /// The object that reports call `name`; failing that, a parameter or global of that name.
    pub fn root(&mut self, name: &str) -> Option<Place> {
        let view = self.view;
        let mut parameters = (0..).zip(view.signature.iter().flat_map(|s| &s.parameters));
        if let Some((index, parameter)) = parameters.find(|(_, p)| p.name == name) {
            let object = self.object(Origin::Parameter { index });
            return Some(Place {
                kind: Kind::Declared(parameter.ty.clone()),
                ..self.whole(object)
            });
        }
        let listed = (0..view.objects.len()).find(|&i| view.root(i) == i && view.handle(i) == name);
        let object = listed.or_else(|| {
            let (global, _) = self.globals().find(|(_, known)| known == name)?;
            Some(self.object(Origin::Global { global }))
        })?;
        let mut place = self.whole(object);
        if let Origin::Global { global } = self.input.objects[object].origin {
            place.kind = view
                .program
                .global_type(global)
                .map_or(place.kind, Kind::Declared);
            self.initial
                .entry(object)
                .or_insert_with(|| view.program.initial_bytes(global).unwrap_or_default());
        }
        Some(place)
    }

    pub fn unknown(&self, name: &str) -> String {
        let view = self.view;
        let parameters = view
            .signature
            .iter()
            .flat_map(|s| &s.parameters)
            .map(|p| p.name.clone());
        let roots = (0..view.objects.len()).filter(|&index| view.root(index) == index);
        let mut names = Vec::new();
        let globals = self.globals().map(|(_, name)| name).take(200);
        for name in parameters
            .chain(roots.map(|i| view.handle(i)))
            .chain(globals)
        {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        match names.is_empty() {
            true => format!("there is no `{name}`: this entry has no input"),
            false => format!("there is no `{name}`; the names are {}", choices(names)),
        }
    }

    /// `object(N)`, `result(N)`, or a call's result by the function's name.
    pub fn call(&mut self, name: &str, number: Option<usize>) -> Outcome<Place> {
        let listed = 0..self.view.objects.len();
        let is_result = |&i: &usize| matches!(self.input.objects[i].origin, Origin::Result { .. });
        let (among, number): (Vec<usize>, _) = match (name, number) {
            ("object", Some(number)) => (listed.collect(), number),
            ("result", Some(number)) => (listed.filter(is_result).collect(), number),
            (_, Some(_)) => {
                return Err(format!(
                    "`{name}` takes no number; its second result is `{name}#2()`"
                ));
            }
            (_, None) => {
                let name = format!("{}()", name.strip_suffix("#1").unwrap_or(name));
                return self.root(&name).ok_or_else(|| self.unknown(&name));
            }
        };
        let Some(&object) = among.get(number) else {
            let count = ucsan_model::words::count(among.len(), name);
            return Err(format!(
                "there is no `{name}({number})`: the seed has {count}, counted from 0"
            ));
        };
        let is_global = matches!(self.input.objects[object].origin, Origin::Global { .. });
        let named = is_global
            .then(|| self.root(&self.view.handle(object)))
            .flatten();
        Ok(named
            .filter(|place| place.object == object)
            .unwrap_or_else(|| self.whole(object)))
    }

    /// A name with a dot in it: a C function's static variable, or what a call wrote to an argument.
    pub fn dotted(&mut self, record: &Node, field: &str) -> Option<Place> {
        match record {
            Node::Name(name) => self.root(&format!("{name}.{field}")),
            Node::Call(name, None) => self.root(&format!("{name}().{field}")),
            _ => None,
        }
    }

    pub fn member(&mut self, record: Place, name: &str) -> Outcome<Place> {
        let ty = match &record.kind {
            kind if kind.pointee().is_some() => {
                return Err(format!(
                    "what precedes `.{name}` is a pointer; write `->{name}`"
                ));
            }
            Kind::Declared(ty) => ty,
            _ => {
                return Err(format!(
                    "what precedes `{name}` has no known type, so no fields; index its bytes"
                ));
            }
        };
        let fields = fields_of(ty, 16);
        let Some(field) = fields.iter().find(|field| field.name == name) else {
            let ty = ty.unqualified().name();
            return Err(match fields.is_empty() {
                true => format!("`{ty}` has no fields, so no `{name}`"),
                false => format!(
                    "`{ty}` has no field `{name}`; its fields are {}",
                    choices(fields.into_iter().map(|field| field.name))
                ),
            });
        };
        let place = Place {
            bits: field.bits,
            kind: Kind::Declared(field.ty.clone()),
            ..record
        };
        place.shifted(field.offset.into())
    }

    /// The object that a pointer leads to, or would if it were not null, and its address.
    pub fn candidate(&mut self, pointer: &Place) -> Outcome<(usize, u64)> {
        let known = pointer.object < self.view.objects.len();
        let target = known.then(|| self.view.target(pointer.object, pointer.offset));
        if let Some(Target::Own(object) | Target::Shared(object, _)) = target {
            let address = bytes::number(&self.input.objects[pointer.object], pointer.offset, 8);
            return Ok((object, address as u64));
        }
        let mut used = std::collections::BTreeSet::new();
        for (index, object) in self.input.objects.iter().enumerate() {
            if let Origin::Pointee {
                parent,
                offset,
                address,
                ..
            } = object.origin
            {
                if (parent, offset.into()) == (pointer.object, pointer.offset) {
                    return Ok((index, address));
                }
                used.insert(address);
            }
            let values = object
                .pointers
                .iter()
                .map(|&at| bytes::number(object, at.into(), 8) as u64);
            used.extend(
                values
                    .filter_map(layout::pointee_slot)
                    .map(layout::pointee_address),
            );
        }
        let mut addresses = (0..layout::MAX_POINTEES).map(layout::pointee_address);
        let address = addresses.find(|address| !used.contains(address));
        let address = address.ok_or("the input has no room for another object")?;
        let (parent, offset) = (pointer.object, pointer.offset as i32);
        Ok((
            self.object(Origin::Pointee {
                parent,
                offset,
                address,
                extent: Extent::Lazy,
            }),
            address,
        ))
    }

    /// What a pointer in the input points to. The pointer is required to lead there.
    pub fn follow(&mut self, pointer: &Place, kind: Kind) -> Outcome<Place> {
        let (object, address) = self.candidate(pointer)?;
        let (value, wanted) = (
            self.bytes(pointer, 8)?,
            self.solver.constant(64, address.into()),
        );
        self.require(Op::Eq, value, wanted);
        let offset = address.wrapping_sub(self.address_of(object).unwrap_or(address)) as i64;
        Ok(Place {
            object,
            offset,
            bits: None,
            kind,
        })
    }

    pub fn address_of(&self, object: usize) -> Option<u64> {
        match self.input.objects[object].origin {
            Origin::Pointee { address, .. } => Some(address),
            _ => None,
        }
    }

    /// Requires a buffer or string to be long enough to hold `size` bytes at `place`.
    pub fn within_extent(&mut self, place: &Place, size: u64) -> Outcome<()> {
        let end = place.offset + size as i64;
        let Origin::Pointee { extent, .. } = self.input.objects[place.object].origin else {
            return Ok(());
        };
        let outside = || Err(format!("offset {} lies outside its buffer", place.offset));
        match extent {
            _ if place.offset.unsigned_abs() > layout::MAX_TOUCHED => {
                return Err(format!(
                    "a run can use only the first {} bytes of an object",
                    layout::MAX_TOUCHED
                ));
            }
            Extent::Lazy => {}
            _ if place.offset < 0 => return outside(),
            Extent::Fixed { size } if end as u64 > size => return outside(),
            Extent::Fixed { .. } => {}
            Extent::Counted {
                object,
                offset,
                width,
                signed,
                element,
                ..
            } => {
                let kind = Kind::Primitive(Primitive::Integer(Integer::new(
                    8 * u32::from(width),
                    signed,
                )));
                let holder = Place {
                    object,
                    offset: offset.into(),
                    bits: None,
                    kind,
                };
                let count = self.scalar(&holder, width.into(), signed)?;
                let count = self
                    .solver
                    .unary(if signed { Op::SExt } else { Op::ZExt }, count, 128);
                let needed = (end as u64).div_ceil(element.max(1).into());
                let needed = self.solver.constant(128, needed.into());
                self.require(Op::Sle, needed, count);
            }
            Extent::String { .. } if end > 4096 => {
                return Err("only the first 4096 bytes of a string can be set".into());
            }
            Extent::String { .. } => {
                for offset in 0..end - 1 {
                    let earlier = self.bytes(
                        &Place {
                            offset,
                            ..place.clone()
                        },
                        1,
                    )?;
                    let zero = self.solver.constant(8, 0);
                    self.require(Op::Ne, earlier, zero);
                }
            }
        }
        Ok(())
    }
}
