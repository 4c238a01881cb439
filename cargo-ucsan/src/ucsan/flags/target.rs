//! The flags that name the code to explore.

use std::path::PathBuf;

use ucsan_build::Selection;
use ucsan_pipeline::scan::{Partition, Survey};
use ucsan_pipeline::{Request, Target};

use super::run_line::parse_run_line;
use crate::shell::{self, Failure};
use ucsan_pipeline::Pipeline;
use ucsan_testsuite::Suite;

/// The arguments that say what to build and where to start.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TargetFlags {
    /// Source or bitcode files, a JSON task file, a built executable, or the name of a bundled test
    #[arg(value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// The function to start at
    #[arg(long, value_name = "FUNCTION")]
    entry: Option<String>,
    /// A YAML file with the entry and the functions that really run
    #[arg(long, value_name = "FILE")]
    metadata: Option<PathBuf>,
    /// Flags for compiling and linking
    #[arg(last = true, value_name = "CLANG_ARGS")]
    clang_args: Vec<String>,
    #[command(flatten)]
    project: ProjectFlags,
}

#[derive(clap::Args)]
pub struct SurveyFlags {
    /// Set by the command whose `--tests` makes entries of them.
    #[arg(skip)]
    pub with_tests: bool,
    /// Source or bitcode files; with --build, --compile-commands or -p, the files whose functions to start at
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only functions whose name holds this text, or that a file of this name defines
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only the M-th of N shares, as in hash:2/4
    #[arg(long, value_name = "hash:M/N")]
    pub partition: Option<Partition>,
    #[command(flatten)]
    config: ConfigFlag,
    /// Flags for compiling and linking
    #[arg(last = true, value_name = "CLANG_ARGS")]
    clang_args: Vec<String>,
    #[command(flatten)]
    project: ProjectFlags,
}

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The file of contracts and accepted findings [default: the nearest ucsan.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Project")]
struct ProjectFlags {
    /// A package of the cargo project, or one that it depends on
    #[arg(short, long = "package", value_name = "NAME[@VERSION]")]
    packages: Vec<String>,
    /// Every member of the workspace
    #[arg(long)]
    workspace: bool,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Features to turn on
    #[arg(short = 'F', long, value_name = "LIST")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// Fail if Cargo.lock is missing or out of date
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// A compile_commands.json, or its folder, for a project that cargo does not build
    #[arg(long, value_name = "FILE", conflicts_with_all = ["packages", "workspace", "manifest_path"])]
    compile_commands: Option<PathBuf>,
    /// A shell command that builds the project, such as 'make -j2', whose compilations are recorded
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["packages", "workspace", "manifest_path", "compile_commands"])]
    build: Option<String>,
    /// A public header of a C or C++ library, or a folder of them
    #[arg(long, value_name = "PATH")]
    public: Vec<PathBuf>,
}

impl ProjectFlags {
    fn request(self) -> Result<Request, Failure> {
        Ok(Request {
            folder: shell::working_folder()?,
            compile_commands: self.compile_commands,
            build: self.build,
            public: self.public,
            packages: Selection {
                manifest_path: self.manifest_path,
                packages: self.packages,
                workspace: self.workspace,
                features: self.features,
                all_features: self.all_features,
                no_default_features: self.no_default_features,
                locked: self.locked,
                offline: self.offline,
            },
            ..Request::default()
        })
    }
}

impl TargetFlags {
    pub fn resolve(
        self,
        pipeline: &Pipeline<'_>,
        no_field_bounds: bool,
    ) -> Result<Target, Failure> {
        let request = Request {
            files: self.targets,
            entry: self.entry,
            metadata: self.metadata,
            clang_args: self.clang_args,
            no_field_bounds,
            ..self.project.request()?
        };
        let test = Suite::bundled(pipeline.out, parse_run_line).named_by(&request)?;
        Ok(request.one_target(pipeline, test)?)
    }
}

impl SurveyFlags {
    /// Builds the programs and lists their functions.
    pub fn survey(self, pipeline: &Pipeline<'_>, no_field_bounds: bool) -> Result<Survey, Failure> {
        let request = Request {
            files: self.files,
            filter: self.filter,
            tests: self.with_tests,
            clang_args: self.clang_args,
            no_field_bounds,
            ..self.project.request()?
        };
        Ok(Survey::new(
            pipeline,
            &request,
            self.config.config.as_deref(),
        )?)
    }
}
