//! Definitions for what the sources use and lack, and for the calls that did not really run.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use ucsan_model::{Function, FunctionId, InputObject, Origin, SiteId, demangle};
use ucsan_runtime::abi::Primitive;
use ucsan_runtime::abi::layout::MAX_LAZY_SIZE;
use ucsan_seeds::view::View;

use super::call::holds_only_floats;
use super::command::Build;
use super::parts::{Parts, Run};
use super::streams;
use super::syntax::{self, comment, indented, string};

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
    run: Run<'a>,
    build: &'a Build,
    /// The calls to each symbol, in order. Calls through pointers have no symbol.
    calls: BTreeMap<&'a str, Vec<Call>>,
    /// Whether a library model supplied input.
    reads: bool,
    count: usize,
}

pub(super) fn write(parts: &mut Parts, view: &View<'_>, run: Run<'_>, build: &Build) {
    let Run {
        program, witness, ..
    } = run;
    let is_from_model = |object: &InputObject| match object.origin {
        Origin::Result { site, .. } | Origin::Output { site, .. } => {
            !object.origin.is_errno() && !witness.stubs.contains(&site)
        }
        _ => false,
    };
    let mut writer = Writer {
        parts,
        view,
        run,
        build,
        calls: calls(view),
        reads: view.input.objects.iter().any(is_from_model),
        count: 0,
    };
    let stubbed: BTreeSet<&str> = (witness.stubs.iter())
        .map(|&site| program.symbol(program.callee(site)))
        .collect();
    let functions = program
        .functions()
        .filter(|(id, _)| build.units.contains(&id.unit()))
        .sorted_by_key(|(id, function)| (function.body.is_none(), id.unit() != view.entry.unit()))
        .unique_by(|&(_, function)| &function.symbol);
    for (id, function) in functions.filter(|&(id, _)| id != view.entry) {
        writer.function(id, function, stubbed.contains(&*function.symbol));
    }
    let has_pointers = view.input.objects.iter().any(|o| !o.pointers.is_empty());
    let has_callback = view.pointers().any(|(_, leaf)| leaf.is_function_pointer());
    if has_pointers && stubbed.contains("") || has_callback {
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
    for (index, object) in
        objects.filter(|(_, object)| object.is_result() || object.is_written_by_call())
    {
        let (Origin::Result { site, occurrence }
        | Origin::Output {
            site, occurrence, ..
        }) = object.origin
        else {
            continue;
        };
        let callee = view.program.symbol(view.program.callee(site));
        let list = calls.entry(callee).or_default();
        let position = *positions.entry((site, occurrence)).or_insert_with(|| {
            // The site's earlier calls may have delivered nothing.
            let expected = next.insert(site, occurrence.saturating_add(1)).unwrap_or(0);
            let silent = occurrence.saturating_sub(expected).min(1 << 16) as usize;
            list.resize(list.len() + silent + 1, Call::new());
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

    fn function(&mut self, id: FunctionId, function: &Function, was_stubbed: bool) {
        let (program, symbol) = (self.view.program, &*function.symbol);
        let is_native = program.native().contains(symbol);
        let is_compiled = function.body.is_some();
        let calls = self.calls.remove(symbol).unwrap_or_default();
        let is_missing = !is_native && !is_compiled;
        let harness = HARNESS.iter().find(|(name, _)| *name == symbol);
        let is_stub = was_stubbed && self.run.witness.inside.as_deref() != Some(symbol);
        let is_modelled = !is_compiled && !was_stubbed && self.reads;
        let (ty, body) = if let Some(body) = self.forwarding(symbol, is_missing && !was_stubbed) {
            ("long", body)
        } else if is_modelled
            && let Some(body) = streams::stand_in(self.view, symbol, &calls.concat())
        {
            ("long", body)
        } else if !is_compiled && let Some((_, action)) = harness {
            self.script(Some(id), &calls, action)
        } else if !calls.is_empty() && !is_stub {
            // A model supplied these, and only it knows where they went.
            let objects = &self.view.input.objects;
            let is_result = |call: &Call| matches!(call[..], [only] if objects[only].is_result());
            if symbol.ends_with("alloc") || !calls.iter().all(is_result) {
                self.parts.caveats.insert(format!(
                    "`{}` runs for real, without the input that the search gave it",
                    demangle(symbol)
                ));
                return;
            }
            self.script(Some(id), &calls, "")
        } else if function.no_return && is_missing {
            ("void", "    repro_finish();\n".into())
        } else if is_stub && (is_compiled || !calls.is_empty()) {
            self.script(Some(id), &calls, "")
        } else {
            if is_stub || is_missing && !symbol.starts_with("llvm.") {
                let stub = format!("repro_stub({}, {})", self.name(), string(symbol));
                self.parts.stubs.push(stub);
            }
            return;
        };
        let (name, label) = (self.name(), comment(&demangle(symbol)));
        if !is_compiled {
            let mut stub = format!(
                "repro_define({ty}, {name}, {}) {{\n{body}}}",
                string(symbol)
            );
            if label != symbol {
                stub = format!("/* {label} */\n{stub}");
            }
            self.parts.stubs.push(stub);
        } else if function.local && id.unit() != self.view.entry.unit() {
            self.parts.caveats.insert(format!(
                "`{label}` is private to another file, and runs for real"
            ));
        } else {
            self.parts.stubs.push(format!(
                "/* Stands in for {label}. */\nstatic {ty} {name}(repro_arguments) {{\n{body}}}"
            ));
            let address = syntax::address_of(symbol);
            let redirect = format!("repro_redirect({address}, (const void *){name});");
            self.parts.body.push(redirect);
        }
    }

    /// The body of a function that goes to a shim or to a library function, as a missing `kmalloc` does.
    fn forwarding(&mut self, symbol: &str, is_missing: bool) -> Option<String> {
        let matches = |name: &&String| ucsan_model::names_match(symbol, name);
        let task = self.run.task;
        let custom = task
            .custom
            .keys()
            .find(matches)
            .map(|name| &task.custom[name]);
        let target = match (custom, task.shims.iter().find(matches)) {
            (Some(custom), _) => custom.model.clone(),
            (_, Some(name)) => format!("__shim_{name}"),
            _ if !is_missing => return None,
            _ => match ucsan_explorer::primitive(symbol)? {
                Primitive::Malloc => "malloc".into(),
                Primitive::Calloc => "calloc".into(),
                Primitive::Realloc => "realloc".into(),
                Primitive::Free => "free".into(),
                _ => return None,
            },
        };
        let pairs = custom.map_or(&[][..], |custom| &custom.arguments);
        let argument = |to: u32| match pairs.iter().find(|pair| pair.1 == to) {
            None if pairs.is_empty() => format!("a{to}"),
            Some((from @ 0..8, _)) => format!("a{from}"),
            _ => "0".into(),
        };
        let arguments = (0..8).map(argument).join(", ");
        let name = self.name();
        let prototype = format!("long {name}(repro_arguments) __asm__({});", string(&target));
        self.parts.declarations.push(prototype);
        let inverts = custom.is_some_and(|custom| custom.invert_result);
        let invert = if inverts { "!(int)" } else { "" };
        (target != symbol).then(|| format!("    return {invert}{name}({arguments});\n"))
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
        let results = results.filter(|object| object.is_result());
        let size = results.map(|object| object.span().end).max().unwrap_or(0);
        let declared = function.and_then(|id| self.view.program.signature(id)?.result);
        let is_real = |at| (declared.as_ref()).is_some_and(|ty| holds_only_floats(ty, at, 8));
        // Where each half of the result goes in the variable `result`.
        let (ty, halves) = match (size, is_real(0), is_real(8)) {
            (..=8 | 17.., ..) => ("repro_result", [0, 0]),
            (_, false, false) => ("repro_integers", [0, 8]),
            (_, true, true) => ("repro_reals", [0, 8]),
            (_, false, true) => ("repro_result", [0, 8]),
            (_, true, false) => ("repro_result", [8, 0]),
        };
        let mut lines = vec![format!("{ty} result = {{0, 0}};")];
        if size > 16 {
            lines.push(format!(
                "result.integer = (long)__builtin_memset(a0, 0, {size});"
            ));
        }
        lines.extend((!action.is_empty()).then(|| action.to_owned()));
        let mut cases = Vec::new();
        for (number, call) in calls.iter().enumerate() {
            let steps = call.iter().flat_map(|&at| self.deliver(at, size, halves));
            let steps = steps.map(|step| format!("    {step}")).collect_vec();
            if !steps.is_empty() {
                cases.push(format!("case {number}:"));
                cases.extend(steps.into_iter().chain(["    break;".into()]));
            }
        }
        if !cases.is_empty() {
            lines.extend(["static int calls;".into(), "switch (calls++) {".into()]);
            lines.extend(cases.into_iter().chain(["}".into()]));
        }
        lines.push("return result;".into());
        (ty, indented(&lines))
    }

    /// The statements that hand one object to the caller of a stub whose result has `size` bytes.
    fn deliver(&self, index: usize, size: i64, halves: [u8; 2]) -> Vec<String> {
        let object = &self.view.input.objects[index];
        let copy = |to: &str, from: &str, size| {
            format!("__builtin_memcpy({to}, repro_{index}{from}, {size});")
        };
        match object.origin {
            Origin::Output { argument, .. } => (self.view.objects[index].leaves.iter())
                .map(|leaf| object.clip(leaf.range()))
                .filter(|range| argument < 8 && range.start >= 0 && !range.is_empty())
                .map(|range| {
                    let at = format!(" + {}", range.start);
                    copy(&format!("a{argument}{at}"), &at, range.end - range.start)
                })
                .collect(),
            _ if object.bytes.iter().all(|&byte| byte == 0) => Vec::new(),
            _ if size > 16 => vec![copy("a0", "", object.span().end)],
            _ if size <= 8 => vec![format!("result = repro_value(repro_{index});")],
            _ => vec![
                copy("(char *)&result + 0", &format!(" + {}", halves[0]), 8),
                copy("(char *)&result + 8", &format!(" + {}", halves[1]), 8),
            ],
        }
    }

    /// Storage for the globals that no compiled file or library defines.
    fn globals(&mut self) {
        let program = self.view.program;
        let units = self.build.units.iter().filter_map(|&id| program.unit(id));
        let globals = units.flat_map(|unit| &unit.globals);
        let mut missing: BTreeMap<_, _> = globals.clone().map(|g| (&*g.symbol, g.size)).collect();
        for defined in globals.filter(|global| global.defined) {
            missing.remove(&*defined.symbol);
        }
        missing.retain(|&symbol, _| !program.native().contains(symbol) && symbol != "__dso_handle");
        for (symbol, size) in missing {
            // An array or struct of unknown size may be of any.
            let size = if size == 0 { MAX_LAZY_SIZE } else { size };
            let (name, label) = (self.name(), string(symbol));
            self.parts.stubs.push(format!(
                "char {name}[{size}] __asm__({label}) __attribute__((aligned(16))) = {{0}};"
            ));
        }
    }
}
