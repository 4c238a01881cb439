//! Describing a memory error, and stopping for it.

use crate::abi::{Access, Code, c};
use crate::explore::run;
use crate::objects::Object;
use crate::{EXPLORING, abi};

/// An access, and what its pointer was derived from.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub site: u64,
    pub access: Access,
    pub address: u64,
    pub length: u64,
    /// An object or a field.
    pub object: Option<Object>,
}

unsafe extern "C" {
    /// Prints a report and ends the process. Only the build with the checkers alone has it.
    safe fn __ucsan_report(
        code: u8,
        kind: *const u8,
        kind_length: usize,
        site: u64,
        fault: &c::ucsan_fault,
    ) -> !;
}

impl Attempt {
    /// An access through a pointer whose object is unknown.
    pub fn new(site: u64, access: Access, address: u64, length: u64) -> Self {
        Self {
            site,
            access,
            address,
            length,
            object: None,
        }
    }

    pub fn on(self, object: Option<Object>) -> Self {
        Self { object, ..self }
    }

    #[cold]
    pub fn fail(self, code: Code) -> ! {
        let fault = self.describe();
        if EXPLORING {
            run::record_fault(fault, self.object.map(Object::whole));
        }
        report(code, self.site, &fault)
    }

    pub fn describe(self) -> c::ucsan_fault {
        let mut fault = c::ucsan_fault {
            address: self.address,
            length: self.length,
            access: self.access as u8,
            ..Default::default()
        };
        if let Some(object) = self.object {
            let whole = object.whole();
            fault.storage = whole.storage();
            fault.offset = self.address.wrapping_sub(whole.base()) as i64;
            fault.size = whole.size();
            fault.created = whole.record().created.get();
            fault.ended = whole.record().ended.get();
            if object.is_field() {
                fault.field_offset = object.base().wrapping_sub(whole.base()) as i64;
                fault.field_size = match object.size() {
                    abi::layout::OPEN_FIELD => fault.size.saturating_sub(fault.field_offset as u64),
                    size => size,
                };
            }
        }
        fault
    }
}

/// Stops for something that is not an access.
#[cold]
pub fn stop(code: Code, site: u64) -> ! {
    report(code, site, &c::ucsan_fault::default())
}

fn report(code: Code, site: u64, fault: &c::ucsan_fault) -> ! {
    if EXPLORING {
        run::stop(code, site)
    }
    let kind = code.name();
    __ucsan_report(code as u8, kind.as_ptr(), kind.len(), site, fault)
}

/// Stops because uninitialised bits decide something, unless that checker is off.
pub fn uninitialised(site: u64) {
    if !EXPLORING || run::has(abi::option::UNINITIALISED) {
        stop(Code::Uninitialised, site);
    }
}

/// Whether this checker is on, and also reports the kinds of error that UCSan's own does not.
#[inline]
pub fn reports(checker: u32) -> bool {
    !EXPLORING || (run::has(checker) && run::has(abi::option::ALL_KINDS))
}
