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

impl From<ucsan_setup::Error> for Failure {
    fn from(error: ucsan_setup::Error) -> Self {
        match error {
            ucsan_setup::Error::Build(error) => error.into(),
            other => Self::usage(other),
        }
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

impl From<ucsan_findings::Error> for Failure {
    fn from(error: ucsan_findings::Error) -> Self {
        match error {
            ucsan_findings::Error::Build(error) => error.into(),
            ucsan_findings::Error::Explorer(error) => error.into(),
            other => Self::usage(other),
        }
    }
}

impl From<ucsan_scan::Error> for Failure {
    fn from(error: ucsan_scan::Error) -> Self {
        match error {
            ucsan_scan::Error::Findings(error) => error.into(),
            other => Self::usage(other),
        }
    }
}

impl From<ucsan_trials::Error> for Failure {
    fn from(error: ucsan_trials::Error) -> Self {
        match error {
            ucsan_trials::Error::Setup(error) => error.into(),
            ucsan_trials::Error::Explorer(error) => error.into(),
            ucsan_trials::Error::Findings(error) => error.into(),
        }
    }
}
