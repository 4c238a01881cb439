//! Compilation databases, as in `compile_commands.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{CommandError, Error, InputError};
use crate::{CompilerLine, Stage, files, source};

/// Programs that stand before the compiler on a command line.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "env"];

/// Other spellings of flags whose value is the next word.
const LONG_FORMS: [(&str, &str); 5] = [
    ("--define-macro", "-D"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--undefine-macro", "-U"),
];

/// One element of the file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub directory: PathBuf,
    pub file: PathBuf,
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default, skip_serializing)]
    pub command: String,
}

/// How one file of C or C++ is compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    pub file: PathBuf,
    pub folder: PathBuf,
    pub flags: Vec<String>,
    pub cpp: bool,
}

/// A command, and the object that it makes.
pub(crate) struct Entry {
    pub command: Command,
    pub object: PathBuf,
}

/// All that a file says, in its order.
#[derive(Default)]
pub(crate) struct Database {
    pub entries: Vec<Entry>,
    /// The files that are not C or C++.
    pub other_languages: Vec<PathBuf>,
    /// The files whose commands cannot be used.
    pub broken: Vec<(PathBuf, CommandError)>,
}

/// The first command for each file of C or C++ in each of several databases, in order.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Vec<Command>, Error> {
    paths
        .into_iter()
        .map(|path| read(path))
        .flatten_ok()
        .collect()
}

fn read(path: &Path) -> Result<Vec<Command>, Error> {
    let mut database = Database::read(path)?;
    database.check(path)?;
    let commands = database.entries.into_iter().map(|entry| entry.command);
    Ok(commands.unique_by(|own| own.file.clone()).collect())
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = ucsan_model::files::read(path).map_err(InputError::File)?;
        let values: Vec<Value> = serde_json::from_str(&ucsan_model::plain_json(&text))
            .map_err(|cause| InputError::Database(path.into(), cause))?;
        let beside = path.parent().unwrap_or(path);
        let mut database = Self::default();
        for (number, value) in (1..).zip(values) {
            let file = value["file"].as_str().map(PathBuf::from);
            let file = file.unwrap_or_else(|| format!("entry {number}").into());
            let record = serde_json::from_value(value).map_err(CommandError::Fields);
            match record.and_then(|record| Entry::new(record, beside)) {
                Ok(Some(entry)) => database.entries.push(entry),
                Ok(None) => database.other_languages.push(file),
                Err(cause) => database.broken.push((file, cause)),
            }
        }
        // A file may be preprocessed by one command, and compiled by another.
        let compiled = database.entries.iter().map(|own| &own.command.file);
        (database.other_languages).retain(|file| !compiled.clone().any(|own| own.ends_with(file)));
        Ok(database)
    }

    /// Fails with the first command that cannot be used.
    pub fn check(&mut self, path: &Path) -> Result<(), InputError> {
        match self.broken.drain(..).next() {
            None => Ok(()),
            Some((file, cause)) => Err(InputError::DatabaseCommand {
                database: path.into(),
                file,
                cause,
            }),
        }
    }
}

/// The folders named `include` or `public` that the commands search, which is where projects keep
/// their public headers.
pub(crate) fn public_folders<'a>(commands: impl IntoIterator<Item = &'a Command>) -> Vec<PathBuf> {
    let mut folders = BTreeSet::new();
    for command in commands {
        let values = (0..command.flags.len()).filter_map(|at| {
            match command.flags[at].strip_prefix("-I")? {
                "" => command.flags.get(at + 1).map(String::as_str),
                joined => Some(joined),
            }
        });
        folders.extend(values.map(|value| command.folder.join(value)));
    }
    let is_public = |folder: &PathBuf| {
        (folder.ends_with("include") || folder.ends_with("public")) && !folder.starts_with("/usr")
    };
    // Compilers ignore a folder that is not there, and so it is no header that could not be read.
    let is_there = |folder: &PathBuf| folder.try_exists().unwrap_or(true);
    let public = folders.into_iter().filter(is_public);
    public.filter(is_there).collect()
}

/// The flags of a command, without those that only make its object fit for a shared library.
pub(crate) fn configuration(command: &Command) -> Vec<&String> {
    let is_for_sharing = |flag: &&String| {
        ["-fPIC", "-fpic", "-fPIE", "-fpie", "-DPIC"].contains(&&***flag)
            || flag.starts_with("-fvisibility")
            || flag.starts_with("-D") && flag.ends_with("_EXPORTS")
            // Meson has each target search the folder of its own objects.
            || flag.starts_with("-I") && flag.ends_with(".p")
    };
    let flags = command.flags.iter();
    flags.filter(|flag| !is_for_sharing(flag)).collect()
}

impl Record {
    /// `cpp` says whether the compiler is that for C++.
    pub fn new(folder: &Path, source: &Path, flags: &[String], cpp: bool) -> Self {
        let mut arguments = vec![if cpp { "c++" } else { "cc" }.to_owned()];
        arguments.extend_from_slice(flags);
        arguments.extend(["-c".to_owned(), source.display().to_string()]);
        Self {
            directory: folder.to_owned(),
            file: folder.join(source),
            arguments,
            command: String::new(),
        }
    }

    pub fn of(command: &Command) -> Self {
        Self::new(&command.folder, &command.file, &command.flags, command.cpp)
    }
}

