//! Sanitizer configurations, in MSET's XML format.

mod xml;

use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use ucsan_sanitizer_configs::CONFIGS;

use crate::error::{Absence, Error, Fault};
use xml::Element;

/// How to build and run programs under one sanitizer, and how to read their exit values.
#[derive(Clone, Debug)]
pub struct Config {
    pub name: String,
    pub description: Option<String>,
    /// How to get the sanitizer.
    pub install: Option<String>,
    /// Tags that were ignored, each with its file and line.
    pub warnings: Vec<String>,
    pub(crate) sanitized: Commands,
    pub(crate) baseline: Commands,
    pub(crate) values: ExitValues,
    pub(crate) timeout: Duration,
    pub(crate) address_mask: String,
    pub(crate) max_object_size: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Commands {
    pub(crate) compile: String,
    /// Further commands that prepare the binary.
    pub(crate) after: Vec<String>,
    pub(crate) run: String,
    pub(crate) run_env: Vec<(String, String)>,
}

/// What a run's exit code or signal number means. No two meanings share a value.
#[derive(Clone, Debug)]
pub(crate) struct ExitValues {
    pub(crate) detected: Vec<i32>,
    pub(crate) not_detected: i32,
    pub(crate) precondition: i32,
    pub(crate) timeout: i32,
    pub(crate) incompatible: i32,
}

/// The tags that each tag may hold.
const SCHEMA: [(&str, &str); 5] = [
    (
        "sanitizer",
        "name description install setup setup_baseline run run_baseline run_env_args \
         address_mask max_object_size bug_detected_exit_values bug_not_detected_exit_value \
         precondition_not_met_exit_value timeout_exit_value timeout_seconds",
    ),
    ("setup", "compile_cmd cmd"),
    ("setup_baseline", "compile_cmd cmd"),
    ("run_env_args", "env_var"),
    ("bug_detected_exit_values", "value"),
];

impl Config {
    /// The names of the configurations that come with the program.
    pub fn shipped() -> impl Iterator<Item = &'static str> {
        CONFIGS.iter().map(|(name, _)| *name)
    }

    /// Loads a shipped configuration by its name, or any other by its path.
    pub fn load(name_or_path: &Path) -> Result<Self, Error> {
        let name = name_or_path.to_string_lossy();
        if let Some((name, text)) = CONFIGS.iter().find(|(known, _)| *known == name) {
            Self::parse(text, &PathBuf::from(format!("{name}.xml")))
        } else if name_or_path.exists() || name.contains(['/', '.']) {
            Self::parse(&ucsan_model::files::read(name_or_path)?, name_or_path)
        } else {
            Err(Error::UnknownSanitizer {
                name: name.into_owned(),
                known: Self::shipped().join(", "),
            })
        }
    }

    /// Parses XML. `path` only names it in messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        let root = xml::parse(text).map_err(|fault| fault.in_file(path))?;
        let mut config = Self::from_root(&root).map_err(|fault| fault.in_file(path))?;
        warn_of_unknown_tags(&root, path, &mut config.warnings);
        Ok(config)
    }

    pub(crate) fn missing(&self, problem: Absence) -> Error {
        Error::Missing {
            sanitizer: self.name.clone(),
            problem,
            install: self.install.clone(),
        }
    }

    fn from_root(root: &Element) -> Result<Self, Fault> {
        if root.tag != "sanitizer" {
            return Err(root.fault("is not a configuration, which starts with <sanitizer>"));
        }
        let prose = |tag| Ok(root.optional(tag)?.map(|element| one_line(&element.text)));
        let expression = |tag, default: &str| match root.optional(tag)? {
            Some(element) => element.content().map(one_line),
            None => Ok(default.to_owned()),
        };
        let name = one_line(root.required("name")?.content()?);
        let mut sanitized = commands(root, "setup", "run")?;
        sanitized.run_env = environment(root)?;
        let timeout = match root.optional("timeout_seconds")? {
            Some(element) => element.number(1, 1_000_000)?,
            None => 60,
        };
        Ok(Self {
            name,
            description: prose("description")?,
            install: prose("install")?,
            warnings: Vec::new(),
            sanitized,
            baseline: commands(root, "setup_baseline", "run_baseline")?,
            values: exit_values(root)?,
            timeout: Duration::from_secs(timeout.unsigned_abs().into()),
            address_mask: expression("address_mask", "0xFFFFFFFFFFFF")?,
            max_object_size: expression("max_object_size", "536870912")?,
        })
    }
}

