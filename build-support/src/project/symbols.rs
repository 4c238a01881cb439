//! Keeps apart the products that define the same names, and so cannot be parts of one program.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use ucsan_model::{HARNESS, HARNESS_INITIALISER, Program, Unit};

use super::product::{Kind, Product};
use super::some_of;
use crate::files;

/// Many programs define these, and nothing calls them.
const STARTS: [&str; 3] = ["main", HARNESS, HARNESS_INITIALISER];

/// What each file that compiled defines.
#[derive(Default)]
pub(super) struct Symbols(HashMap<PathBuf, Definitions>);

struct Definitions {
    /// The linker names of which a program can have only one.
    exclusive: BTreeSet<String>,
    /// The names of all its functions, in the source and for the linker.
    functions: HashSet<String>,
}

impl Definitions {
    fn of(unit: &Unit) -> Self {
        let defined = || unit.functions.iter().filter(|own| own.body.is_some());
        let strong = defined().filter(|own| !own.local && !own.weak);
        // C++ defines its tables and inline variables in every file that uses them.
        let data = (unit.globals.iter())
            .filter(|own| own.defined && !own.local && !own.symbol.starts_with("_Z"));
        let symbols = (strong.map(|own| &own.symbol)).chain(data.map(|own| &own.symbol));
        let names = defined().filter_map(|own| Some(&own.body.as_ref()?.name));
        let functions = names.chain(defined().map(|own| &own.symbol));
        Self {
            exclusive: symbols.cloned().collect(),
            functions: functions.cloned().collect(),
        }
    }
}

impl Symbols {
    pub fn of(program: &Program) -> Self {
        let units = program.units().iter().filter(|unit| !unit.is_model);
        let entry = |unit: &Unit| (files::real(&unit.source), Definitions::of(unit));
        Self(units.map(entry).collect())
    }

    fn defines(&self, product: &Product, function: &str) -> bool {
        let mut known = product.files().filter_map(|file| self.0.get(file));
        known.any(|own| own.functions.contains(function))
    }

    /// Settles which targets are libraries.
    pub fn classify(&self, products: &mut [Product]) {
        for product in products.iter_mut().filter(|own| own.kind == Kind::Target) {
            product.kind = if self.defines(product, "main") {
                Kind::Executable
            } else {
                Kind::Library
            };
        }
    }

    /// The library of a project that builds none, but links the same files into several executables.
    pub fn shared_files(&self, products: &[Product]) -> Option<Product> {
        if products.iter().any(|own| own.kind != Kind::Executable) {
            return None;
        }
        let starts = |file| {
            self.0
                .get(file)
                .is_some_and(|own| STARTS.iter().any(|&name| own.functions.contains(name)))
        };
        let users = products
            .iter()
            .flat_map(|own| own.files().unique())
            .counts();
        let all = products
            .iter()
            .flat_map(|own| &own.commands)
            .unique_by(|command| &command.file);
        let shared: Vec<_> = all
            .filter(|own| users[&own.file] > 1 && !starts(&own.file))
            .cloned()
            .collect();
        let mut library = Product::new(
            files::name(&shared.first()?.file).into_owned(),
            Kind::Library,
            shared,
        );
        library.libraries = products
            .iter()
            .flat_map(|own| own.libraries.clone())
            .collect();
        Some(library)
    }

    /// The names that several files define, each with those files. Files that one product holds
    /// are known to link, as those with C's tentative definitions do.
    fn clashes<'a>(&'a self, products: &[&'a Product]) -> BTreeMap<&'a str, Vec<&'a PathBuf>> {
        let mut definers = BTreeMap::<&str, Vec<&PathBuf>>::new();
        for file in products.iter().flat_map(|own| own.files()).unique() {
            for symbol in self.0.get(file).into_iter().flat_map(|own| &own.exclusive) {
                definers.entry(symbol).or_default().push(file);
            }
        }
        definers.retain(|symbol, files| {
            let holds_all = |own: &&Product| files.iter().all(|file| own.files().contains(file));
            files.len() > 1 && !STARTS.contains(symbol) && !products.iter().any(holds_all)
        });
        definers
    }

    /// The products that can be one program, and the others. Nothing calls into a product with a
    /// `main`, so in a clash with one that has none, only it has to go.
    fn split<'a>(&self, products: &'a [Product]) -> (Vec<&'a Product>, Vec<&'a Product>) {
        let all = Vec::from_iter(products);
        let mut callees = all.clone();
        callees.retain(|own| !self.defines(own, "main"));
        let clashing = |among: &[&'a Product]| {
            let files = self.clashes(among).into_values().flatten();
            files.cloned().collect::<HashSet<_>>()
        };
        let (of_all, of_callees) = (clashing(&all), clashing(&callees));
        products.iter().partition(|own| {
            let is_caller = self.defines(own, "main");
            let clashing = if is_caller { &of_all } else { &of_callees };
            !own.files().any(|file| clashing.contains(file))
        })
    }

    /// The programs of a scan. Without a library, each executable is one.
    pub fn separate<'a>(&self, products: &'a [Product]) -> Vec<Vec<&'a Product>> {
        let (together, mut apart) = if products.iter().all(|own| own.kind == Kind::Executable) {
            (Vec::new(), Vec::from_iter(products))
        } else {
            self.split(products)
        };
        // A library is often built twice, static and shared, or from smaller ones.
        apart.sort_by_key(|own| std::cmp::Reverse(own.commands.len()));
        let mut programs = vec![together];
        for product in apart {
            let holds_it =
                |other: &&Product| product.files().all(|own| other.files().contains(own));
            if !programs.iter().flatten().any(holds_it) {
                programs.push(vec![product]);
            }
        }
        programs.retain(|program| !program.is_empty());
        programs
    }

    /// The one program of a run: the product that defines `entry`, and all that fit beside it.
    pub fn around<'a>(&self, entry: Option<&str>, products: &'a [Product]) -> Vec<&'a Product> {
        // As in `FILE:NAME`, `Class::name` and `name(int)`.
        let entry = entry.unwrap_or(HARNESS);
        let name = entry
            .split('(')
            .next()
            .and_then(|own| own.rsplit(':').next());
        let file = entry.split(':').next().unwrap_or(entry);
        let owners = (products.iter()).filter(|own| self.defines(own, name.unwrap_or(entry)));
        let owner = owners.min_by_key(|own| !own.files().any(|path| path.ends_with(file)));
        let (together, apart) = self.split(products);
        let is_among = |among: &[&Product], own| among.iter().any(|one| std::ptr::eq(*one, own));
        match owner {
            _ if together.is_empty() && owner.is_none() => apart,
            Some(owner) if is_among(&apart, owner) => [vec![owner], together].concat(),
            _ => together,
        }
    }

    /// Says which names made it necessary to part the products of a project, if any did.
    pub fn warning(&self, products: &[Product], programs: &[Vec<&Product>]) -> Option<String> {
        let is_parted = programs.len() > 1 || programs.iter().flatten().count() < products.len();
        let is_linked = products.iter().all(|own| own.kind == Kind::Executable);
        let clashes = self.clashes(&Vec::from_iter(products));
        (is_parted && !is_linked && !clashes.is_empty()).then(|| {
            format!(
                "several files define {}, so they are kept in separate programs; calls between those are stubbed",
                some_of(clashes.into_keys())
            )
        })
    }
}
