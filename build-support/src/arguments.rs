//! Sorts the user's clang flags into those for compiling and those for linking.

use std::path::{Path, PathBuf};

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Arguments {
    compile: Vec<String>,
    /// The names after `-l`.
    pub libraries: Vec<String>,
    /// The folders after `-L`.
    pub library_folders: Vec<PathBuf>,
    /// Objects and libraries given by path.
    pub files: Vec<PathBuf>,
    /// What `-Wl,` and `-Xlinker` pass on.
    pub linker: Vec<String>,
    pub libcxx: bool,
}

/// Flags that choose another output than ours, or another instrumentation.
const DROPPED: &[&str] = &[
    "-c",
    "-S",
    "-E",
    "-M",
    "-MM",
    "-MD",
    "-MMD",
    "-MP",
    "-static",
    "-shared",
    "-pie",
    "-no-pie",
    "-rdynamic",
    "--coverage",
    "-pg",
    "-fsyntax-only",
    // These need link-time optimisation.
    "-fwhole-program-vtables",
    "-fvirtual-function-elimination",
];
const DROPPED_PREFIXES: &[&str] = &[
    "-fsanitize",
    "-flto",
    "-fuse-ld=",
    "-fprofile-",
    "-save-temps",
    "-gsplit-dwarf",
    "-Wp,-M",
];
const DROPPED_WITH_VALUE: &[&str] = &["-o", "-MF", "-MT", "-MQ"];
/// Their value is not a flag, whatever it looks like.
const KEPT_WITH_VALUE: &[&str] = &[
    "-Xclang",
    "-mllvm",
    "-Xpreprocessor",
    "-I",
    "-D",
    "-include",
];

impl Arguments {
    pub fn sort(flags: &[String], folder: &Path) -> Self {
        let mut sorted = Self::default();
        let mut flags = flags.iter().cloned();
        while let Some(flag) = flags.next() {
            let mut value_of = |name: &str| match flag.strip_prefix(name)? {
                "" => flags.next(),
                joined => Some(joined.to_owned()),
            };
            if let Some(name) = value_of("-l") {
                sorted.libraries.push(name);
            } else if let Some(path) = value_of("-L") {
                sorted.library_folders.push(folder.join(path));
            } else if let Some(flag) = value_of("-Xlinker") {
                sorted.linker.push(flag);
            } else if let Some(list) = flag.strip_prefix("-Wl,") {
                sorted.linker.extend(list.split(',').map(str::to_owned));
            } else if DROPPED_WITH_VALUE.contains(&&*flag) {
                flags.next();
            } else if KEPT_WITH_VALUE.contains(&&*flag) {
                sorted.compile.push(flag);
                sorted.compile.extend(flags.next());
            } else if !flag.starts_with('-') && is_link_input(Path::new(&flag)) {
                sorted.files.push(folder.join(flag));
            } else if !is_dropped(&flag) {
                if let Some(library) = flag.strip_prefix("-stdlib=") {
                    sorted.libcxx = library == "libc++";
                }
                sorted.compile.push(flag);
            }
        }
        sorted
    }

    /// The flags for one file. A program may mix C and C++, so each gets only its own `-std`.
    pub fn for_compiling(&self, cpp: bool) -> Vec<String> {
        let cpp = cpp
            || self.compile.iter().any(|flag| flag == "-xc++")
            || self.compile.windows(2).any(|pair| pair == ["-x", "c++"]);
        let standard = (!cpp).then(|| "-std=gnu17".to_owned());
        let fits = |flag: &&String| !flag.starts_with("-std=") || flag.contains("++") == cpp;
        standard
            .into_iter()
            .chain(self.compile.iter().filter(fits).cloned())
            .collect()
    }
}

fn is_dropped(flag: &str) -> bool {
    DROPPED.contains(&flag) || DROPPED_PREFIXES.iter().any(|start| flag.starts_with(start))
}

fn is_link_input(path: &Path) -> bool {
    let name = crate::files::name(path);
    [".o", ".a", ".so"].iter().any(|end| name.ends_with(end)) || name.contains(".so.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sort(line: &str) -> Arguments {
        let flags: Vec<_> = line.split(' ').map(str::to_owned).collect();
        Arguments::sort(&flags, Path::new("/w"))
    }

    #[test]
    fn link_flags_do_not_reach_the_compiler() {
        let sorted = sort("-I inc -lz -l m -Llib -Wl,-z,now x.a -c -o x.o -MF x.d -O2 -D A=b.o");
        assert_eq!(sorted.compile, ["-I", "inc", "-O2", "-D", "A=b.o"]);
        assert_eq!(sorted.libraries, ["z", "m"]);
        assert_eq!(sorted.library_folders, [Path::new("/w/lib")]);
        assert_eq!(sorted.linker, ["-z", "now"]);
        assert_eq!(sorted.files, [Path::new("/w/x.a")]);
    }

    #[test]
    fn each_language_gets_its_own_standard() {
        let sorted = sort("-std=c++20 -std=c99");
        assert_eq!(sorted.for_compiling(true), ["-std=c++20"]);
        assert_eq!(sorted.for_compiling(false), ["-std=gnu17", "-std=c99"]);
        assert_eq!(sort("-x c++").for_compiling(false), ["-x", "c++"]);
    }
}
