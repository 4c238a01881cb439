//! One program as straight-line calls that a person can read, and build without us.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;
use ucsan_model::naming;

use super::callback::{self, Conduct};
use super::helpers::{BLOCK, FEED, FILE, HELPERS, PATH, READER};
use super::literal::{float, literal};
use super::{declare, expression, includes};
use crate::c::api::{Api, Element, Function, Kind, Parameter, Passing, Shape, Type};
use crate::c::contracts::{Failure, Role, Size};
use crate::c::program::{Argument, Bytes, Call, Id, Place, Program};

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// Put constant data on the heap too, where a sanitizer sees both their ends.
    pub heap_strings: bool,
    /// The argument that is not written out, but is the `data` and `size` of a fuzzing harness.
    /// That also has to free its blocks, so each is passed to its macro `KEEP`.
    pub fuzzed: Option<Place>,
}

/// The statements of some programs, and the functions that those need.
pub struct Plain<'a> {
    api: &'a Api,
    style: Style,
    /// By name.
    helpers: BTreeMap<String, String>,
    /// Whether some call is of a function that standard C lacks.
    needs_gnu: bool,
    /// The variable of each object, and whether it is the object itself and no pointer to it.
    objects: HashMap<Id, (String, bool)>,
    names: HashMap<String, usize>,
    /// The lines of the program that was written last.
    lines: Vec<String>,
    /// For each of its calls, those lines without the tests for failure.
    pub calls: Vec<String>,
}

