//! Definitions for what the sources use and lack, and for the calls that did not really run.

use std::collections::{BTreeMap, BTreeSet};

use ucsan_explorer::{Task, Witness};
use ucsan_model::Origin;
use ucsan_model::{FunctionId, SiteId, demangle};
use ucsan_runtime::abi::Primitive;

use super::call::holds_only_floats;
use super::command::Build;
use super::parts::Parts;
use super::streams;
use super::syntax::{self, comment, string};
use ucsan_seeds::view::{View, bytes};

/// What the functions of `ucsan.h` do in an ordinary program, besides delivering input.
const HARNESS: &[(&str, &str)] = &[
    ("__ucsan_symbolize_input", ""),
    ("assume_init", ""),
    ("assume_cond", "if (!(char)(long)a0) repro_finish();"),
    ("assert_cond", "if (!(char)(long)a0) __builtin_abort();"),
    (
        "assume_allocated",
        "result.integer = (long)(a0 = a0 ? a0 : (char *)repro_new((long)a1));",
    ),
    (
        "assume_freed",
        "__builtin_free(a0); result.integer = (long)a0;",
    ),
    (
        "assert_allocated",
        "for (long i = 0; i < (long)a1; i++) result.integer += a0[i];",
    ),
    (
        "assert_init",
        "for (long i = 0; i < (long)a1; i++) if (a0[i]) result.integer++;",
    ),
];

/// The input objects that one call delivers.
type Call = Vec<usize>;

struct Writer<'a> {
    parts: &'a mut Parts,
    view: &'a View<'a>,
    task: &'a Task,
    witness: &'a Witness,
    build: &'a Build,
    /// The calls to each symbol, in order. Calls through pointers have no symbol.
    calls: BTreeMap<&'a str, Vec<Call>>,
    /// Whether a library model supplied input.
    reads: bool,
    count: usize,
}

pub(super) fn write(
    parts: &mut Parts,
    view: &View<'_>,
    task: &Task,
    witness: &Witness,
    build: &Build,
) {
    let program = view.program;
    let is_from_model = |object: &ucsan_model::InputObject| match object.origin {
        Origin::Result { site, .. } | Origin::Output { site, .. } => {
            !object.origin.is_errno() && !witness.stubs.contains(&site)
        }
        _ => false,
    };
    let mut writer = Writer {
        parts,
        view,
        task,
        witness,
        build,
        calls: calls(view),
        reads: view.input.objects.iter().any(is_from_model),
        count: 0,
    };
    let stubbed: BTreeSet<&str> = (witness.stubs.iter())
        .map(|&site| program.symbol(program.callee(site)))
        .collect();
    let mut done = BTreeSet::new();
    let mut functions: Vec<_> = program
        .functions()
        .filter(|(id, _)| build.units.contains(&id.unit()))
        .collect();
    functions
        .sort_by_key(|(id, function)| (function.body.is_none(), id.unit() != task.entry.unit()));
    for (id, function) in functions {
        if done.insert(&function.symbol) && id != task.entry {
            writer.function(id, function, stubbed.contains(&*function.symbol));
        }
    }
    let has_pointers = view
        .input
        .objects
        .iter()
        .any(|object| !object.pointers.is_empty());
    let is_function = |leaf: &ucsan_seeds::view::Leaf| {
        let to = leaf.ty.as_ref().and_then(ucsan_seeds::view::pointee);
        to.is_some_and(|(to, _)| matches!(to.shape(), ucsan_model::Shape::Function))
    };
    if has_pointers && stubbed.contains("")
        || view.objects.iter().flat_map(|o| &o.leaves).any(is_function)
    {
        let calls = writer.calls.remove("").unwrap_or_default();
        let (ty, body) = writer.script(None, &calls, "");
        writer.parts.stubs.push(format!(
            "static {ty} repro_callback(repro_arguments) {{\n{body}}}"
        ));
    }
    writer.globals();
}

fn calls<'a>(view: &View<'a>) -> BTreeMap<&'a str, Vec<Call>> {
    let (mut calls, mut positions) = (BTreeMap::<_, Vec<Call>>::new(), BTreeMap::new());
    let mut next = BTreeMap::<SiteId, u32>::new();
    let objects = view.input.objects.iter().enumerate();
    for (index, object) in objects.filter(|(_, object)| !object.origin.is_errno()) {
        let (Origin::Result { site, occurrence }
        | Origin::Output {
            site, occurrence, ..
        }) = object.origin
        else {
            continue;
        };
        let list = calls
            .entry(view.program.symbol(view.program.callee(site)))
            .or_default();
        let position = *positions.entry((site, occurrence)).or_insert_with(|| {
            // The site's earlier calls may have delivered nothing.
            let expected = next.insert(site, occurrence.saturating_add(1)).unwrap_or(0);
            list.resize(
                list.len() + 1 + occurrence.saturating_sub(expected).min(1 << 16) as usize,
                Call::new(),
            );
            list.len() - 1
        });
        list[position].push(index);
    }
    calls
}