impl Entry {
    /// None for another language, such as assembly. A relative folder starts from `beside`.
    pub fn new(record: Record, beside: &Path) -> Result<Option<Self>, CommandError> {
        let folder = beside.join(&record.directory);
        let file = folder.join(&record.file);
        let words = if record.arguments.is_empty() {
            shlex::split(&record.command).ok_or(CommandError::OpenQuote)?
        } else {
            record.arguments
        };
        let is_launcher = |word: &String| {
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            word.split_once('=').is_some_and(|(name, _)| is_name(name))
                || LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name))
        };
        let mut words = words.into_iter().skip_while(is_launcher);
        let driver = words.next().ok_or(CommandError::Empty)?;
        // A database that was written for an editor often stops short of an object.
        let words = words.filter(|word| word != "-fsyntax-only" && word != "-S");
        let line = CompilerLine::of_other_compiler(&Vec::from_iter(words), &folder);
        let line = line.map_err(Box::new)?;
        let language = line.flags.windows(2).rfind(|pair| pair[0] == "-x");
        let joined = || line.flags.iter().rev().find_map(|f| f.strip_prefix("-x"));
        let cpp = match language.map(|pair| &*pair[1]).or_else(joined) {
            Some("c") => false,
            Some("c++") => true,
            None if source::is_cpp(&file) => true,
            None if source::is_c(&file) => files::name(driver.as_ref()).contains("++"),
            _ => return Ok(None),
        };
        if line.inputs.is_empty() {
            return Err(CommandError::NoSource);
        }
        if line.stage == Stage::Other {
            return Ok(None);
        }
        // CMake names a map of C++ modules for every file, and writes it only when it builds.
        let unread = (line.inputs.iter()).filter_map(|input| input.to_str()?.strip_prefix('@'));
        if let Some(name) = unread.into_iter().find(|name| !name.ends_with(".modmap")) {
            return Err(CommandError::NoResponseFile(name.into()));
        }
        let object = folder.join(line.object_of(&file));
        let mut flags = meaningful(line.flags, &folder);
        flags.push(if cpp { "-xc++" } else { "-xc" }.into());
        let command = Command {
            file: files::real(file),
            folder,
            flags,
            cpp,
        };
        Ok(Some(Self { command, object }))
    }
}

/// Leaves out what chooses warnings, debug information and optimisation, which are ours to choose.
/// Plug-ins and precompiled headers fit only the compiler that they were made for.
/// Assertions stay in, since they say what a function takes for granted.
fn meaningful(flags: Vec<String>, folder: &Path) -> Vec<String> {
    let (mut kept, mut flags) = (Vec::new(), flags.into_iter().peekable());
    while let Some(flag) = flags.next() {
        let starts = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
        if flag == "-Xclang" && flags.next_if_eq("-include-pch").is_some() {
            flags.nth(1);
        } else if flag.starts_with("-X") || flag == "-mllvm" {
            kept.push(flag);
            kept.extend(flags.next());
        } else if flag == "-include-pch" {
            let header = flags.next().map(|name| Path::new(&name).with_extension(""));
            if let Some(header) = header.filter(|header| folder.join(header).is_file()) {
                kept.extend(["-include".into(), header.display().to_string()]);
            }
        } else if let Some((_, short)) = LONG_FORMS.iter().find(|(long, _)| flag == *long) {
            kept.push((*short).into());
        } else if flag == "-x" {
            flags.next();
        } else if starts(&["-Wp,"])
            || !starts(&["-O", "-g", "-W", "-x", "-pedantic"])
                && !starts(&["-fplugin", "-fpass-plugin=", "-mtune="])
                && !starts(&["-fdebug-prefix-map=", "-ffile-prefix-map="])
                && !["-DNDEBUG", "-DNDEBUG=1"].contains(&&*flag)
        {
            kept.push(flag);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(json: &str) -> Result<Vec<Command>, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), json).unwrap();
        read(file.path())
    }

    #[test]
    fn both_forms_give_the_flags_that_change_the_code() {
        let found = commands(
            r#"[{"directory": "/w", "file": "a.c", "command": "ccache gcc -O2 -g -Werror '-DA=b c' -I inc -c a.c -o a.o"},
                {"directory": "/w", "file": "a.c", "command": "gcc -DSHARED -c a.c"},
                {"directory": "/w", "file": "b.S", "command": "gcc -c b.S"},
                {"directory": "/w", "file": "/s/c.c", "arguments": ["/bin/g++", "-c", "/s/c.c"]}]"#,
        );
        let [a, c] = &found.unwrap()[..] else {
            panic!("two files are C or C++")
        };
        assert_eq!((&*a.file, a.cpp), (Path::new("/w/a.c"), false));
        assert_eq!(a.flags, ["-DA=b c", "-I", "inc", "-xc"]);
        assert_eq!((&*c.file, c.cpp), (Path::new("/s/c.c"), true));
    }

    #[test]
    fn comments_and_trailing_commas_change_nothing() {
        let record = r#"{"directory": "/w", "file": "a.c", "command": "cc -DU=a//b -c a.c"}"#;
        let edited = format!("\u{feff}// by hand\r\n[ /* one */ {record},\r\n]");
        let plain = commands(&format!("[{record}]")).unwrap();
        assert_eq!(commands(&edited).unwrap(), plain);
        assert_eq!(plain[0].flags[0], "-DU=a//b");
    }

    #[test]
    fn damage_is_named() {
        for json in ["{}", r#"[{"directory": "/", "file": "a.c"}]"#, "[{"] {
            let message = commands(json).unwrap_err().to_string();
            assert!(message.contains("is no compilation database"), "{message}");
        }
    }
}
