//! Which files a reproducer needs, and the flags that build them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ucsan_build::Recipe;
use ucsan_model::{FunctionId, Language, Program, Symbol, Unit};

use crate::error::Error;

/// Flags whose value is a path, joined to the flag or after it.
const PATH_FLAGS: &[&str] = &[
    "-I",
    "-L",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
];

/// The starts of flags that would remove the fault, stop the build at a warning, or give code that
/// cannot be linked with a sanitizer into an ordinary program, as a kernel's do.
const DROPPED: &[&str] = &[
    "-O",
    "-g",
    "-W",
    "-pedantic",
    "-std=gnu17",
    "-x",
    "-fvisibility",
    "-mno-",
    "-mcmodel",
    "-msoft-float",
    "-mgeneral-regs-only",
    "-mstack",
    "-mindirect-branch",
    "-mretpoline",
    "-mfunction-return",
    "-mskip-rax-setup",
    "-fno-pi",
    "-fno-PI",
    "-nostdlib",
    "-nostartfiles",
    "-nodefaultlibs",
];

#[derive(Clone, Debug)]
pub(super) struct Build {
    /// The entry's file, which the reproducer includes, and whether it is C++.
    pub source: PathBuf,
    pub cpp: bool,
    /// The ids of the units that are compiled: those that the entry can reach.
    pub units: BTreeSet<u64>,
    /// The user's `-D` and `-U`, as directives, where no other file needs them.
    pub defines: Vec<String>,
    pub compiler: Option<String>,
    pub all_sources: Vec<PathBuf>,
    others: Vec<PathBuf>,
    any_cpp: bool,
    flags: Vec<String>,
    libraries: Vec<String>,
}

impl Build {
    pub fn new(program: &Program, entry: FunctionId, recipe: &Recipe) -> Result<Self, Error> {
        let ids = reachable_units(program, entry);
        let mut units: Vec<&Unit> = ids.iter().filter_map(|&id| program.unit(id)).collect();
        units.sort_by_key(|unit| (unit.id != entry.unit(), &unit.source));
        let sources = units.iter().map(|unit| source_of(unit, recipe));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let is_cpp = |unit: &&Unit| unit.language == Language::Cpp;
        let (any_cpp, all_cpp) = (units.iter().any(is_cpp), units.iter().all(is_cpp));
        // One command builds every file, so it has the flags of all.
        let mut flags = Vec::new();
        for (own, folder) in recipe.compile_flags(&sources, any_cpp)? {
            let mut own = joined(own, &folder);
            own.retain(|flag| !flags.contains(flag));
            flags.extend(own);
        }
        let mut others = sources.iter().cloned();
        let source = others.next().unwrap_or_default();
        flags.retain(|flag| is_kept_flag(flag));
        flags.retain(|flag| any_cpp == all_cpp || !flag.starts_with("-std="));
        let single = units.len() == 1 && !flags.iter().any(|flag| flag.starts_with("-include"));
        let defines = flags.extract_if(.., |flag| single && directive(flag).is_some());
        let defines = defines.filter_map(|flag| directive(&flag)).collect();
        Ok(Self {
            source,
            cpp: units.first().is_some_and(is_cpp),
            units: ids,
            defines,
            compiler: recipe.compiler.clone(),
            all_sources: [&recipe.sources[..], &sources].concat(),
            others: others.collect(),
            any_cpp,
            flags,
            libraries: libraries(recipe),
        })
    }

    pub fn driver(&self) -> &'static str {
        if self.any_cpp { "clang++" } else { "clang" }
    }

    /// The arguments of [`driver`](Self::driver) that build `file`.
    pub fn arguments(&self, sanitizer: &[&str], file: &Path) -> Vec<String> {
        let mut words: Vec<String> = ["-g"].iter().chain(sanitizer).map(|&w| w.into()).collect();
        if self.any_cpp && sanitizer == ["-fsanitize=address"] {
            // Without it, all of a vector's capacity counts as in use.
            words.push("-D_GLIBCXX_SANITIZE_VECTOR".into());
        }
        words.extend(self.flags.iter().cloned());
        let others = self.others.iter();
        let others = others.map(|path| (&**path, self.any_cpp && !has_extension(path, &["c"])));
        // The reproducer comes last, so that the other files' constructors have run before its own.
        for (path, cpp) in others.chain([(file, self.cpp)]) {
            let mut name = path.display().to_string();
            if name.starts_with(['-', '@']) {
                name.insert_str(0, "./");
            }
            let (language, is_implied) = if cpp {
                ("c++", has_extension(path, &["cpp", "cc", "cxx"]))
            } else {
                ("c", has_extension(path, &["c"]) && !self.any_cpp)
            };
            if is_implied {
                words.push(name);
            } else {
                words.extend(["-x", language, &name, "-x", "none"].map(String::from));
            }
        }
        if self.libraries.is_empty() && words.last().is_some_and(|word| word == "none") {
            words.truncate(words.len() - 2);
        }
        words.extend(self.libraries.iter().cloned());
        words
    }
}