impl Writer<'_> {
    fn name(&mut self) -> String {
        self.count += 1;
        format!("repro_stub_{}", self.count)
    }

    fn function(&mut self, id: FunctionId, function: &ucsan_model::Function, was_stubbed: bool) {
        let (program, symbol) = (self.view.program, &*function.symbol);
        let is_native = program.native().contains(symbol);
        let is_compiled = function.body.is_some();
        let calls = self.calls.remove(symbol).unwrap_or_default();
        let harness = HARNESS
            .iter()
            .find(|(name, _)| *name == symbol)
            .filter(|_| !is_compiled);
        let is_stub = was_stubbed && self.witness.inside.as_deref() != Some(symbol);
        let is_modelled = !is_compiled && !was_stubbed && self.reads;
        let (ty, body) = if let Some(body) =
            self.forwarding(symbol, !is_native && !is_compiled && !was_stubbed)
        {
            ("long", body)
        } else if let Some(body) =
            streams::stand_in(self.view, symbol, &calls.concat()).filter(|_| is_modelled)
        {
            ("long", body)
        } else if let Some((_, action)) = harness {
            self.script(Some(id), &calls, action)
        } else if !calls.is_empty() && !is_stub {
            // A model supplied these, and only it knows where they went.
            let is_result = |call: &Call| matches!(call[..], [only] if matches!(self.view.input.objects[only].origin, Origin::Result { .. }));
            if symbol.ends_with("alloc") || !calls.iter().all(is_result) {
                self.parts.caveats.insert(format!(
                    "`{}` runs for real, without the input that the search gave it",
                    demangle(symbol)
                ));
                return;
            }
            self.script(Some(id), &calls, "")
        } else if function.no_return && !is_native && !is_compiled {
            ("void", "    repro_finish();\n".into())
        } else if is_stub && (is_compiled || !calls.is_empty()) {
            self.script(Some(id), &calls, "")
        } else {
            if is_stub || !is_native && !is_compiled && !symbol.starts_with("llvm.") {
                let name = self.name();
                self.parts
                    .stubs
                    .push(format!("repro_stub({name}, {})", string(symbol)));
            }
            return;
        };
        let (name, label) = (self.name(), comment(&demangle(symbol)));
        if !is_compiled {
            let label = if label == symbol {
                String::new()
            } else {
                format!("/* {label} */\n")
            };
            self.parts.stubs.push(format!(
                "{label}repro_define({ty}, {name}, {}) {{\n{body}}}",
                string(symbol)
            ));
        } else if function.local && id.unit() != self.task.entry.unit() {
            self.parts.caveats.insert(format!(
                "`{label}` is private to another file, and runs for real"
            ));
        } else {
            self.parts.stubs.push(format!(
                "/* Stands in for {label}. */\nstatic {ty} {name}(repro_arguments) {{\n{body}}}"
            ));
            self.parts.body.push(format!(
                "repro_redirect({}, (const void *){name});",
                syntax::address_of(symbol)
            ));
        }
    }

    /// The body of a function that goes to a shim or to a library function, as a missing `kmalloc` does.
    fn forwarding(&mut self, symbol: &str, is_missing: bool) -> Option<String> {
        let matches = |name: &&String| ucsan_model::names_match(symbol, name);
        let custom = self
            .task
            .custom
            .iter()
            .find(|(name, _)| matches(name))
            .map(|(_, custom)| custom);
        let target = match custom {
            Some(custom) => custom.model.clone(),
            None => match self.task.shims.iter().find(matches) {
                Some(name) => format!("__shim_{name}"),
                None => match ucsan_explorer::primitive(symbol).filter(|_| is_missing)? {
                    Primitive::Malloc => "malloc".into(),
                    Primitive::Calloc => "calloc".into(),
                    Primitive::Realloc => "realloc".into(),
                    Primitive::Free => "free".into(),
                    _ => return None,
                },
            },
        };
        let pairs = custom.map_or(&[][..], |custom| &custom.arguments);
        let argument = |to: u32| match pairs.iter().find(|pair| pair.1 == to) {
            None if pairs.is_empty() => format!("a{to}"),
            Some((from @ 0..8, _)) => format!("a{from}"),
            _ => "0".into(),
        };
        let arguments: Vec<String> = (0..8).map(argument).collect();
        let name = self.name();
        self.parts.declarations.push(format!(
            "long {name}(repro_arguments) __asm__({});",
            string(&target)
        ));
        let invert = if custom.is_some_and(|custom| custom.invert_result) {
            "!(int)"
        } else {
            ""
        };
        (target != symbol)
            .then(|| format!("    return {invert}{name}({});\n", arguments.join(", ")))
    }

    /// The result type and body of a stub that delivers each call's input in turn.
    fn script(
        &self,
        function: Option<FunctionId>,
        calls: &[Call],
        action: &str,
    ) -> (&'static str, String) {
        let objects = &self.view.input.objects;
        let results = calls.iter().flatten().map(|&index| &objects[index]);
        let results = results.filter(|object| matches!(object.origin, Origin::Result { .. }));
        let size = results
            .map(|object| bytes::span(object).end)
            .max()
            .unwrap_or(0);
        let declared = function.and_then(|id| self.view.program.signature(id)?.result);
        let is_real = |offset| {
            declared
                .as_ref()
                .is_some_and(|ty| holds_only_floats(ty, offset, 8))
        };
        // Where each half of the result goes in the variable `result`.
        let (ty, halves) = match (size, is_real(0), is_real(8)) {
            (..=8 | 17.., ..) => ("repro_result", [0, 0]),
            (_, false, false) => ("repro_integers", [0, 8]),
            (_, true, true) => ("repro_reals", [0, 8]),
            (_, false, true) => ("repro_result", [0, 8]),
            (_, true, false) => ("repro_result", [8, 0]),
        };
        let mut lines = vec![format!("{ty} result = {{0, 0}};")];
        lines.extend(
            (size > 16).then(|| format!("result.integer = (long)__builtin_memset(a0, 0, {size});")),
        );
        lines.extend((!action.is_empty()).then(|| action.to_owned()));
        let mut cases = Vec::new();
        for (number, call) in calls.iter().enumerate() {
            let mut steps = Vec::new();
            for &index in call {
                let object = &objects[index];
                match object.origin {
                    Origin::Output {
                        argument: argument @ 0..8,
                        ..
                    } => {
                        let stretches = self.view.objects[index]
                            .leaves
                            .iter()
                            .map(|leaf| bytes::clip(object, leaf.range()));
                        steps.extend(stretches.filter(|range| range.start >= 0 && !range.is_empty()).map(|range| {
                            let (at, size) = (range.start, range.end - range.start);
                            format!("__builtin_memcpy(a{argument} + {at}, repro_{index} + {at}, {size});")
                        }));
                    }
                    Origin::Output { .. } => {}
                    _ if object.bytes.iter().all(|&byte| byte == 0) => {}
                    _ if size > 16 => steps.push(format!(
                        "__builtin_memcpy(a0, repro_{index}, {});",
                        bytes::span(object).end
                    )),
                    _ if size <= 8 => steps.push(format!("result = repro_value(repro_{index});")),
                    _ => steps.extend([0, 8].map(|to| {
                        format!(
                            "__builtin_memcpy((char *)&result + {to}, repro_{index} + {}, 8);",
                            halves[to / 8]
                        )
                    })),
                }
            }
            if !steps.is_empty() {
                cases.push(format!("case {number}:"));
                cases.extend(
                    steps
                        .into_iter()
                        .chain(["break;".into()])
                        .map(|step| format!("    {step}")),
                );
            }
        }
        if !cases.is_empty() {
            lines.extend(["static int calls;".into(), "switch (calls++) {".into()]);
            lines.extend(cases.into_iter().chain(["}".into()]));
        }
        lines.push("return result;".into());
        (
            ty,
            lines.iter().map(|line| format!("    {line}\n")).collect(),
        )
    }

    /// Storage for the globals that no compiled file or library defines.
    fn globals(&mut self) {
        let program = self.view.program;
        let units = self.build.units.iter().filter_map(|&id| program.unit(id));
        let (defined, declared): (Vec<_>, Vec<_>) = units
            .flat_map(|unit| &unit.globals)
            .partition(|g| g.defined);
        let defined: BTreeSet<&String> = defined.iter().map(|global| &global.symbol).collect();
        let mut missing: BTreeMap<&String, u64> =
            declared.iter().map(|g| (&g.symbol, g.size)).collect();
        missing.retain(|symbol, _| {
            !defined.contains(symbol)
                && !program.native().contains(*symbol)
                && *symbol != "__dso_handle"
        });
        for (symbol, size) in missing {
            // An array or struct of unknown size may be of any.
            let size = if size == 0 {
                ucsan_runtime::abi::layout::MAX_LAZY_SIZE
            } else {
                size
            };
            let (name, label) = (self.name(), string(symbol));
            self.parts.stubs.push(format!(
                "char {name}[{size}] __asm__({label}) __attribute__((aligned(16))) = {{0}};"
            ));
        }
    }
}