/// Undoes the wrapping of a long line, with or without backslashes, and the no-break spaces that
/// come with text from a web page.
fn one_line(text: &str) -> String {
    let text = text.replace('\u{a0}', " ");
    let lines = text.lines().map(str::trim);
    let lines = lines.map(|line| line.strip_suffix('\\').unwrap_or(line).trim_end());
    lines.filter(|line| !line.is_empty()).join(" ")
}

fn commands(root: &Element, setup: &str, run: &str) -> Result<Commands, Fault> {
    let with_tokens = |element: &Element, tokens: &[&str]| {
        let command = one_line(element.content()?);
        for token in tokens {
            if !command.contains(&format!("${token}"))
                && !command.contains(&format!("${{{token}}}"))
            {
                let problem = format!("lacks ${token}; put it where that file's path belongs");
                return Err(element.fault(problem));
            }
        }
        Ok(command)
    };
    let setup = root.required(setup)?;
    let compile = setup.required("compile_cmd")?;
    let after = setup.all("cmd").map(|cmd| cmd.text.trim().to_owned());
    Ok(Commands {
        compile: with_tokens(compile, &["SOURCE_FILE", "GENERATED_BINARY"])?,
        after: after.collect(),
        run: with_tokens(root.required(run)?, &["GENERATED_BINARY"])?,
        run_env: Vec::new(),
    })
}

fn environment(root: &Element) -> Result<Vec<(String, String)>, Fault> {
    let mut environment = Vec::new();
    for variable in root
        .all("run_env_args")
        .flat_map(|list| list.all("env_var"))
    {
        let name = variable.name.clone().unwrap_or_default();
        if name.is_empty() || name.contains('=') {
            let problem = "lacks a usable name; write <env_var name=\"NAME\">VALUE</env_var>";
            return Err(variable.fault(problem));
        }
        environment.push((name, variable.text.trim().to_owned()));
    }
    Ok(environment)
}

fn exit_values(root: &Element) -> Result<ExitValues, Fault> {
    let mut taken = Vec::new();
    let mut single = |tag, default| {
        let element = root.optional(tag)?;
        let value = element.map_or(Ok(default), |element| element.number(0, 255))?;
        if taken.contains(&value) {
            return Err(clash(element.unwrap_or(root), value));
        }
        taken.push(value);
        Ok(value)
    };
    let not_detected = single("bug_not_detected_exit_value", 42)?;
    let precondition = single("precondition_not_met_exit_value", 43)?;
    let timeout = single("timeout_exit_value", 41)?;
    let mut detected = Vec::new();
    for element in root
        .all("bug_detected_exit_values")
        .flat_map(|list| list.all("value"))
    {
        match element.number(0, 255)? {
            value if taken.contains(&value) => return Err(clash(element, value)),
            value => detected.push(value),
        }
    }
    if detected.is_empty() && !taken.contains(&44) {
        detected.push(44);
    }
    let incompatible = (45..=255).find(|value| !taken.contains(value) && !detected.contains(value));
    Ok(ExitValues {
        incompatible: incompatible
            .ok_or_else(|| root.fault("uses every exit value from 45 on; leave one free"))?,
        detected,
        not_detected,
        precondition,
        timeout,
    })
}

fn clash(element: &Element, value: i32) -> Fault {
    element.fault(format!(
        "gives the exit value {value} a second meaning; choose another value"
    ))
}

fn warn_of_unknown_tags(parent: &Element, path: &Path, warnings: &mut Vec<String>) {
    let known = SCHEMA.iter().find(|(tag, _)| *tag == parent.tag);
    let known = known.map_or("", |(_, tags)| tags);
    for child in &parent.children {
        if known.split(' ').any(|tag| tag == child.tag) {
            warn_of_unknown_tags(child, path, warnings);
        } else {
            let place = format!("{}:{}", path.display(), child.line);
            let problem = format!("<{}> means nothing inside <{}>", child.tag, parent.tag);
            warnings.push(format!("{place}: {problem} and is ignored"));
        }
    }
}
