//! Turns a task into the tables that the runtime reads: what each call does and which globals are input.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::{
    Function, FunctionId, GlobalId, Passing, Program, SiteId, SiteKind, names_match,
};
use ucsan_runtime::abi::{
    self, Action, Class, Dispatch, EntryArgument, Primitive, Role, RustPrimitive, Scalar, UnitPlan,
    option,
};
use ucsan_runtime::library;

use crate::{Coverage, Custom, Error, Limits, Scope, Task, initialisers, shapes};

pub(crate) struct Plan {
    options: u32,
    entry: u32,
    initialisers: Vec<u32>,
    arguments: Vec<EntryArgument>,
    units: Vec<UnitPlan>,
    dispatch: Vec<Dispatch>,
    roles: Vec<u8>,
    members: Vec<abi::Member>,
    /// The branches that the entry can reach, none of them taken yet.
    pub coverage: Coverage,
}

struct Planner<'a> {
    program: &'a Program,
    task: &'a Task,
    units: FxHashMap<u64, UnitPlan>,
    sees_hashes: OnceCell<bool>,
}

impl Plan {
    pub fn new(program: &Program, task: &Task) -> Result<Self, Error> {
        let mut next = UnitPlan::default();
        let mut units = Vec::new();
        for unit in program.units() {
            units.push(UnitPlan {
                id: unit.id,
                ..next
            });
            next.first_function += unit.functions.len() as u32;
            next.first_global += unit.globals.len() as u32;
        }
        units.sort_by_key(|unit| unit.id);
        let planner = Planner {
            program,
            task,
            units: units.iter().map(|unit| (unit.id, *unit)).collect(),
            sees_hashes: OnceCell::new(),
        };
        let dispatch = program
            .functions()
            .map(|(id, function)| planner.shimmed(id, function))
            .collect::<Result<Vec<_>, _>>()?;
        let (initialisers, tables) = initialisers::find(program, task);
        Ok(Self {
            initialisers: initialisers.iter().map(|&id| planner.index(id)).collect(),
            options: options(task),
            arguments: planner.arguments()?,
            entry: planner.index(task.entry),
            coverage: planner.reachable(&dispatch),
            roles: planner.roles(&tables),
            members: shapes::members(program, task.entry),
            units,
            dispatch,
        })
    }

    pub fn write(&self, plan: &mut abi::Plan) -> Result<(), Error> {
        fn fill<T: Copy>(to: &mut [T], from: &[T], what: &str) -> Result<u32, Error> {
            let most = to.len();
            let to = to.get_mut(..from.len()).ok_or_else(|| {
                Error::Task(format!(
                    "there are more than {most} {what}; explore a smaller part of the program"
                ))
            })?;
            to.copy_from_slice(from);
            Ok(from.len() as u32)
        }
        (plan.options, plan.entry) = (self.options, self.entry);
        plan.argument_count = fill(
            &mut plan.arguments,
            &self.arguments,
            "scalar arguments to the entry",
        )?;
        plan.initialiser_count = fill(&mut plan.initialisers, &self.initialisers, "initialisers")?;
        plan.unit_count = fill(&mut plan.units, &self.units, "translation units")?;
        fill(&mut plan.dispatch, &self.dispatch, "functions")?;
        plan.member_count = fill(&mut plan.members, &self.members, "containers")?;
        fill(&mut plan.roles, &self.roles, "globals")?;
        Ok(())
    }
}

fn options(task: &Task) -> u32 {
    let (checkers, switches) = (task.checkers, task.switches);
    let has_errno = task.limits != Limits::Annotated;
    [
        (checkers.uninitialised, option::UNINITIALISED),
        (checkers.lifetimes, option::LIFETIMES),
        (checkers.bounds, option::BOUNDS),
        (checkers.null, option::NULL),
        (checkers.division, option::DIVISION),
        (checkers.leaks, option::LEAKS),
        (checkers.no_upcast, option::NO_UPCAST),
        (checkers.validity, option::VALIDITY),
        (checkers.panics, option::PANICS),
        (switches.resign_pointer_arguments, option::RESIGN),
        (switches.fail_allocations, option::FAIL_ALLOCATIONS),
        (has_errno, option::STUB_ERRNO),
        (has_errno && !switches.concrete_globals, option::FIRST_ERRNO),
    ]
    .into_iter()
    .fold(
        0,
        |options, (on, bit)| if on { options | bit } else { options },
    )
}

