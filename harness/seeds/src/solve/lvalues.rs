//! Finds the bytes that a name, a field or a dereference stands for, adding objects where needed.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};
use ucsan_model::{Extent, GlobalId, InputObject, Origin, bare_name};
use ucsan_runtime::abi::{Op, layout};

use super::error::{ConstraintError, Result};
use super::expression::Syntax;
use super::kinds::{Kind, Lvalue, fields_of};
use super::state::Lowering;

impl Lowering<'_> {
    fn whole(&self, object: usize) -> Lvalue {
        let (typed, stored) = (self.view.objects.get(object), &self.input.objects[object]);
        let kind = match typed.and_then(|typed| typed.ty.clone()) {
            Some(ty) => Kind::Declared(ty),
            None if stored.pointer().is_some() || stored.is_output() => Kind::BYTE,
            None if stored.pointers.contains(&0) => Kind::Pointer(Kind::BYTE.into()),
            None if stored.bytes.is_empty() => Kind::integer(64, true),
            None => {
                let size = stored.span().end.clamp(1, 16) as u32;
                Kind::integer(8 * size.next_power_of_two(), true)
            }
        };
        Lvalue::new(object, 0, kind)
    }

    /// The object with this origin, which is added if the seed has none.
    fn object(&mut self, origin: Origin) -> usize {
        let objects = &mut self.input.objects;
        if let Some(index) = objects.iter().position(|o| o.origin == origin) {
            return index;
        }
        objects.push(InputObject {
            origin,
            key: objects.iter().map(|o| o.key + 1).max().unwrap_or(0),
            start: 0,
            bytes: Vec::new(),
            read: Vec::new(),
            pointers: Vec::new(),
        });
        objects.len() - 1
    }

    fn globals(&self) -> impl Iterator<Item = (GlobalId, String)> {
        let units = self.view.program.units().iter().filter(|u| !u.is_model);
        let own_first = units.sorted_by_key(|unit| unit.id != self.view.entry.unit());
        own_first.flat_map(|unit| {
            let globals = (0..).zip(&unit.globals);
            let globals = globals.filter(|(_, g)| g.defined && !g.constant);
            globals.map(|(index, g)| (GlobalId::new(unit.id, index), bare_name(&g.symbol)))
        })
    }

    /// The object that reports call `name`; failing that, a parameter or global of that name.
    pub fn root(&mut self, name: &str) -> Option<Lvalue> {
        let view = self.view;
        let mut parameters = (0..).zip(view.parameters());
        if let Some((index, parameter)) = parameters.find(|(_, p)| p.name == name) {
            let object = self.object(Origin::Parameter { index });
            let kind = Kind::Declared(parameter.ty.clone());
            return Some(Lvalue::new(object, 0, kind));
        }
        let listed =
            (0..view.objects.len()).find(|&i| view.input.root(i) == i && view.handle(i) == name);
        let object = listed.or_else(|| {
            let (global, _) = self.globals().find(|(_, known)| known == name)?;
            Some(self.object(Origin::Global { global }))
        })?;
        let mut lvalue = self.whole(object);
        if let Origin::Global { global } = self.input.objects[object].origin {
            let declared = view.program.global_type(global);
            lvalue.kind = declared.map_or(lvalue.kind, Kind::Declared);
            let read = || self.input.objects[object].initialiser(view.program);
            self.initial.entry(object).or_insert_with(read);
        }
        Some(lvalue)
    }

    pub fn unknown(&self, name: &str) -> Box<ConstraintError> {
        let view = self.view;
        let parameters = view.parameters().map(|p| p.name.clone());
        let roots = (0..view.objects.len()).filter(|&index| view.input.root(index) == index);
        let globals = self.globals().map(|(_, name)| name).take(200);
        let known = chain!(parameters, roots.map(|i| view.handle(i)), globals);
        let known = known.unique().collect_vec();
        let name = name.to_owned();
        if known.is_empty() {
            return ConstraintError::NoInput(name).into();
        }
        ConstraintError::UnknownName { name, known }.into()
    }

    /// `object(N)`, `result(N)`, or a call's result by the function's name.
    pub fn call(&mut self, name: &str, number: Option<usize>) -> Result<Lvalue> {
        let listed = 0..self.view.objects.len();
        let is_result = |&i: &usize| self.input.objects[i].is_result();
        let (among, number): (Vec<usize>, _) = match (name, number) {
            ("object", Some(number)) => (listed.collect(), number),
            ("result", Some(number)) => (listed.filter(is_result).collect(), number),
            (_, Some(_)) => return Err(ConstraintError::NumberedCall(name.into()).into()),
            (_, None) => {
                let name = format!("{}()", name.strip_suffix("#1").unwrap_or(name));
                return self.root(&name).ok_or_else(|| self.unknown(&name));
            }
        };
        let Some(&object) = among.get(number) else {
            return Err(ConstraintError::NoSuchNumber {
                name: name.into(),
                number,
                listed: among.len(),
            }
            .into());
        };
        if self.input.objects[object].is_global()
            && let Some(lvalue) = self.root(&self.view.handle(object))
            && lvalue.object == object
        {
            return Ok(lvalue);
        }
        Ok(self.whole(object))
    }

    /// A name with a dot in it: a C function's static variable, or what a call wrote to an argument.
    pub fn dotted(&mut self, record: &Syntax, field: &str) -> Option<Lvalue> {
        match record {
            Syntax::Name(name) => self.root(&format!("{name}.{field}")),
            Syntax::Call(name, None) => self.root(&format!("{name}().{field}")),
            _ => None,
        }
    }

    pub fn member(&mut self, record: Lvalue, name: &str) -> Result<Lvalue> {
        let name = name.to_owned();
        let ty = match &record.kind {
            kind if kind.pointee().is_some() => {
                return Err(ConstraintError::FieldOfPointer(name).into());
            }
            Kind::Declared(ty) => ty,
            _ => return Err(ConstraintError::FieldOfUntyped(name).into()),
        };
        let fields = fields_of(ty, 16);
        let Some(field) = fields.iter().find(|field| field.name == name) else {
            let ty = ty.unqualified().name();
            if fields.is_empty() {
                return Err(ConstraintError::NoFields { ty, name }.into());
            }
            let known = fields.into_iter().map(|field| field.name).collect();
            return Err(ConstraintError::UnknownField { ty, name, known }.into());
        };
        let mut lvalue = record.retyped(Kind::Declared(field.ty.clone()));
        lvalue.bits = field.bits;
        lvalue.shifted(field.offset.into())
    }

    /// The object that a pointer leads to, or would if it were not null, and its address.
    pub fn candidate(&mut self, pointer: &Lvalue) -> Result<(usize, u64)> {
        if pointer.object < self.view.objects.len()
            && let Some((object, _)) = self
                .view
                .target(pointer.object, pointer.offset)
                .destination()
        {
            let address = self.input.objects[pointer.object].number(pointer.offset, 8);
            return Ok((object, address as u64));
        }
        let mut used = BTreeSet::new();
        for (index, object) in self.input.objects.iter().enumerate() {
            if let Some(address) = object.address()
                && object.pointer() == Some((pointer.object, pointer.offset))
            {
                return Ok((index, address));
            }
            used.extend(object.address());
            for &at in &object.pointers {
                let slot = layout::pointee_slot(object.number(at.into(), 8) as u64);
                used.extend(slot.map(layout::pointee_address));
            }
        }
        let mut addresses = (0..layout::MAX_POINTEES).map(layout::pointee_address);
        let address = addresses.find(|address| !used.contains(address));
        let address = address.ok_or(ConstraintError::NoRoom)?;
        let object = self.object(Origin::Pointee {
            parent: pointer.object,
            offset: pointer.offset as i32,
            address,
            extent: Extent::Lazy,
        });
        Ok((object, address))
    }

    /// What a pointer in the input points to. The pointer is required to lead there.
    pub fn follow(&mut self, pointer: &Lvalue, kind: Kind) -> Result<Lvalue> {
        let (object, address) = self.candidate(pointer)?;
        let value = self.bytes(pointer, 8)?;
        self.require(Op::Eq, value, address.into());
        let start = self.input.objects[object].address().unwrap_or(address);
        Ok(Lvalue::new(
            object,
            address.wrapping_sub(start) as i64,
            kind,
        ))
    }

    /// Requires a buffer or string to be long enough to hold `size` bytes at `lvalue`.
    pub fn within_extent(&mut self, lvalue: &Lvalue, size: u64) -> Result<()> {
        let end = lvalue.offset + size as i64;
        let Some(extent) = self.input.objects[lvalue.object].extent() else {
            return Ok(());
        };
        let outside = || Err(ConstraintError::OutsideBuffer(lvalue.offset).into());
        match extent {
            _ if lvalue.offset.unsigned_abs() > layout::MAX_TOUCHED => {
                return Err(ConstraintError::BeyondRun(layout::MAX_TOUCHED).into());
            }
            Extent::Lazy => {}
            _ if lvalue.offset < 0 => return outside(),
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
                let holder = Lvalue::new(object, offset.into(), Kind::BYTE);
                let count = self.scalar(&holder, width.into(), signed)?;
                let widen = if signed { Op::SExt } else { Op::ZExt };
                let count = self.solver.unary(widen, count, 128);
                let needed = (end as u64).div_ceil(element.max(1).into());
                let needed = self.solver.constant(128, needed.into());
                self.goals.push(self.solver.binary(Op::Sle, needed, count));
            }
            Extent::String { .. } if end > 4096 => return Err(ConstraintError::LongString.into()),
            Extent::String { .. } => {
                for offset in 0..end - 1 {
                    let earlier = self.bytes(&Lvalue::new(lvalue.object, offset, Kind::BYTE), 1)?;
                    self.require(Op::Ne, earlier, 0);
                }
            }
        }
        Ok(())
    }
}
