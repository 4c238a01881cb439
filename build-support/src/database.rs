//! Compilation databases, as in `compile_commands.json`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{CommandError, Error, InputError};
use crate::{CompilerLine, Stage, files, source};

/// Programs that stand before the compiler on a command line.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "env"];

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
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Command {
    pub file: PathBuf,
    pub folder: PathBuf,
    pub flags: Vec<String>,
    pub cpp: bool,
}

/// The commands of several databases, in order.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Vec<Command>, Error> {
    paths
        .into_iter()
        .map(|path| read(path))
        .flatten_ok()
        .collect()
}

/// The first command for each file of C or C++.
fn read(path: &Path) -> Result<Vec<Command>, Error> {
    let text = ucsan_model::files::read(path).map_err(InputError::File)?;
    let records: Vec<Record> = serde_json::from_str(&ucsan_model::plain_json(&text))
        .map_err(|cause| InputError::Database(path.into(), cause))?;
    let beside = path.parent().unwrap_or(path);
    let (mut commands, mut seen) = (Vec::new(), HashSet::new());
    for record in records {
        let file = record.file.clone();
        let command =
            Command::new(record, beside).map_err(|cause| InputError::DatabaseCommand {
                database: path.into(),
                file,
                cause,
            })?;
        commands.extend(command.filter(|command| seen.insert(command.file.clone())));
    }
    Ok(commands)
}

/// The folders named `include` or `public` that the commands search, which is where projects keep
/// their public headers.
pub fn public_folders(database: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut folders = BTreeSet::new();
    for command in read(database)? {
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
    Ok(folders
        .into_iter()
        .filter(is_public)
        .filter(is_there)
        .collect())
}

impl Command {
    /// None for another language, such as assembly.
    fn new(record: Record, beside: &Path) -> Result<Option<Self>, CommandError> {
        let folder = beside.join(&record.directory);
        let file = folder.join(&record.file);
        let words = if record.arguments.is_empty() {
            shlex::split(&record.command).ok_or(CommandError::OpenQuote)?
        } else {
            record.arguments
        };
        let is_launcher = |word: &String| {
            word.contains('=') || LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name))
        };
        let mut words = words.into_iter().skip_while(is_launcher);
        let driver = words.next().ok_or(CommandError::Empty)?;
        let words: Vec<_> = words
            .map(|word| match word.strip_prefix('@') {
                Some(name) => format!("@{}", folder.join(name).display()),
                None => word,
            })
            .collect();
        let line = CompilerLine::parse(&words).map_err(Box::new)?;
        let language = line.flags.windows(2).rfind(|pair| pair[0] == "-x");
        let joined = || line.flags.iter().rev().find_map(|f| f.strip_prefix("-x"));
        let cpp = match language.map(|pair| &*pair[1]).or_else(joined) {
            Some("c") => false,
            Some("c++") => true,
            None if source::is_cpp(&file) => true,
            None if source::is_c(&file) => files::name(driver.as_ref()).contains("++"),
            _ => return Ok(None),
        };
        if line.stage == Stage::Other {
            return Ok(None);
        }
        let mut flags = meaningful(line.flags);
        flags.push(if cpp { "-xc++" } else { "-xc" }.into());
        Ok(Some(Self {
            file: files::real(file),
            folder,
            flags,
            cpp,
        }))
    }
}

/// Leaves out what chooses warnings, debug information and optimisation, which are ours to choose.
/// Assertions stay in, since they say what a function takes for granted.
fn meaningful(flags: Vec<String>) -> Vec<String> {
    let (mut kept, mut flags) = (Vec::new(), flags.into_iter().peekable());
    while let Some(flag) = flags.next() {
        let starts = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
        if flag == "-Xclang" && flags.next_if_eq("-include-pch").is_some() {
            flags.nth(1);
        } else if flag.starts_with("-X") || flag == "-mllvm" {
            kept.push(flag);
            kept.extend(flags.next());
        } else if flag == "-x" {
            flags.next();
        } else if starts(&["-Wp,"])
            || !starts(&["-O", "-g", "-W", "-x", "-pedantic"])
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
