//! A configuration's commands, fitted to this machine.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::{Itertools, chain};

use super::driver::Jobs;
use super::settings::{Settings, Side};
use super::shell::{self, Variables};
use super::tools;
use crate::{Absence, Config, Error};

/// The sanitizers whose runtime is a large static library, which lld links much sooner, and the
/// variable through which their slow symbolizer is turned off.
const QUICKENED: [(&str, Option<&str>); 3] = [
    ("-fsanitize=address", Some("ASAN_OPTIONS")),
    ("-fsanitize=hwaddress", Some("HWASAN_OPTIONS")),
    ("-fsanitize=scudo", None),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Recipe {
    /// Shell commands. The first is the compiler's.
    build: Vec<String>,
    /// What the first command comes to, if that is known.
    pub(super) jobs: Option<Jobs>,
    run: Vec<String>,
    run_env: Vec<(String, String)>,
    variables: Variables,
}

/// One command, ready to start.
pub(super) struct Step {
    pub(super) command: Command,
    /// Its first word.
    pub(super) program: OsString,
}

impl Step {
    fn new(mut command: Command, variables: &Variables) -> Self {
        command.envs(variables);
        let program = command.get_program().to_owned();
        Self { command, program }
    }
}

impl Recipe {
    pub(super) fn new(config: &Config, side: Side, settings: &Settings) -> Result<Self, Error> {
        let commands = match side {
            Side::Sanitized => &config.sanitized,
            Side::Baseline => &config.baseline,
        };
        let values = &config.values;
        let macros = [
            format!("-DTEST_CASE_SUCCESSFUL_VALUE={}", values.not_detected),
            format!("-DPRECONDITIONS_FAILED_VALUE={}", values.precondition),
            format!("-DINCOMPATIBLE_VALUE={}", values.incompatible),
            format!("-DADDR_MASK={}", config.address_mask),
            format!("-DMAX_OBJECT_SIZE={}", config.max_object_size),
        ]
        .map(|definition| shell::quote(&definition.into()));
        let compile = format!("{} {}", commands.compile, macros.join(" "));
        let sanitizers = env::var_os("MSET_SANITIZERS").unwrap_or_else(|| "sanitizers".into());
        let mut recipe = Self {
            build: chain([&compile], &commands.after)
                .map(|line| fit(line))
                .collect(),
            jobs: None,
            run: commands.run.split_whitespace().map(str::to_owned).collect(),
            run_env: commands.run_env.clone(),
            variables: Variables::from([
                ("CARGO_UCSAN", tools::cargo_ucsan().into()),
                ("MSET_SANITIZERS", sanitizers),
                ("MSET_SCRIPTS", settings.out.join("scripts").into()),
            ]),
        };
        if settings.builds() && recipe.build.iter().any(|line| line.contains("MSET_CC")) {
            let clang = match &settings.cc {
                Some(cc) => tools::find(cc).ok_or_else(|| Absence::ChosenClang(cc.clone())),
                None => tools::find_any_version("clang").ok_or(Absence::Clang),
            };
            let clang = clang.map_err(|absence| config.missing(absence))?;
            recipe.variables.insert("MSET_CC", clang.into());
        }
        Ok(recipe)
    }

    /// Whether the compile command is one call of clang, to which arguments can be added.
    fn calls_clang(&self) -> bool {
        let compiler = self.compiler();
        let name = compiler.rsplit('/').next().unwrap_or_default();
        let is_clang = name.starts_with("clang") || self.build[0].starts_with("$MSET_CC ");
        let syntax = [";", "&", "|", "<", ">", "#", "`", "$("];
        is_clang && !syntax.iter().any(|text| self.build[0].contains(text))
    }

    /// A recipe whose build prints what clang's driver would run.
    pub(super) fn dry_run(&self) -> Option<Self> {
        self.calls_clang().then(|| Self {
            build: vec![format!("{} -###", self.build[0])],
            ..self.clone()
        })
    }

    /// The same recipe with lld and without the symbolizer, where the configuration leaves those
    /// choices open and neither can change a verdict.
    pub(super) fn with_shortcuts(&self) -> Self {
        let compile = &self.build[0];
        let mut quick = self.clone();
        let is_used = |(flag, _): &&(&str, _)| compile.split_whitespace().any(|word| word == *flag);
        let Some((_, options)) = QUICKENED.iter().find(is_used) else {
            return quick;
        };
        let picks_linker = ["-fuse-ld", "--ld-path", "-flto", " -B"];
        if self.calls_clang()
            && !picks_linker.iter().any(|text| compile.contains(text))
            && let Some(lld) = tools::find_any_version("ld.lld")
        {
            quick.build[0] += " --ld-path=$MSET_LLD -Wl,--threads=1,-O0";
            quick.variables.insert("MSET_LLD", lld.into());
        }
        if let Some(name) = options {
            let configured = self.run_env.iter().rfind(|(key, _)| key == name);
            let old = match configured {
                Some((_, value)) => value.clone(),
                None => env::var(name).unwrap_or_default(),
            };
            // Suppressions are matched against symbols.
            let needs_symbols = ["symbolize", "suppressions", "include"];
            if !needs_symbols.iter().any(|word| old.contains(word)) {
                let new = format!("symbolize=0:{old}");
                quick.run_env.retain(|(key, _)| key != name);
                quick
                    .run_env
                    .push((name.to_string(), new.trim_end_matches(':').into()));
            }
        }
        quick
    }

    fn variables(&self, source: &Path, binary: &Path) -> Variables {
        let mut variables = self.variables.clone();
        variables.insert("SOURCE_FILE", source.into());
        variables.insert("GENERATED_BINARY", binary.into());
        variables
    }

    fn first_word(&self, command: &str) -> OsString {
        let word = command.split_whitespace().next().unwrap_or_default();
        shell::expand(word.trim_matches(['"', '\'']), &self.variables)
    }

    /// The program that the compile command starts with.
    pub(super) fn compiler(&self) -> String {
        self.first_word(&self.build[0]).display().to_string()
    }

    pub(super) fn build_steps(&self, source: &Path, binary: &Path, scratch: &Path) -> Vec<Step> {
        let variables = self.variables(source, binary);
        let step = |line: &String| {
            let mut command = Command::new("/bin/sh");
            let script = shell::protect(line, &variables);
            command.args(["-c", &script]).envs(&variables);
            let program = self.first_word(line);
            Step { command, program }
        };
        let Some(jobs) = &self.jobs else {
            return self.build.iter().map(step).collect();
        };
        let direct = jobs.commands(source, &scratch.join("program.o"), binary);
        let direct = direct.map(|command| Step::new(command, &variables));
        chain(direct, self.build[1..].iter().map(step)).collect()
    }

    pub(super) fn run_step(&self, source: &Path, binary: &Path) -> Step {
        let variables = self.variables(source, binary);
        let expand = |word: &String| shell::expand(word, &variables);
        let mut step = Step::new(Command::new(expand(&self.run[0])), &variables);
        step.command.args(self.run[1..].iter().map(expand));
        for (name, value) in &self.run_env {
            step.command.env(name, expand(value));
        }
        step
    }

    /// Whether the file that the run command is given exists. It may be `binary` with a suffix.
    pub(super) fn is_built(&self, binary: &Path) -> bool {
        let variables = self.variables(binary, binary);
        self.run.iter().any(|word| {
            let path = shell::expand(&word[word.find('$').unwrap_or(0)..], &variables);
            word.contains("GENERATED_BINARY") && Path::new(&path).exists()
        })
    }

    /// Libraries that are to be preloaded by path. The loader would run on without a missing one.
    pub(super) fn preloads(&self) -> impl Iterator<Item = PathBuf> {
        let lists = self.run_env.iter().filter(|(name, _)| name == "LD_PRELOAD");
        lists
            .flat_map(|(_, list)| list.split([':', ' ']))
            .map(|entry| PathBuf::from(shell::expand(entry, &self.variables)))
            .filter(|path| path.components().count() > 1 && !path.to_string_lossy().contains('$'))
    }

    /// The build commands and then the run command, for a user to paste.
    pub(super) fn transcript(&self, source: &Path, binary: &Path) -> Vec<String> {
        let variables = self.variables(source, binary);
        let word = |word: &String| shell::quote(&shell::expand(word, &variables));
        let assign = |(name, value): &(String, String)| format!("{name}={}", word(value));
        let run = chain(self.run_env.iter().map(assign), self.run.iter().map(word)).join(" ");
        let spell_out = |line: &String| shell::spell_out(line, &variables);
        self.build.iter().map(spell_out).chain([run]).collect()
    }
}

/// Points plain `clang` at the chosen one, and an absent linker script at ours of that name.
fn fit(command: &str) -> String {
    let fit_word = |word: &str| {
        if word == "clang" {
            return Some("$MSET_CC".to_owned());
        }
        let start = word.rfind([',', '=']).map_or(0, |separator| separator + 1);
        let path = word[start..].strip_prefix("-T").unwrap_or(&word[start..]);
        let (script, _) = ucsan_sanitizer_configs::LINKER_SCRIPTS
            .iter()
            .find(|(name, _)| Path::new(path).ends_with(name))?;
        if path.contains(['$', '~', '"', '\'', '\\']) || Path::new(path).exists() {
            return None;
        }
        let option = match &word[..word.len() - path.len()] {
            // `-Wl,` would split our folder's path at a comma.
            "-Wl,-T," | "-Wl,-T" | "-Wl,--script=" => "-T ",
            option => option,
        };
        Some(format!("{option}$MSET_SCRIPTS/{script}"))
    };
    let words = command.split_inclusive(char::is_whitespace).map(|spaced| {
        let word = spaced.trim_end();
        fit_word(word).map_or_else(
            || spaced.to_owned(),
            |fitted| fitted + &spaced[word.len()..],
        )
    });
    words.collect()
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn clang_and_absent_scripts_are_replaced_and_nothing_else() {
        assert_eq!(
            fit("ccache clang  -Wl,-T,../none/after_text.ld my/clang clang-14 -Wl,-T,own.ld"),
            "ccache $MSET_CC  -T $MSET_SCRIPTS/after_text.ld my/clang clang-14 -Wl,-T,own.ld"
        );
        assert_eq!(
            fit("-Wl,-z,now,-T,before_bss.ld"),
            "-Wl,-z,now,-T,$MSET_SCRIPTS/before_bss.ld"
        );
        let present = "-Wl,-T,../../sanitizer_configs/after_text.ld";
        assert_eq!(fit(present), present);
    }
}
