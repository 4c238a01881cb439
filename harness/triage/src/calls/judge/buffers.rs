//! Judges a fault in the caller's own memory, where the size that was passed may be what is wrong.

use ucsan_drivers::c::contracts::{Role, Size, Source};
use ucsan_drivers::c::program::{Argument, Bytes, Leaf};
use ucsan_drivers::c::source::driver::THUNK;
use ucsan_explorer::Storage;
use ucsan_model::AssumptionKind::{GuessedExtent, Precondition};
use ucsan_model::{SiteId, bare_name, naming};

use super::{Judge, is_drivers, offset};
use crate::calls::bench::is_same;
use crate::fault::region_of;

impl<'j> Judge<'j, '_> {
    /// The runtime allocates the caller's blocks, so no frame of the library's is on their stack.
    pub(super) fn is_in_callers_memory(&self) -> bool {
        let program = self.bench.library.program;
        region_of(&self.case.witness).is_some_and(|region| {
            let is_thunk =
                |&site: &SiteId| bare_name(program.symbol(program.owner(site))).starts_with(THUNK);
            region.storage == Storage::Heap
                && region.field.is_none()
                && region
                    .allocated
                    .iter()
                    .all(|site| is_drivers(program, *site) && !is_thunk(site))
        })
    }

    /// The buffer whose growth changes the object of the fault.
    pub(super) fn faulting_buffer(&mut self) -> Option<Leaf<'j>> {
        let size = region_of(&self.case.witness)?.size;
        // Room for one number can have the size of a buffer, whose growth may cure by accident.
        let mut roomy = self.case.program.clone();
        for leaf in self
            .leaves
            .iter()
            .filter(|leaf| leaf.parameter.contract.role == Role::Output)
        {
            if leaf.parameter.ty.data().is_some() {
                *roomy.at(leaf.place) = Argument::Bytes(Bytes {
                    data: Vec::new(),
                    padding: 1 << 16,
                });
            }
        }
        self.bench
            .fault(self.api, &roomy)
            .filter(|other| is_same(&self.case.witness, other))?;
        self.leaves.clone().into_iter().find(|leaf| {
            let Argument::Bytes(bytes) = leaf.argument else {
                return false;
            };
            let grown = Argument::Bytes(Bytes {
                padding: bytes.padding + 1,
                ..bytes.clone()
            });
            bytes.size() as u64 == size && {
                let fault = self
                    .bench
                    .fault(self.api, &self.case.program.with(leaf.place, grown));
                fault.is_none_or(|other| region_of(&other).is_none_or(|region| region.size != size))
            }
        })
    }

    pub(super) fn weigh_callers_buffer(&mut self, buffer: Option<Leaf<'j>>) {
        let Some((leaf, Argument::Bytes(bytes))) = buffer.map(|leaf| (leaf, leaf.argument)) else {
            let is_list = |leaf: &Leaf<'_>| {
                matches!(leaf.argument, Argument::Strings(_)) && self.deciding == [leaf.place]
            };
            if !self.is_write() && self.leaves.iter().any(is_list) {
                return;
            }
            let text = format!(
                "`{}` needs no more room than the types of its arguments have",
                self.last_function()
            );
            return self.doubts.push((Precondition, text));
        };
        let (name, contract) = (&leaf.parameter.name, &leaf.parameter.contract);
        let call = &self.case.program.calls[leaf.place.call];
        let function = &self.api.functions[call.function];
        let is_write = self.is_write();
        let is_string = contract.role == Role::String;
        let bound = match &contract.role {
            Role::Buffer(Size::Unknown) => format!("is large enough with {} bytes", bytes.size()),
            Role::Buffer(size) if leaf.place.field.is_none() => size
                .text(&function.parameters)
                .map_or("ends where it is said to".into(), |text| {
                    format!("has `{text}` elements")
                }),
            _ if is_string => "ends at its first zero byte".into(),
            _ => "has the length that stands beside it".to_owned(),
        };
        let text = format!("`{name}` of `{}` {bound}", function.name);
        if contract.source == Source::Stated {
            return;
        }
        let has_other_data = (self.leaves.iter())
            .any(|other| other.place != leaf.place && other.contents().is_some());
        let is_told = contract.source > Source::Position
            && match &contract.role {
                Role::Buffer(Size::Product { factors, .. }) if leaf.place.field.is_none() => {
                    factors
                        .iter()
                        .all(|&factor| function.parameters[factor].ty.integer().is_some())
                }
                _ => true,
            };
        let is_scanned = self.runs_off_letters(&leaf);
        let is_contract = match contract.role {
            Role::Buffer(Size::Unknown) => true,
            _ if is_scanned || self.no_room_suffices(&leaf, bytes) => false,
            // A helper that is called at a known character reads past an empty string, as at any other.
            // So does one that loads a number from raw bytes.
            Role::String if bytes.data.is_empty() && offset(&self.case.witness) >= Some(0) => true,
            // Room for output is often a `char *` too.
            Role::String if is_write && (self.deciding != [leaf.place] || has_other_data) => true,
            Role::String => {
                self.fillers_that_fault(&leaf, bytes) > 0 || self.has_other_length(&leaf, bytes)
            }
            // Work in place may need room for a terminator, which the length of the input leaves out.
            _ if is_write && self.deciding.contains(&leaf.place) => true,
            _ if !is_write
                && leaf.contents().is_some()
                && self.with_letters(&[leaf.place]).is_some() =>
            {
                true
            }
            // A length that is passed by address may only be a result, and one in the place of a
            // capacity may be that of the input.
            _ if is_write && !self.deciding.is_empty() && is_told => self.writes_a_multiple(&leaf),
            _ if is_write => !self.is_bound_tested(&leaf, bytes),
            _ => {
                let is_led = self
                    .deciding
                    .iter()
                    .any(|&place| place == leaf.place || bytes.size() > 1);
                !(is_led || is_told && self.is_bound_tested(&leaf, bytes))
                    || self.has_other_length(&leaf, bytes)
            }
        };
        let is_before = offset(&self.case.witness).is_some_and(|offset| offset < 0);
        let is_const = leaf.parameter.ty.data().is_none_or(|data| data.is_const);
        let is_guess = if is_string {
            !is_const
        } else {
            is_scanned || contract.source == Source::Position || leaf.place.field.is_some()
        };
        if is_contract || is_before && self.deciding.is_empty() {
            self.doubts.push((Precondition, text));
        } else if is_guess {
            self.doubts.push((GuessedExtent, text));
        }
    }

    /// Whether what a call writes grows with the length that it is told, but faster. That length is then
    /// the input's, and the caller has to allow for the growth.
    fn writes_a_multiple(&mut self, leaf: &Leaf<'_>) -> bool {
        const LENGTH: usize = 2048;
        const SLACK: usize = 16;
        const MOST_GROWTH: usize = 8;
        let room = |padding| {
            Argument::Bytes(Bytes {
                data: Vec::new(),
                padding,
            })
        };
        let mut program = self.case.program.with(leaf.place, room(LENGTH));
        for &place in &self.deciding {
            if let Argument::Bytes(bytes) = program.at(place) {
                bytes.data = bytes
                    .data
                    .iter()
                    .copied()
                    .cycle()
                    .take(LENGTH * MOST_GROWTH * 2)
                    .collect();
            }
        }
        program.fit(self.api);
        let is_whole = program.calls.len() == self.case.program.calls.len();
        let Some(Argument::Bytes(told)) = is_whole.then(|| program.at(leaf.place).clone()) else {
            return false;
        };
        let mut faults_with = |size: usize| {
            let roomier = program.with(leaf.place, room(size + SLACK));
            self.bench.fault(self.api, &roomier).is_some()
        };
        faults_with(told.size()) && !faults_with(told.size() * MOST_GROWTH)
    }

    /// Whether the fault is that of a loop over letters which ignores the buffer's length. Other bytes end
    /// it, so it is no search for a terminator.
    pub(super) fn runs_off_letters(&mut self, leaf: &Leaf<'_>) -> bool {
        const LENGTH: usize = 100;
        let is_sized =
            matches!(&leaf.parameter.contract.role, Role::Buffer(size) if *size != Size::Unknown);
        let letters = Argument::Bytes(Bytes {
            data: vec![b'a'; LENGTH],
            padding: 0,
        });
        is_sized
            && !self.is_write()
            && self.deciding == [leaf.place]
            && self.with(leaf.place, letters).is_some_and(|other| {
                is_same(&self.case.witness, &other) && offset(&other) == Some(LENGTH as i64)
            })
    }

    /// Whether the access is so long that it could fit no buffer, as one of a negative length is.
    fn no_room_suffices(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> bool {
        const ROOM: usize = 16 << 20;
        let is_long = self
            .case
            .witness
            .fault
            .as_ref()
            .is_some_and(|fault| fault.length > ROOM as u64);
        let roomy = Argument::Bytes(Bytes {
            padding: ROOM,
            ..bytes.clone()
        });
        is_long
            && self
                .bench
                .fault(self.api, &self.case.program.with(leaf.place, roomy))
                .is_some()
    }

    /// Whether the fault writes past a buffer whose size was passed with it, and is tested.
    pub(super) fn breaks_tested_capacity(&mut self, leaf: &Leaf<'_>) -> bool {
        let contract = &leaf.parameter.contract;
        let (Role::Buffer(Size::Product { .. }), Argument::Bytes(bytes)) =
            (&contract.role, leaf.argument)
        else {
            return false;
        };
        self.is_write() && leaf.place.field.is_none() && self.is_bound_tested(leaf, bytes)
    }

    /// Whether the code refuses a buffer that is smaller still, and so means to stay within it.
    fn is_bound_tested(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> bool {
        let size = bytes.size();
        let is_least = size == 1 && !self.deciding.is_empty();
        let mut smaller = [0, 1, size / 2, size.saturating_sub(1)]
            .into_iter()
            .filter(|&other| other < size);
        let mut is_refused = |other: usize| {
            let data = bytes.data[..other.min(bytes.data.len())].to_vec();
            let padding = other - data.len();
            self.with(leaf.place, Argument::Bytes(Bytes { data, padding }))
                .is_none()
        };
        // A test for an empty buffer alone says nothing about the size that is needed.
        smaller.any(|other| other > 0 && is_refused(other)) || is_least && is_refused(0)
    }

    /// Whether a number that is larger than the buffer is what leads past its end.
    fn has_other_length(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> bool {
        let length = bytes.data.len() as i64;
        let beside = self
            .leaves
            .clone()
            .into_iter()
            .filter(|other| other.place.call == leaf.place.call);
        let mut larger = beside.filter(|other| {
            let is_named = naming::measure(&other.parameter.name).is_some();
            is_named && other.free_number().is_some_and(|number| number > length)
        });
        larger.any(|other| self.with(other.place, Argument::Number(length)).is_none())
    }
}
