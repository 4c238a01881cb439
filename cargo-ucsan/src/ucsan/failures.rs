//! The exit code that each library's errors get.

use crate::shell::{Failure, Status};

fn of_build(error: &ucsan_build::Error) -> Status {
    use ucsan_build::Error::*;
    match error {
        Tool(_) | Input(_) | Output { .. } => Status::Usage,
        Compile { .. } | Link(_) => Status::Build,
        Cancelled => Status::Interrupted,
        Internal(_) => Status::Internal,
    }
}

impl From<ucsan_build::Error> for Failure {
    fn from(error: ucsan_build::Error) -> Self {
        Self::new(of_build(&error), error)
    }
}

impl From<ucsan_explorer::Error> for Failure {
    fn from(error: ucsan_explorer::Error) -> Self {
        match error {
            ucsan_explorer::Error::Internal(_) => Self::new(Status::Internal, error),
            _ => Self::usage(error),
        }
    }
}

impl From<ucsan_seeds::Error> for Failure {
    fn from(error: ucsan_seeds::Error) -> Self {
        Self::usage(error)
    }
}

impl From<ucsan_pipeline::config::ConfigError> for Failure {
    fn from(error: ucsan_pipeline::config::ConfigError) -> Self {
        Self::usage(error)
    }
}

impl From<ucsan_triage::Error> for Failure {
    fn from(error: ucsan_triage::Error) -> Self {
        match error {
            ucsan_triage::Error::Build(error) => error.into(),
            ucsan_triage::Error::Explorer(error) => error.into(),
            other => Self::usage(other),
        }
    }
}

impl From<ucsan_pipeline::Error> for Failure {
    fn from(error: ucsan_pipeline::Error) -> Self {
        match error {
            ucsan_pipeline::Error::Build(error) => error.into(),
            ucsan_pipeline::Error::Explorer(error) => error.into(),
            ucsan_pipeline::Error::Triage(error) => error.into(),
            other => Self::usage(other),
        }
    }
}

impl From<ucsan_testsuite::Error> for Failure {
    fn from(error: ucsan_testsuite::Error) -> Self {
        match error {
            ucsan_testsuite::Error::Pipeline(error) => error.into(),
            other => Self::usage(other),
        }
    }
}
