//! Reads lists of files from a makefile. Asking make would run commands, even under `-n`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::files;

pub(super) struct Makefile {
    folder: PathBuf,
    /// With its continued lines joined.
    text: String,
    /// Conditions are not evaluated, so each has the words of all its assignments.
    variables: HashMap<String, String>,
}

impl Makefile {
    /// One that cannot be read is empty.
    pub fn read(path: &Path) -> Self {
        let text = ucsan_model::files::read(path).unwrap_or_default();
        let text = text.replace("\\\n", " ");
        let mut variables = HashMap::<String, String>::new();
        let lines = text.lines().filter(|line| !line.starts_with('\t'));
        let code = lines.filter_map(|line| line.split('#').next());
        for (name, value) in code.filter_map(|line| line.split_once('=')) {
            let name = name.trim_end_matches([':', '?', '+']).trim();
            *variables.entry(name.into()).or_default() += &format!(" {value}");
        }
        Self {
            folder: path.parent().unwrap_or(path).to_owned(),
            text,
            variables,
        }
    }

    pub fn value(&self, name: &str) -> &str {
        self.variables.get(name).map_or("", |value| value.trim())
    }

    /// Those of its variables.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    /// The commands of the targets whose names start so.
    pub fn recipes_starting(&self, start: &str) -> Vec<&str> {
        let (mut commands, mut is_inside) = (Vec::new(), false);
        for line in self.text.lines() {
            if line.starts_with('\t') {
                commands.extend(is_inside.then_some(line));
            } else if line.contains(':') && !line.starts_with('#') {
                is_inside = line.starts_with(start);
            }
        }
        commands
    }

    /// The files that some texts name: by path, through variables, or as `FOLDER/*.EXTENSION`.
    pub fn files<'a>(&'a self, mut texts: Vec<&'a str>) -> Vec<PathBuf> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        // Make looks among the built files first, and then among the sources, which may be in `src`.
        let places = ["", self.value("srcdir"), "src"].map(|own| self.folder.join(own));
        while let Some(text) = texts.pop() {
            for word in text.split([' ', '\t', ';']).filter(|own| !own.is_empty()) {
                let inside = word.strip_prefix("$(").or(word.strip_prefix("${"));
                let path = match inside.and_then(|own| own.split_once([')', '}'])) {
                    Some((name, "")) => {
                        texts.extend(seen.insert(name).then(|| self.value(name)));
                        continue;
                    }
                    Some((name, rest)) => format!("{}{rest}", self.value(name)),
                    None => word.trim_end_matches(')').to_owned(),
                };
                let mut matches = places.iter().map(|place| matching(&place.join(&path)));
                found.extend(matches.find(|own| !own.is_empty()).unwrap_or_default());
            }
        }
        // An absolute path is a destination, where an older copy may be installed.
        found.retain(|path| places.iter().any(|place| path.starts_with(place)));
        found
    }
}

fn matching(pattern: &Path) -> Vec<PathBuf> {
    let name = files::name(pattern);
    let mut paths = match (name.strip_prefix("*."), pattern.parent()) {
        (Some(extension), Some(folder)) => files::children(folder)
            .filter(|path| files::has_extension(path, &[extension]))
            .collect(),
        _ => vec![pattern.to_owned()],
    };
    paths.retain(|path| path.is_file());
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_followed_through_variables_and_patterns() {
        let folder = tempfile::tempdir().unwrap();
        let text = "A = a.h \\\r\n $(B) # b.h\r\nB += ${DIR}/*.h $(A)\r\nDIR := inc\r\n\
                    install: b.h\r\n\tcp $(A) /usr/include/stdio.h\r\nclean:\r\n\trm b.h\r\n";
        for name in ["Makefile", "a.h", "b.h", "inc/c.h", "inc/d.c"] {
            ucsan_model::files::write_atomic(&folder.path().join(name), text.as_bytes()).unwrap();
        }
        let makefile = Makefile::read(&folder.path().join("Makefile"));
        assert_eq!(
            makefile.files(makefile.recipes_starting("install")),
            ["a.h", "inc/c.h"].map(|name| folder.path().join(name))
        );
    }
}