impl<'a> Plain<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            style: Style::default(),
            helpers: BTreeMap::new(),
            needs_gnu: false,
            objects: HashMap::new(),
            names: HashMap::new(),
            lines: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Writes a program in place of the last, whose helpers stay.
    pub fn write(&mut self, program: &Program, style: Style) {
        *self = Self {
            style,
            helpers: std::mem::take(&mut self.helpers),
            ..Self::new(self.api)
        };
        let mut spans = Vec::new();
        for index in 0..program.calls.len() {
            let start = self.lines.len();
            let tests = self.call(program, index);
            self.calls
                .push(self.lines[start..].join(" ").replace("\n        ", " "));
            self.lines.extend(tests);
            spans.push(start..self.lines.len());
        }
        if style.fuzzed.is_some() {
            for (index, lines) in spans.into_iter().enumerate() {
                self.free_on_failure(program, index, lines);
            }
        }
    }

    /// Has the tests among some lines, those of one call, free what the calls before it have made.
    fn free_on_failure(&mut self, program: &Program, failing: usize, lines: Range<usize>) {
        let frees_earlier = |call: &Call| match call.arguments[..] {
            [Argument::Object(id)] if self.api.functions[call.function].is_destructor() => {
                (program.origin(self.api, id)).is_some_and(|(at, _)| at < failing)
            }
            _ => false,
        };
        let later = program.calls.iter().zip(&self.calls).skip(failing + 1);
        let frees = later
            .filter(|(call, _)| frees_earlier(call))
            .map(|(_, text)| text)
            .join(" ");
        for line in self.lines[lines].iter_mut().filter(|_| !frees.is_empty()) {
            if let Some(test) = line.strip_suffix(" return 0;") {
                *line = format!("{test} {{ {frees} return 0; }}");
            }
        }
    }

    /// What has to stand before the statements. `headers` are the names to include.
    pub fn preamble(&self, headers: &[PathBuf]) -> String {
        let mut text = includes(self.api, headers.iter().map(PathBuf::as_path));
        if self.needs_gnu {
            text.insert_str(0, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n");
        }
        for helper in self.helpers.values() {
            _ = write!(text, "\n{helper}");
        }
        text
    }

    /// The statements as the body of a function that returns an `int`.
    pub fn body(&self) -> String {
        let lines = self.lines.iter().map(|line| format!("    {line}\n"));
        lines.collect::<String>() + "    return 0;\n"
    }

    /// A variable's name that is like the wanted one, and hides nothing that the headers declare.
    fn name(&mut self, wanted: &str) -> String {
        let words = naming::words(wanted.rsplit([':', ' ']).next().unwrap_or_default());
        // A last letter marks a variant or a typedef, and says nothing of the thing.
        let stem = words.iter().rfind(|word| word.len() > 1).or(words.last());
        let stem = stem.cloned().unwrap_or_default();
        let stem = stem.replace(|c: char| !c.is_ascii_alphabetic(), "");
        let stem = if stem.is_empty() {
            "value".into()
        } else {
            stem
        };
        let count = self.names.entry(stem.clone()).or_default();
        *count += 1;
        format!("{stem}_{count}")
    }

    fn define(&mut self, spelling: &str, wanted: &str, value: &str) -> String {
        let name = self.name(wanted);
        self.lines
            .push(format!("{} = {value};", declare(spelling, &name)));
        name
    }

    fn zeroed(&mut self, ty: &Type, wanted: &str) -> String {
        let class = ty
            .class()
            .map_or(&ty.spelling, |class| &self.api.classes[class].name);
        let wanted = if wanted == "this" { class } else { wanted };
        self.define(class, wanted, if self.api.cpp { "{}" } else { "{0}" })
    }

    /// C++ needs a cast where C does not, and where it chooses among overloads.
    fn cast(&self, ty: &Type, value: String) -> String {
        if self.api.cpp {
            return format!("({}){value}", ty.spelling);
        }
        value
    }

    /// Writes a call, and gives the tests that end the program if it fails.
    fn call(&mut self, program: &Program, index: usize) -> Vec<String> {
        let call = &program.calls[index];
        let function = &self.api.functions[call.function];
        let place = |argument| Place {
            call: index,
            argument,
            field: None,
        };
        let mut arguments = self.arguments(function, &function.parameters, &call.arguments, &place);
        let mut through = "->";
        let is_member = matches!(
            function.kind,
            Kind::Method(_) | Kind::Field(_) | Kind::Cursors | Kind::Setter
        );
        if is_member && let Some(itself) = arguments[0].strip_prefix('&') {
            (arguments[0], through) = (itself.into(), ".");
        }
        let mut text = expression(self.api, function, &arguments, through);
        let is_used = |id: &Id| {
            let mut later = program.calls[index + 1..].iter().flat_map(Call::taken);
            later.any(|(_, own)| own == *id)
        };
        let outputs = call
            .made(self.api)
            .filter(|made| made.through.is_some() && is_used(&made.id));
        let mut used: Vec<Id> = outputs.map(|made| made.id).collect();
        let failure = function.failure.filter(|_| !used.is_empty());
        // An `enum class` is no number until it is cast.
        if failure.is_some() && self.api.cpp && matches!(function.result.shape, Shape::Choice(_)) {
            text.insert_str(0, "(long long)");
        }
        match (
            call.result.filter(is_used),
            failure.map(|(failure, _)| failure),
        ) {
            (Some(id), _) => {
                self.keep_result(function, id, &text);
                used.push(id);
            }
            (None, Some(Failure::Negative)) => {
                self.lines.push(format!("if ({text} < 0) return 0;"))
            }
            (None, Some(Failure::Nonzero)) => self.lines.push(format!("if ({text}) return 0;")),
            (None, Some(Failure::NotPositive)) => {
                self.lines.push(format!("if ({text} <= 0) return 0;"))
            }
            _ => self.lines.push(format!("{text};")),
        }
        let pointers = used.iter().filter_map(|id| self.objects.get(id));
        let pointers =
            pointers.filter(|(_, is_itself)| !is_itself && function.kind != Kind::Constructor);
        pointers
            .map(|(name, _)| format!("if (!{name}) return 0;"))
            .collect()
    }

    fn keep_result(&mut self, function: &Function, id: Id, text: &str) {
        let spelling = &function.result.spelling;
        let (declared, is_itself) = match function.result.shape {
            Shape::Object {
                passing: Passing::Reference,
                ..
            } => ("auto &", true),
            Shape::Object { passing, .. } => (&**spelling, passing == Passing::Value),
            _ => ("const char *", false),
        };
        let wanted = function
            .result
            .class()
            .map_or("text", |class| &self.api.classes[class].name);
        let name = self.define(declared, wanted, text);
        self.objects.insert(id, (name, is_itself));
    }

    /// `place` gives the place of the argument with an index.
    fn arguments(
        &mut self,
        function: &Function,
        parameters: &[Parameter],
        arguments: &[Argument],
        place: &dyn Fn(usize) -> Place,
    ) -> Vec<String> {
        let fuzzed = (0..arguments.len()).find(|&index| Some(place(index)) == self.style.fuzzed);
        let counts_fuzzed = |index: usize| {
            fuzzed.is_some_and(|at| {
                parameters[at].contract.role == Role::Buffer(Size::counted_by(index))
            })
        };
        let mut texts: Vec<String> = Vec::new();
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let text = match (&parameter.contract.role, argument) {
                (&Role::End(start), Argument::Implied) => {
                    let size = match &arguments[start] {
                        Argument::Bytes(bytes) if Some(start) != fuzzed => bytes.size().to_string(),
                        _ => "size".into(),
                    };
                    format!(
                        "({})((const char *){} + {size})",
                        parameter.ty.spelling, texts[start]
                    )
                }
                (&Role::SameAs(other), _) if counts_fuzzed(other) => {
                    self.passed(parameter, "size".into())
                }
                _ if counts_fuzzed(index) => self.passed(parameter, "size".into()),
                _ => self.argument(function, parameter, argument, place(index)),
            };
            texts.push(text);
        }
        texts
    }

    /// A number, or the address of a variable that holds it.
    fn passed(&mut self, parameter: &Parameter, number: String) -> String {
        let Some(data) = parameter.ty.data() else {
            return self.cast(&parameter.ty, number);
        };
        let value = match data.element {
            Element::Other(_) if self.api.cpp => "{}".into(),
            _ => number,
        };
        let name = self.define(&data.pointee, &parameter.name, &value);
        if data.is_reference {
            name
        } else {
            format!("&{name}")
        }
    }

    fn argument(
        &mut self,
        function: &Function,
        parameter: &Parameter,
        argument: &Argument,
        place: Place,
    ) -> String {
        let ty = &parameter.ty;
        let is_overloaded = self
            .api
            .functions
            .iter()
            .filter(|own| own.name == function.name)
            .count()
            > 1;
        let is_pointer = matches!(
            ty.shape,
            Shape::Object {
                passing: Passing::Pointer,
                ..
            }
        );
        let pass =
            |name: &str, is_itself: bool| match (is_itself, is_pointer || ty.class().is_none()) {
                (true, true) => format!("&{name}"),
                (false, false) => format!("*{name}"),
                _ => name.into(),
            };
        match (argument, &ty.shape) {
            (&Argument::Number(number), Shape::Choice(all)) => {
                let named = all.iter().find(|(_, value)| *value == number);
                named.map_or_else(
                    || self.cast(ty, number.to_string()),
                    |(name, _)| name.clone(),
                )
            }
            (&Argument::Number(number), shape) => {
                let text = match shape {
                    Shape::Float => float(number),
                    Shape::Integer(integer) if !integer.is_signed && number < 0 => {
                        format!("{number:#x}")
                    }
                    _ if number == i64::MIN => "INT64_MIN".into(),
                    _ => number.to_string(),
                };
                if is_overloaded || ty.data().is_some() {
                    self.passed(parameter, text)
                } else {
                    text
                }
            }
            (Argument::Bytes(bytes), _) => {
                self.bytes(parameter, bytes, Some(place) == self.style.fuzzed)
            }
            (Argument::Strings(strings), _) => {
                let items = strings
                    .iter()
                    .map(|text| self.block(&literal(text), text.len(), text.len() + 1));
                let items = items.map(|item| format!("(char *){item}, ")).join("");
                let name = self.name(&parameter.name);
                self.lines
                    .push(format!("char *{name}[] = {{{items}NULL}};"));
                format!("({}){name}", ty.spelling)
            }
            (Argument::Object(id), _) => {
                let (name, is_itself) = self.objects.get(id).cloned().unwrap_or_default();
                pass(&name, is_itself)
            }
            (Argument::New { .. } | Argument::Implied, Shape::PointerToPointer { pointee, .. }) => {
                let name = self.define(pointee, &parameter.name, "NULL");
                if let Argument::New { id, .. } = *argument {
                    self.objects.insert(id, (name.clone(), false));
                }
                format!("&{name}")
            }
            (&Argument::New { id, .. }, _) => {
                let name = self.zeroed(ty, &parameter.name);
                self.objects.insert(id, (name.clone(), true));
                pass(&name, true)
            }
            (Argument::Record(values), &Shape::Object { class, .. }) => {
                let fields = &self.api.classes[class].fields;
                let within = |field| Place {
                    field: Some(field),
                    ..place
                };
                let texts = self.arguments(function, fields, values, &within);
                let name = self.zeroed(ty, &parameter.name);
                for (field, text) in fields
                    .iter()
                    .zip(texts)
                    .filter(|(_, text)| !["0", "NULL"].contains(&&**text))
                {
                    self.lines.push(format!("{name}.{} = {text};", field.name));
                }
                pass(&name, true)
            }
            (&Argument::Callback(result), &Shape::Callback(index)) => {
                self.callback(index, Conduct::Returns(result))
            }
            _ if is_overloaded => self.cast(ty, "NULL".into()),
            _ => "NULL".into(),
        }
    }

    fn callback(&mut self, index: usize, conduct: Conduct) -> String {
        let own = &self.api.callbacks[index];
        let ending = match conduct {
            Conduct::Returns(..0) => "_failing",
            Conduct::Returns(0) => "",
            Conduct::Returns(_) => "_true",
            Conduct::Feeds(_) => "_reading",
        };
        let name = format!("callback_{}{ending}", index + 1);
        // Helpers stand in the order of their keys, and these are needed first.
        if matches!(conduct, Conduct::Feeds(_)) {
            self.helpers.insert("a feeder".into(), FEED.into());
        } else if own.lent().next().is_some() {
            self.helpers.insert("a reader".into(), READER.into());
        }
        let text = callback::define(own, &name, conduct, &HELPERS);
        self.helpers.insert(name.clone(), text);
        name
    }

    /// The descriptor of a file with these bytes, or its path.
    fn file(&mut self, parameter: &Parameter, bytes: &Bytes) -> String {
        self.needs_gnu = true;
        self.helpers.insert("file_of".into(), FILE.into());
        let file = format!("file_of({}, {})", literal(&bytes.data), bytes.data.len());
        if parameter.ty.integer().is_some() {
            return file;
        }
        self.helpers.insert("path_of".into(), PATH.into());
        self.cast(&parameter.ty, format!("path_of({file})"))
    }

    fn block(&mut self, data: &str, length: impl ToString, size: impl ToString) -> String {
        self.helpers.insert("block_of".into(), BLOCK.into());
        format!(
            "block_of({data}, {}, {})",
            length.to_string(),
            size.to_string()
        )
    }

    fn bytes(&mut self, parameter: &Parameter, bytes: &Bytes, is_fuzzed: bool) -> String {
        let (ty, role) = (&parameter.ty, &parameter.contract.role);
        if ty.integer().is_some() || parameter.is_file(bytes) {
            return self.file(parameter, bytes);
        }
        self.needs_gnu |= ty.shape == Shape::Stream;
        let (data, length, size) = match role {
            _ if !is_fuzzed => (
                literal(&bytes.data),
                bytes.data.len().to_string(),
                bytes.size().to_string(),
            ),
            Role::String => ("data".into(), "size".into(), "size + 1".into()),
            _ => ("data".to_owned(), "size".to_owned(), "size".to_owned()),
        };
        let is_whole = match role {
            Role::Buffer(Size::Product { .. }) => bytes.padding == 0,
            role => *role == Role::String,
        };
        if is_whole && !self.style.heap_strings && !is_fuzzed {
            match ty.data().filter(|data| data.is_const) {
                Some(own) if own.element == Element::Char => return data,
                Some(own) if own.element.size() == 1 => return format!("({}){data}", ty.spelling),
                _ => {}
            }
        }
        let mut block = self.block(&data, length, &size);
        let spelling = if ty.data().is_some() {
            &*ty.spelling
        } else {
            "char *"
        };
        if self.api.cpp {
            block = format!("({spelling}){block}");
        }
        let name = self.define(spelling, &parameter.name, &block);
        if self.style.fuzzed.is_some() {
            self.lines.push(format!("KEEP({name});"));
        }
        match ty.shape {
            Shape::Stream => self.define(
                "FILE *",
                "file",
                &format!("fmemopen({name}, {size}, \"r\")"),
            ),
            Shape::Callback(index) => {
                self.lines
                    .push(format!("unread = {name}, unread_size = {size};"));
                self.callback(index, Conduct::feeding(self.api))
            }
            Shape::Text => {
                let text = format!("{}({name}, {size})", ty.spelling);
                self.define("auto", "text", &text)
            }
            _ => name,
        }
    }
}
