//! The module's `ucsan_unit`, and the constructors that hand it to the runtime.

use ucsan_model::Unit;
use ucsan_runtime::abi::c;

use super::catalogue::{Catalogue, target};
use super::thunks::Thunks;
use crate::error::Error;
use crate::hooks::Hooks;
use crate::ir::Value;

impl Catalogue {
    /// `constructors` are those that exploration runs before each run.
    pub fn finish(mut self, hooks: Hooks, constructors: &[Value]) -> Result<Unit, Error> {
        let b = self.builder;
        b.locate(None);
        let mut thunks = Thunks::new(hooks);
        let mut entry = |&function: &Value| {
            let body = function.unaliased();
            let type_hash = if body.is_function() {
                body.value_type().fingerprint()
            } else {
                0
            };
            b.record(&[function, thunks.of(body), b.i64(type_hash)])
        };
        let mut functions = Vec::new();
        if self.options.explores() {
            functions.extend(self.functions.iter().map(&mut entry));
        }
        let constructors: Vec<_> = constructors.iter().map(entry).collect();
        let mut globals = Vec::new();
        let mut pointers = Vec::new();
        for (index, global) in (0..).zip(self.globals.clone()) {
            globals.push(self.global_entry(global));
            if global.is_emitted()
                && !global.is_replaceable()
                && let Some(value) = global.initialiser()
            {
                self.find_pointers(index, 0, value, &mut pointers);
            }
        }
        let mut fields = vec![
            b.pointer().zero(),
            b.i64(self.unit.id),
            b.add_table("ucsan.functions", &functions, true),
            // Writable, so that the loader can fill in a library's variable without moving it.
            b.add_table("ucsan.globals", &globals, false),
            self.provenances,
            b.add_table("ucsan.pointers", &pointers, true),
            b.add_table("ucsan.constructors", &constructors, true),
        ];
        fields.extend(
            [&functions, &globals, &pointers, &constructors].map(|rows| b.i32(rows.len() as u32)),
        );
        let record = b.add_variable("ucsan.unit", b.record(&fields));
        let reads_states = b.i32(self.options.has_labels().into());
        for (priority, hook, arguments) in [
            (1, "register", &[record, reads_states][..]),
            (2, "resolve", &[record]),
        ] {
            let constructor = b.add_procedure(&format!("ucsan.{hook}"), &[]);
            b.at_end(b.add_block(constructor));
            hooks.tell(hook, arguments);
            b.finish();
            constructor.make_constructor(priority);
        }

        for (function, value) in self.unit.functions.iter_mut().zip(&self.functions) {
            if let (Some(body), Some(&index)) =
                (&mut function.body, self.indices.get(&value.unaliased()))
            {
                body.sites = self.sites.range(index);
            }
        }
        self.sites.finish(&mut self.unit)?;
        Ok(self.unit)
    }

    fn global_entry(&mut self, global: Value) -> Value {
        let b = self.builder;
        // Another definition may be larger, and a section is often walked as one array.
        let is_object =
            self.options.explores() || !global.is_replaceable() && global.section().is_empty();
        let mut flags = 0;
        if global.is_emitted() && is_object {
            flags |= c::UCSAN_GLOBAL_DEFINED;
        }
        if global.is_read_only() {
            flags |= c::UCSAN_GLOBAL_CONSTANT;
        }
        let site = self.sites.of_global(&global.symbol());
        let size = b.i64(b.size(global.value_type()));
        b.record(&[global, size, site, b.i64(flags.into())])
    }

    fn find_pointers(&self, global: u32, offset: u64, value: Value, pointers: &mut Vec<Value>) {
        let (b, ty) = (self.builder, value.ty());
        if ty.is_composite() {
            for (index, member) in (0..).zip(value.operands()) {
                let offset = offset + b.member_offset(ty, index);
                self.find_pointers(global, offset, member, pointers);
            }
        } else if ty.has_provenance()
            && !value.is_zero()
            && (ty.is_pointer() || target(value).is_some())
            && !value.is_undefined()
        {
            let index = self.pointee_index(value);
            if index.is_some() || self.options.explores() {
                let target = b.i32(index.unwrap_or(u32::MAX));
                pointers.push(b.record(&[b.i64(offset), b.i32(global), target]));
            }
        }
    }
}
