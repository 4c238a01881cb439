//! From a project that cargo does not build to the programs to search.
//!
//! A recorded build or a compilation database gives *products*. Tests and tools are left out of
//! those, and the rest becomes one program, but for products that define the same names.

mod headers;
mod listed;
mod makefile;
mod product;
mod recorded;
mod symbols;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use ucsan_model::Skipped;

use self::product::{Kind, Product};
use self::symbols::Symbols;
use crate::cache::{self, Cache};
use crate::database::{self, Command, Record};
use crate::error::{Error, InputError};
use crate::{Builder, Capture, Package, Recipe, files};

/// How many names a warning lists.
const NAMED: usize = 6;

/// Where to learn how a project is compiled.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    /// A `compile_commands.json`.
    Database(&'a Path),
    /// A shell command that builds it.
    Build(&'a str),
}

/// What the user wants of a project.
#[derive(Clone, Copy, Debug)]
pub enum Interest<'a> {
    /// Its libraries, and any test or tool that has one of these files.
    Scan(&'a [PathBuf]),
    /// One program, in which this function can be run.
    Run(Option<&'a str>),
}

/// What an [`Origin`] says.
#[derive(Default)]
struct Project {
    products: Vec<Product>,
    warnings: Vec<String>,
    failed: Vec<Skipped>,
}

impl Builder<'_> {
    /// `like` has the folder to work in, and the flags that the user adds to each file.
    pub fn project(
        &self,
        origin: Origin<'_>,
        interest: Interest<'_>,
        like: &Recipe,
    ) -> Result<Capture, Error> {
        let cache = Cache::open(&self.out)?;
        let project = match origin {
            Origin::Database(path) => listed::read(path),
            Origin::Build(command) => recorded::run(command, &like.folder, &cache),
        };
        self.check_cancelled()?;
        let Project {
            mut products,
            mut warnings,
            failed,
        } = project?;
        product::plainest_first(&mut products);
        let mut left_out = Vec::new();
        if let Interest::Scan(named) = interest {
            left_out = product::take_tests_and_tools(&mut products, named);
        }
        let symbols = self.symbols(&products, like, &cache)?;
        let programs = match interest {
            Interest::Scan(named) => {
                symbols.classify(&mut products);
                products.extend(symbols.shared_files(&products));
                left_out.extend(product::take_tools(&mut products, named));
                symbols.separate(&products)
            }
            Interest::Run(entry) => vec![symbols.around(entry, &products)],
        };
        if !left_out.is_empty() {
            let names = some_of(left_out.iter().map(|product| &*product.name));
            warnings.push(format!(
                "tests and tools are left out: {names}; name a source file of one to scan it"
            ));
        }
        warnings.extend(symbols.warning(&products, &programs));
        let mut packages = Vec::new();
        for program in programs.iter().filter(|program| !program.is_empty()) {
            warnings.extend(configurations(program));
            let mut package = package(program, &like.folder, &cache)?;
            package.recipe.interface = headers::public(&commands(program));
            packages.push(package);
        }
        Ok(Capture {
            packages,
            warnings,
            failed,
        })
    }

    /// Builds all products as one program, whose units the later builds find in the cache.
    fn symbols(
        &self,
        products: &[Product],
        like: &Recipe,
        cache: &Cache,
    ) -> Result<Symbols, Error> {
        if products.len() < 2 {
            return Ok(Symbols::default());
        }
        let all = package(&Vec::from_iter(products), &like.folder, cache)?;
        let recipe = Recipe {
            databases: all.recipe.databases,
            ..like.clone()
        };
        let builder = Builder {
            jobs: self.jobs,
            keep_going: true,
            cancel: self.cancel,
            on_progress: self.on_progress,
            ..Builder::new(&self.out)
        };
        Ok(Symbols::of(&builder.build(&recipe)?.program))
    }
}

/// The first command for each file.
fn commands<'a>(program: &[&'a Product]) -> Vec<&'a Command> {
    let all = program.iter().flat_map(|product| &product.commands);
    all.unique_by(|command| &command.file).collect()
}

fn package(program: &[&Product], folder: &Path, cache: &Cache) -> Result<Package, Error> {
    let spec = some_of(program.iter().map(|product| &*product.name));
    let records: Vec<_> = commands(program).into_iter().map(Record::of).collect();
    let text = serde_json::to_string_pretty(&records)
        .map_err(|cause| InputError::RecordPackage(spec.clone(), cause))?;
    let name = format!("commands/{:016x}.json", cache::digest(&text) as u64);
    let libraries = program.iter().flat_map(|product| &product.libraries);
    Ok(Package {
        spec,
        root: folder.to_owned(),
        recipe: Recipe {
            databases: vec![cache.unpack(&name, &text)?],
            clang_args: libraries.unique().cloned().collect(),
            ..Recipe::new(folder, None::<&Path>)
        },
    })
}

/// Says which files of a program are compiled in more than one way, if any is.
fn configurations(program: &[&Product]) -> Option<String> {
    let all = program.iter().flat_map(|product| &product.commands);
    let ways = all.unique_by(|command| (&command.file, database::configuration(command)));
    let repeated = ways.map(|command| &command.file).duplicates();
    let names: Vec<_> = repeated.map(|file| files::name(file)).collect();
    let names = some_of(names.iter().map(|name| &**name));
    (!names.is_empty()).then(|| {
        format!("of the several sets of flags that compile {names}, only the first is searched")
    })
}

fn some_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.unique().collect();
    match names.split_at_checked(NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

impl Project {
    /// Notes the files that are in a language which cannot be searched.
    fn note_other_languages(&mut self, files: &[PathBuf]) {
        let is_assembly = |file: &&PathBuf| files::has_extension(file, &["s", "S", "sx", "asm"]);
        // CMake precompiles `cmake_pch.h` through a file named `cmake_pch.h.c`.
        let is_header = |file: &&PathBuf| {
            let name = files::name(file);
            (name.split('.').skip(1)).any(|part| files::HEADERS.contains(&part))
        };
        let others = files
            .iter()
            .filter(|own| !is_assembly(own) && !is_header(own));
        let names: Vec<_> = others.map(|file| files::name(file)).collect();
        if !names.is_empty() {
            let names = some_of(names.iter().map(|name| &**name));
            let text = format!("files that are not C or C++ are left out: {names}");
            self.warnings.push(text);
        }
    }

    /// Makes each command a product, where nothing says what it is linked into.
    fn add_loose(&mut self, commands: impl IntoIterator<Item = Command>) {
        for command in commands {
            let name = files::name(&command.file).into_owned();
            (self.products).push(Product::new(name, Kind::File, vec![command]));
        }
    }
}
