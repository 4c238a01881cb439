//! Reads a command line that was meant for clang, for commands that stand in for it.

use std::path::{Path, PathBuf};

use crate::error::{Error, InputError};

/// Flags whose value is the next word.
const WITH_VALUE: &[&str] = &[
    "--define-macro",
    "--imacros",
    "--include",
    "--include-directory",
    "--param",
    "--sysroot",
    "--undefine-macro",
    "-B",
    "-D",
    "-I",
    "-L",
    "-MF",
    "-MJ",
    "-MQ",
    "-MT",
    "-T",
    "-U",
    "-Xassembler",
    "-Xclang",
    "-Xlinker",
    "-Xpreprocessor",
    "-arch",
    "-aux-info",
    "-dumpbase",
    "-dumpdir",
    "-e",
    "-idirafter",
    "-imacros",
    "-include",
    "-include-pch",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-ivfsoverlay",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-l",
    "-mllvm",
    "-target",
    "-u",
    "-x",
    "-z",
];
/// With any of these, no code comes out.
const NO_CODE: &[&str] = &[
    "-E",
    "-M",
    "-MM",
    "-S",
    "-fsyntax-only",
    "-###",
    "--version",
    "--help",
];
/// How many response files one line may name, with those that they name.
const RESPONSE_FILES: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Preprocessing, or a question about the compiler: clang's own business.
    Other,
    Compile,
    #[default]
    Link,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct CompilerLine {
    pub stage: Stage,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    /// Every word that is no input, no output, and no request for a dependency file.
    pub flags: Vec<String>,
    dependency_flags: Vec<String>,
    /// Of the inputs among the words.
    pub(crate) positions: Vec<usize>,
}

impl CompilerLine {
    pub fn parse(words: &[String]) -> Result<Self, Error> {
        let line = Self::of_other_compiler(words, "".as_ref())?;
        if line.stage == Stage::Compile && line.inputs.len() > 1 && line.output.is_some() {
            return Err(InputError::OneOutput.into());
        }
        Ok(line)
    }

    /// Reads a line that ran in `folder`. The value of a flag that clang lacks is among the inputs.
    pub(crate) fn of_other_compiler(words: &[String], folder: &Path) -> Result<Self, Error> {
        let mut line = Self::default();
        let mut no_code = false;
        let mut words = expand_in(words, folder)?.into_iter().enumerate();
        while let Some((at, word)) = words.next() {
            let mut value = || {
                let missing = || InputError::MissingValue(word.clone());
                words.next().map(|next| next.1).ok_or_else(missing)
            };
            no_code |= NO_CODE.contains(&&*word);
            if word == "-c" {
                line.stage = Stage::Compile;
            } else if word == "-o" {
                line.output = Some(value()?.into());
            } else if let Some(path) = word.strip_prefix("-o") {
                line.output = Some(path.into());
            } else if word == "-" || !word.starts_with('-') {
                line.inputs.push(word.into());
                line.positions.push(at);
            } else {
                let value = WITH_VALUE.contains(&&*word).then(value).transpose()?;
                let list = if word.starts_with("-M") || word.starts_with("-Wp,-M") {
                    &mut line.dependency_flags
                } else {
                    &mut line.flags
                };
                list.extend([word].into_iter().chain(value));
            }
        }
        if no_code || line.inputs.is_empty() {
            line.stage = Stage::Other;
        }
        Ok(line)
    }

    /// Where `-c` puts the object of `source`.
    pub fn object_of(&self, source: &Path) -> PathBuf {
        let beside = || Path::new(source.file_name().unwrap_or_default()).with_extension("o");
        self.output.clone().unwrap_or_else(beside)
    }

    /// The flags that make clang write the dependency file that it would for `object`.
    pub fn dependency_flags(&self, object: &Path) -> Vec<String> {
        let given = &self.dependency_flags;
        let has = |start: &str| given.iter().any(|flag| flag.starts_with(start));
        let mut flags = given.clone();
        if (has("-MD") || has("-MMD")) && !has("-MF") {
            let rule = object.with_extension("d");
            flags.extend(["-MF".into(), rule.display().to_string()]);
        }
        if !flags.is_empty() && !has("-MT") && !has("-MQ") {
            flags.extend(["-MQ".into(), object.display().to_string()]);
        }
        flags
    }
}

/// Replaces each `@FILE` by the words in it.
pub(crate) fn expand(words: &[String]) -> Result<Vec<String>, Error> {
    expand_in(words, "".as_ref())
}

/// Like [`expand`], for a command that ran in `folder`.
pub(crate) fn expand_in(words: &[String], folder: &Path) -> Result<Vec<String>, Error> {
    let (mut done, mut left) = (Vec::new(), words.iter().rev().cloned().collect::<Vec<_>>());
    let mut files = 0;
    while let Some(word) = left.pop() {
        let named = word.strip_prefix('@').map(|name| folder.join(name));
        let Some(path) = named.as_deref().filter(|path| path.is_file()) else {
            done.push(word);
            continue;
        };
        files += 1;
        if files > RESPONSE_FILES {
            return Err(Error::Input(InputError::ResponseFiles {
                path: path.into(),
                limit: RESPONSE_FILES,
            }));
        }
        let text = ucsan_model::files::read(path).map_err(InputError::File)?;
        let inside = shlex::split(&text).ok_or_else(|| InputError::OpenQuote(path.into()))?;
        left.extend(inside.into_iter().rev());
    }
    Ok(done)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<CompilerLine, Error> {
        CompilerLine::parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn values_are_not_taken_for_inputs() {
        let line = parse("-I inc -include pre.h -c src/a.c -MMD -o out/a.o -D X").unwrap();
        assert_eq!(line.stage, Stage::Compile);
        assert_eq!(line.inputs, [Path::new("src/a.c")]);
        assert_eq!(line.flags, ["-I", "inc", "-include", "pre.h", "-D", "X"]);
        assert_eq!(
            line.dependency_flags(&line.object_of(&line.inputs[0])),
            ["-MMD", "-MF", "out/a.d", "-MQ", "out/a.o"]
        );
    }

    #[test]
    fn stages_are_told_apart() {
        assert_eq!(parse("a.o b.c -oprog").unwrap().stage, Stage::Link);
        for line in ["-E -c a.c", "-MM a.c", "-v", "-print-search-dirs"] {
            assert_eq!(parse(line).unwrap().stage, Stage::Other, "{line}");
        }
        assert!(parse("a.c -o").is_err() && parse("-c a.c b.c -o x.o").is_err());
    }

    #[test]
    fn response_files_are_expanded_within_a_limit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("words");
        let word = [format!("@{}", path.display())];
        std::fs::write(&path, "'a b.c'\r\n-DX").unwrap();
        assert_eq!(expand(&word).unwrap(), ["a b.c", "-DX"]);
        std::fs::write(&path, &word[0]).unwrap();
        let message = expand(&word).unwrap_err().to_string();
        assert!(message.contains("name itself"));
    }
}