pub(crate) fn is_kept_flag(flag: &str) -> bool {
    !DROPPED.iter().any(|start| flag.starts_with(start))
}

/// The native libraries of a program, as arguments of the linker.
pub(crate) fn libraries(recipe: &Recipe) -> Vec<String> {
    let is_native = |path: &str| [".a", ".o", ".so"].iter().any(|end| path.ends_with(end));
    let given = recipe.sources.iter().map(|path| path.display().to_string());
    let words = given.chain(joined(recipe.clang_args.clone(), &recipe.folder));
    let libraries = words.filter_map(|word| match word.get(..2) {
        Some("-l" | "-L") => Some(word),
        _ if word.starts_with('-') || !is_native(&word) => None,
        _ => Some(recipe.folder.join(word).to_string_lossy().into_owned()),
    });
    libraries.collect()
}

fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    any_of
        .iter()
        .any(|end| path.extension() == Some(end.as_ref()))
}

/// The flags with each value joined to its flag, and with absolute paths.
pub(crate) fn joined(flags: Vec<String>, folder: &Path) -> Vec<String> {
    let (mut flags, mut result) = (flags.into_iter(), Vec::new());
    while let Some(mut flag) = flags.next() {
        if PATH_FLAGS.contains(&&*flag) || ["-D", "-U", "-l", "-x", "-o"].contains(&&*flag) {
            flag.extend(flags.next());
        }
        let split = PATH_FLAGS
            .iter()
            .find_map(|name| Some((name, flag.strip_prefix(name)?)));
        result.push(match split {
            Some((name, path)) if folder.join(path).exists() => {
                format!("{name}{}", ucsan_model::tidy(&folder.join(path)).display())
            }
            _ => flag,
        });
    }
    result
}

/// `-D` or `-U` as a line of C, where that means the same.
fn directive(flag: &str) -> Option<String> {
    if flag.contains(['\n', '\r']) || flag.contains("/*") || flag.ends_with('\\') {
        return None;
    }
    if let Some(name) = flag.strip_prefix("-U") {
        return Some(format!("#undef {name}"));
    }
    let definition = flag.strip_prefix("-D")?;
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    Some(format!("#define {name} {value}"))
}

/// The source file of a unit, even of one that was given as bitcode.
fn source_of(unit: &Unit, recipe: &Recipe) -> Result<PathBuf, Error> {
    let name = &unit.source;
    if unit.language == Language::Rust {
        return Err(Error::RustWithoutDriver { file: name.clone() });
    }
    let named = unit.strings.iter().map(PathBuf::from);
    let named = named.filter(|path| path.is_absolute() && path.ends_with(name));
    let is_source = |path: &PathBuf| path.is_file() && !has_extension(path, &["ll", "bc"]);
    let found = named.chain([recipe.folder.join(name)]).find(is_source);
    found.ok_or_else(|| Error::NoSource { file: name.clone() })
}

/// The user's units that define what the entry uses, directly or not.
fn reachable_units(program: &Program, entry: FunctionId) -> BTreeSet<u64> {
    let is_users = |used: Symbol| program.unit(used.unit()).is_some_and(|unit| !unit.is_model);
    // The declaration that stands for a global which no unit defines brings no file with it.
    let is_needed = |used: &Symbol| {
        let global = used.global().and_then(|id| program.global(id));
        global.is_none_or(|global| global.defined)
    };
    let roots = [entry]
        .into_iter()
        .chain(program.harness_initialiser(entry));
    let reached = (program.call_graph()).reachable(roots.map(Symbol::Function), is_users);
    reached.filter(is_needed).map(Symbol::unit).collect()
}
