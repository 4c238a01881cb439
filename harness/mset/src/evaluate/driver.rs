//! Clang's driver takes a fifth of a build just to start, and then runs the same two commands for
//! every program. It is asked for them once, with `-###`.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use itertools::Itertools;

/// The stem of the source and the name of the binary that the driver is asked about.
pub(super) const SOURCE_STEM: &str = "mset_probe_source";
pub(super) const BINARY_NAME: &str = "mset_probe_binary";

/// Stands on both sides of a blank in a word. No argument can hold it.
const MARK: char = '\0';

/// The compiler's and the linker's command line, with blanks for the files of one program.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Jobs([Vec<String>; 2]);

impl Jobs {
    /// Reads what `driver` printed about the probe files in `folder`.
    ///
    /// `None` unless that is one compilation by `driver` itself and one link, which depend on the
    /// program only through its files. So a wrapper that poses as clang is never bypassed.
    pub(super) fn parse(output: &str, driver: &Path, folder: &Path) -> Option<Self> {
        let lines = output.lines().filter(|line| line.starts_with(" \""));
        let [compile, link] = lines.map(shlex::split).collect_array()?;
        let [compile, link] = [compile?, link?];
        let same_program =
            Path::new(&compile[0]).canonicalize().ok()? == driver.canonicalize().ok()?;
        if !same_program || compile.get(1)? != "-cc1" || output.contains("error:") {
            return None;
        }
        let folder = folder.to_str()?;
        let object = compile.iter().skip_while(|word| *word != "-o").nth(1)?;
        let blanks = [
            (object.clone(), "object"),
            (format!("{folder}/{SOURCE_STEM}.c"), "source"),
            (format!("{folder}/{BINARY_NAME}"), "binary"),
            (format!("{SOURCE_STEM}.c"), "name"),
        ];
        let blank_out = |word: String| {
            let blank = |word: String, (text, name): &(String, &str)| {
                word.replace(text, &format!("{MARK}{name}{MARK}"))
            };
            blanks.iter().fold(word, blank)
        };
        let jobs = [compile, link].map(|job| job.into_iter().map(blank_out).collect::<Vec<_>>());
        let probe = [folder, SOURCE_STEM, BINARY_NAME];
        let mentions_probe = |word: &String| probe.iter().any(|text| word.contains(text));
        (!jobs.iter().flatten().any(mentions_probe)).then_some(Self(jobs))
    }

    pub(super) fn commands(&self, source: &Path, object: &Path, binary: &Path) -> [Command; 2] {
        let fill = |word: &String| -> OsString {
            let parts = word
                .split(MARK)
                .enumerate()
                .map(|(index, part)| match part {
                    _ if index % 2 == 0 => OsStr::new(part),
                    "object" => object.as_os_str(),
                    "source" => source.as_os_str(),
                    "binary" => binary.as_os_str(),
                    _ => source.file_name().unwrap_or_default(),
                });
            parts.collect()
        };
        self.0.each_ref().map(|job| {
            let mut command = Command::new(&job[0]);
            command.args(job[1..].iter().map(fill));
            command
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = r#"clang version 22
 "/bin/sh" "-cc1" "-DA=\"\$\"" "-main-file-name" "mset_probe_source.c" "-o" "/w/mset_probe_source-1.o" "/w/mset_probe_source.c"
 "ld" "-o" "/w/mset_probe_binary" "/w/mset_probe_source-1.o"
"#;

    fn parse(output: &str, driver: &str) -> Option<Jobs> {
        Jobs::parse(output, driver.as_ref(), "/w".as_ref())
    }

    #[test]
    fn the_blanks_are_filled_with_a_programs_files() {
        let jobs = parse(OUTPUT, "/bin/sh").unwrap();
        let commands = jobs.commands("/a b/x.c".as_ref(), "x.o".as_ref(), "x".as_ref());
        let [compile, link] = commands
            .each_ref()
            .map(|job| job.get_args().collect::<Vec<_>>());
        assert_eq!(
            compile,
            [
                "-cc1",
                "-DA=\"$\"",
                "-main-file-name",
                "x.c",
                "-o",
                "x.o",
                "/a b/x.c"
            ]
        );
        assert_eq!(link, ["-o", "x", "x.o"]);
    }

    #[test]
    fn anything_unusual_is_left_to_the_driver() {
        assert!(parse(OUTPUT, "/bin/ls").is_none());
        assert!(parse(&format!("{OUTPUT} \"strip\"\n"), "/bin/sh").is_none());
        assert!(parse(&OUTPUT.replace("-DA", "mset_probe_source.d"), "/bin/sh").is_none());
        assert!(parse(&OUTPUT[..OUTPUT.len() - 2], "/bin/sh").is_none());
    }
}