/// Whether the program's own code takes a hash of bytes from the C++ library. If only the library's
/// tables do, any value serves.
fn sees_hashes(program: &Program) -> bool {
    let is_library = |file: &str| file.contains("/c++/");
    let is_table = |file: &str| {
        ["/hashtable", "/__hash_table", "/unordered_"]
            .iter()
            .any(|name| file.contains(name))
    };
    let mut sites = program.functions().flat_map(|(id, _)| program.sites_of(id));
    sites.any(|site| {
        library::returns_hash(program.symbol(program.callee(site)))
            && (program.locations(site).map(|at| at.file))
                .find(|file| !is_library(file) || is_table(file))
                .is_some_and(|file| !is_library(file))
    })
}

fn to(action: Action, target: u32) -> Dispatch {
    Dispatch {
        action: action as u8,
        target,
        ..Dispatch::default()
    }
}

impl Planner<'_> {
    fn index(&self, id: FunctionId) -> u32 {
        self.units
            .get(&id.unit())
            .map_or(0, |unit| unit.first_function + id.index())
    }

    fn is_model(&self, id: FunctionId) -> bool {
        self.program
            .unit(id.unit())
            .is_some_and(|unit| unit.is_model)
    }

    fn is_listed(&self, symbol: &str) -> bool {
        matches!(&self.task.scope, Scope::Listed(names) if names.iter().any(|name| names_match(symbol, name)))
    }

    fn is_in_scope(&self, id: FunctionId, symbol: &str) -> bool {
        self.task.scope == Scope::Reachable
            || id == self.task.entry
            || self.program.is_rust_library(id)
            || symbol.starts_with("__shim_")
            || library::is_always_in_scope(symbol)
            || self.is_listed(symbol)
    }

    /// The primitive or the model of a library function.
    fn built_in(&self, symbol: &str) -> Option<Dispatch> {
        let symbol = ucsan_runtime::library_name(symbol);
        let answer = |primitive: Primitive| Some(to(Action::Primitive, primitive as u32));
        match symbol {
            "__model_reads_whole" if self.task.limits == Limits::Annotated => {
                return answer(Primitive::One);
            }
            "__model_show" | "__model_vshow" if self.task.switches.show_output => {
                return Some(to(Action::Control, 0));
            }
            "__model_reads_whole" | "__model_show" | "__model_vshow" => {
                return answer(Primitive::Nothing);
            }
            _ => {}
        }
        let model = || {
            self.program
                .definition_of(&format!("__ucsan_model_{symbol}"))
                .map(|model| to(Action::Model, self.index(model)))
        };
        let rust = || RustPrimitive::named(symbol).map(|own| to(Action::Rust, own as u32));
        library::primitive(symbol)
            .and_then(answer)
            .or_else(rust)
            .or_else(model)
    }

    fn dispatch(&self, id: FunctionId, function: &Function) -> Result<Dispatch, Error> {
        let symbol = &function.symbol;
        let body = self.program.resolve(id).filter(|&id| {
            self.program
                .function(id)
                .is_some_and(|found| found.body.is_some())
        });
        if let Some(model) = body.filter(|&body| self.is_model(body)) {
            return Ok(to(Action::Model, self.index(model)));
        }
        if let Some((_, custom)) = self
            .task
            .custom
            .iter()
            .find(|(name, _)| names_match(symbol, name))
        {
            return self.custom(symbol, custom);
        }
        let target = body.map_or(Dispatch::NO_BODY, |body| self.index(body));
        let is_native = self.program.native().contains(symbol);
        if library::is_inserter(symbol)
            && !self.task.switches.show_output
            && (is_native || body.is_some())
        {
            return Ok(to(Action::Insert, target));
        }
        if let Some(body) = body.filter(|&body| self.is_in_scope(body, symbol)) {
            return Ok(to(Action::Run, self.index(body)));
        }
        let is_seen = || sees_hashes(self.program);
        if library::hashes_bytes(symbol) && *self.sees_hashes.get_or_init(is_seen) {
            let stand_in = self.built_in("__missing_hash_bytes").filter(|_| !is_native);
            return Ok(stand_in.unwrap_or(to(Action::Pure, target)));
        }
        // A program's own `read` or `index` need not be like the library's.
        let is_own = body
            .and_then(|body| self.program.function(body))
            .is_some_and(|found| !found.weak);
        if let Some(built_in) = self
            .built_in(symbol)
            .filter(|_| !is_own || library::is_always_modelled(symbol))
        {
            return Ok(built_in);
        }
        let stream_use = library::stream_use(symbol, self.task.switches.show_output);
        if let Some(used) = stream_use.filter(|_| is_native) {
            return Ok(to(Action::Extract, used as u32));
        }
        let native =
            library::native(symbol).or_else(|| self.is_listed(symbol).then_some(Action::Native));
        let action = match native.filter(|_| is_native) {
            Some(action) => action,
            None if function.no_return => Action::End,
            None if library::is_output(symbol) => Action::Output,
            None => Action::Stub,
        };
        Ok(to(action, target))
    }

    fn shimmed(&self, id: FunctionId, function: &Function) -> Result<Dispatch, Error> {
        let dispatch = Dispatch {
            read_only: function.read_only,
            fills: library::fills(&function.symbol),
            ..self.dispatch(id, function)?
        };
        let mut shims = self.task.shims.iter();
        let Some(name) = shims.find(|name| names_match(&function.symbol, name)) else {
            return Ok(dispatch);
        };
        let shim = format!("__shim_{name}");
        let found = self.program.entries().find(|(_, function)| {
            function.symbol == shim || function.body.as_ref().is_some_and(|body| body.name == shim)
        });
        let (id, _) = found.ok_or_else(|| Error::Task(format!("`{name}` is listed under `shims`, but the program has no `{shim}`; define it, or take `{name}` off the list")))?;
        Ok(Dispatch {
            shim: self.index(id) + 1,
            ..dispatch
        })
    }

    fn custom(&self, symbol: &str, custom: &Custom) -> Result<Dispatch, Error> {
        let unknown = || {
            Error::Task(format!(
                "`custom` sends `{symbol}` to `{}`, which has no built-in model; name one such as malloc, free, memcpy or strcmp",
                custom.model
            ))
        };
        let mut dispatch = self.built_in(&custom.model).ok_or_else(unknown)?;
        (dispatch.custom, dispatch.invert) = (1, custom.invert_result.into());
        dispatch.arguments = std::array::from_fn(|index| index as u8);
        for &(from, model) in &custom.arguments {
            let slot = dispatch.arguments.get_mut(model as usize);
            *slot.ok_or_else(|| Error::Task(format!("`custom` gives `{symbol}` a `ucsan_idx` of {model}; no model has that many arguments")))? = from.min(255) as u8;
        }
        Ok(dispatch)
    }

    fn arguments(&self) -> Result<Vec<EntryArgument>, Error> {
        let body = self
            .program
            .function(self.task.entry)
            .and_then(|function| function.body.as_ref());
        let body = body.ok_or_else(|| {
            Error::Task(
                "the entry has no body in this program; name a function that the sources define"
                    .into(),
            )
        })?;
        let arguments = body.arguments.iter().map(|argument| {
            let (class, size) = match argument.passing {
                Passing::Number { bits } => (Class::Integer, bits),
                Passing::Pointer { .. } => (Class::Pointer, 64),
                Passing::Copy { size } => (Class::Copy, size),
                Passing::Result { size } => (Class::Result, size),
            };
            EntryArgument {
                scalar: Scalar {
                    class,
                    position: 0,
                    offset: argument.offset as u16,
                    size,
                }
                .pack(),
                parameter: argument.parameter.into(),
            }
        });
        Ok(arguments.collect())
    }

    /// For each name that all units can see, the unit's global that stands for it.
    fn owners(&self) -> FxHashMap<&str, GlobalId> {
        let mut owners = FxHashMap::default();
        let mut rank = FxHashMap::default();
        for unit in self.program.units() {
            for (index, global) in (0..).zip(&unit.globals).filter(|(_, global)| !global.local) {
                let mine = if global.defined {
                    u64::MAX
                } else {
                    global.size
                };
                if rank.get(&*global.symbol).is_none_or(|&best| mine > best) {
                    rank.insert(&*global.symbol, mine);
                    owners.insert(&*global.symbol, GlobalId::new(unit.id, index));
                }
            }
        }
        owners
    }

    fn roles(&self, tables: &FxHashSet<initialisers::Name<'_>>) -> Vec<u8> {
        let owners = self.owners();
        let mut roles = Vec::new();
        for unit in self.program.units() {
            for (index, global) in (0..).zip(&unit.globals) {
                let owned = global.local
                    || owners.get(&*global.symbol) == Some(&GlobalId::new(unit.id, index));
                let role = if !owned
                    || (!global.defined && self.program.native().contains(&global.symbol))
                {
                    Role::Reference
                } else if (global.constant && global.defined)
                    || unit.is_model
                    || tables.contains(&(&*global.symbol, global.local.then_some(unit.id)))
                    // Safe Rust cannot give a static any other value than the code does.
                    || (unit.is_rust_crate() && global.defined)
                    || self.task.switches.concrete_globals
                    || library::is_machinery(&global.symbol)
                {
                    Role::Concrete
                } else {
                    shapes::role_of(self.program, GlobalId::new(unit.id, index))
                };
                roles.push(role as u8);
            }
        }
        roles
    }

    fn reachable(&self, dispatch: &[Dispatch]) -> Coverage {
        let owners = self.owners();
        let (mut functions, mut globals) = (vec![self.task.entry], Vec::<GlobalId>::new());
        let (mut seen_functions, mut seen_globals) = (FxHashSet::default(), FxHashSet::default());
        let mut sites = BTreeMap::new();
        loop {
            let (unit, uses_functions, uses_globals) = if let Some(id) = functions.pop() {
                let body = self
                    .program
                    .function(id)
                    .and_then(|function| function.body.as_ref());
                let Some(body) = body.filter(|_| seen_functions.insert(id)) else {
                    continue;
                };
                let branches = body
                    .sites
                    .clone()
                    .map(|index| SiteId::new(id.unit(), index));
                sites.extend(
                    branches
                        .filter(|&site| {
                            self.program
                                .site(site)
                                .is_some_and(|site| site.kind == SiteKind::Branch)
                        })
                        .filter(|&site| !self.program.in_rust_library(site))
                        .map(|site| (site, [false; 2])),
                );
                (id.unit(), &body.uses_functions, &body.uses_globals)
            } else if let Some(id) = globals.pop() {
                let Some(global) = self.program.global(id).filter(|_| seen_globals.insert(id))
                else {
                    continue;
                };
                globals.extend(owners.get(&*global.symbol).filter(|_| !global.local));
                (id.unit(), &global.uses_functions, &global.uses_globals)
            } else {
                return Coverage { sites };
            };
            let used = uses_functions
                .iter()
                .map(|&index| FunctionId::new(unit, index));
            let run = used.filter(|&id| {
                dispatch
                    .get(self.index(id) as usize)
                    .is_some_and(|call| call.action == Action::Run as u8)
            });
            functions.extend(run.filter_map(|id| self.program.resolve(id)));
            globals.extend(uses_globals.iter().map(|&index| GlobalId::new(unit, index)));
        }
    }
}
