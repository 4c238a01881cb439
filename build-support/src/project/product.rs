//! What a build makes, and which of that is only a test or a tool.

use std::path::{Path, PathBuf};

use crate::database::Command;
use crate::files;

/// The folders in which projects keep code that only uses their libraries.
const TEST_FOLDERS: &str = "test tests testing testsuite unittest unittests example examples \
    sample samples demo demos bench benchmark benchmarks";

/// A library, an executable, or a file whose use is not known.
pub(super) struct Product {
    pub name: String,
    pub kind: Kind,
    pub commands: Vec<Command>,
    /// The words that link the system's libraries which it needs.
    pub libraries: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Library,
    Executable,
    /// One or the other, which shows once it is compiled.
    Target,
    File,
}

impl Product {
    pub fn new(name: String, kind: Kind, commands: Vec<Command>) -> Self {
        Self {
            name,
            kind,
            commands,
            libraries: Vec::new(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.commands.iter().map(|command| &command.file)
    }

    fn has_any(&self, named: &[PathBuf]) -> bool {
        let mut named = named.iter().map(files::real);
        named.any(|file| self.files().any(|own| *own == file))
    }
}

/// A file's first command counts. A second build of a library, such as one with hooks for tests, has
/// a longer name than the one that users get. Loose files keep their order.
pub(super) fn plainest_first(products: &mut [Product]) {
    products.sort_by_key(|own| match own.kind {
        Kind::Library | Kind::Target => own.name.find('.').unwrap_or(own.name.len()),
        Kind::Executable | Kind::File => usize::MAX,
    });
}

pub(super) fn is_test_folder(name: &str) -> bool {
    (TEST_FOLDERS.split_whitespace()).any(|own| own.eq_ignore_ascii_case(name))
}

/// Takes out what can be told before anything is compiled. A product with a `named` file stays.
pub(super) fn take_tests_and_tools(products: &mut Vec<Product>, named: &[PathBuf]) -> Vec<Product> {
    // The project itself may lie in a folder of such a name.
    let all: Vec<_> = products.iter().flat_map(Product::files).collect();
    let is_common = |folder: &&Path| all.iter().all(|file| file.starts_with(folder));
    let root = all.first().and_then(|own| own.ancestors().find(is_common));
    let depth = root.map_or(0, |root| root.iter().count());
    let is_in_tests = |file: &PathBuf| {
        let mut folders = file.parent().into_iter().flatten().skip(depth);
        folders.any(|name| is_test_folder(&name.to_string_lossy()))
    };
    let is_test = |product: &Product| product.files().all(is_in_tests);
    let mut taken = Vec::new();
    if !products.iter().all(is_test) {
        taken.extend(products.extract_if(.., |own| is_test(own) && !own.has_any(named)));
    }
    taken.extend(take_tools(products, named));
    taken
}

/// Takes out the executables, if there is a library.
pub(super) fn take_tools(products: &mut Vec<Product>, named: &[PathBuf]) -> Vec<Product> {
    let has_library = products.iter().any(|own| own.kind == Kind::Library);
    let is_tool =
        |own: &mut Product| has_library && own.kind == Kind::Executable && !own.has_any(named);
    products.extract_if(.., is_tool).collect()
}
