//! Keeps explored code from changing files, opening sockets, and starting or signalling processes.
//!
//! There are two seccomp filters. The outer one is in place before the executable is loaded and
//! lists all that is allowed. The process that makes the runs adds the inner one, which takes away
//! what only the loader and the fork server need. The fast tier forks after the program's own
//! constructors have run, so its inner filter asks for a key with those calls instead. Whatever is refused fails with `EPERM`.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch,
};
use ucsan_runtime::abi::{SOCKET_DESCRIPTOR, c};

use crate::error::{Error, InternalError};

/// Calls that affect nothing outside the process.
const HARMLESS: &[c_long] = &[
    SYS_read,
    SYS_readv,
    SYS_pread64,
    SYS_lseek,
    SYS_close,
    SYS_stat,
    SYS_fstat,
    SYS_lstat,
    SYS_newfstatat,
    SYS_statx,
    SYS_access,
    SYS_faccessat,
    SYS_faccessat2,
    SYS_readlink,
    SYS_readlinkat,
    SYS_getdents64,
    SYS_getcwd,
    SYS_mmap,
    SYS_munmap,
    SYS_mremap,
    SYS_mprotect,
    SYS_brk,
    SYS_mincore,
    SYS_rt_sigreturn,
    SYS_exit,
    SYS_exit_group,
    SYS_sched_yield,
    SYS_sched_getaffinity,
    SYS_getpid,
    SYS_getppid,
    SYS_gettid,
    SYS_getuid,
    SYS_geteuid,
    SYS_getgid,
    SYS_getegid,
    SYS_uname,
    SYS_sysinfo,
    SYS_clock_gettime,
    SYS_clock_getres,
    SYS_gettimeofday,
    SYS_time,
    SYS_times,
    SYS_getrusage,
    SYS_getrlimit,
    SYS_getrandom,
    SYS_memfd_create,
];

/// Calls that a process needs in order to start, and that would let a run escape its timer.
const STARTING: &[c_long] = &[
    SYS_execve,
    SYS_arch_prctl,
    SYS_set_tid_address,
    SYS_set_robust_list,
    SYS_rseq,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_sigaltstack,
    SYS_setitimer,
];

const LARGEST_FILE: rlim_t = 256 << 20;

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// Rules that match if an argument, under a mask, has any one of some values.
fn argument(index: u8, mask: c_int, values: &[c_int]) -> Result<Vec<SeccompRule>, BackendError> {
    let rule = |&value: &c_int| {
        let test = SeccompCmpOp::MaskedEq((mask as u32).into());
        let value = (value as u32).into();
        let condition = SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value)?;
        SeccompRule::new(vec![condition])
    };
    values.iter().map(rule).collect()
}

fn compile(
    rules: Rules,
    on_match: SeccompAction,
    otherwise: SeccompAction,
) -> Result<BpfProgram, InternalError> {
    SeccompFilter::new(rules, otherwise, on_match, TargetArch::x86_64)
        .and_then(TryInto::try_into)
        .map_err(InternalError::Filter)
}

const REFUSE: SeccompAction = SeccompAction::Errno(EPERM as u32);

/// Keeps the descriptors from `first` on from a program that is started, and says whether the
/// kernel can. What our own parent left open might be a file that is open for writing.
pub(super) fn close_on_exec_from(first: u32) -> bool {
    // SAFETY: the call takes no pointer, and closes nothing in this process.
    unsafe { syscall(SYS_close_range, first, u32::MAX, CLOSE_RANGE_CLOEXEC) == 0 }
}

/// `serving` allows what a fork server needs.
pub(super) fn outer(serving: bool) -> Result<BpfProgram, InternalError> {
    let always = HARMLESS.iter().chain(STARTING);
    let mut rules: Rules = always.map(|&call| (call, Vec::new())).collect();
    let advice = [MADV_DONTNEED, MADV_FREE, MADV_NOHUGEPAGE, MADV_DONTDUMP];
    let controls = [PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, PR_SET_PDEATHSIG];
    let writing = O_ACCMODE | O_CREAT | O_TRUNC;
    let mut outputs = argument(0, -1, &[STDOUT_FILENO, STDERR_FILENO, SOCKET_DESCRIPTOR])?;
    // With nothing inherited and nothing opened for writing, any other descriptor that can be
    // written to is a file in memory, as programs of calls make them.
    if close_on_exec_from(u32::MAX) {
        let test = |test, bound: c_int| {
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, test, bound as u64)
        };
        outputs.push(SeccompRule::new(vec![
            test(SeccompCmpOp::Gt, STDERR_FILENO)?,
            test(SeccompCmpOp::Lt, SOCKET_DESCRIPTOR)?,
        ])?);
    }
    // Both halves of the new limit's address must be zero, so that it only reads the limits.
    let no_new_limit = SeccompCondition::new(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)
        .and_then(|test| SeccompRule::new(vec![test]));
    rules.extend([
        (SYS_open, argument(1, writing, &[O_RDONLY])?),
        (SYS_openat, argument(2, writing, &[O_RDONLY])?),
        (SYS_write, outputs.clone()),
        (SYS_writev, outputs),
        (SYS_futex, argument(1, FUTEX_CMD_MASK, &[FUTEX_WAKE])?),
        (SYS_madvise, argument(2, -1, &advice)?),
        (SYS_prctl, argument(0, -1, &controls)?),
        (SYS_prlimit64, vec![no_new_limit?]),
    ]);
    if serving {
        let plain_fork = CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD;
        rules.insert(SYS_clone, argument(0, -1, &[plain_fork])?);
        rules.insert(SYS_wait4, Vec::new());
    } else {
        // An `abort` that may not raise its signal ends with a fault. Since glibc 2.41 it blocks all
        // signals first, and then no sanitizer could report that. Nor may a mask be set: the one that
        // glibc goes on to restore was never saved.
        let mut masks = argument(0, -1, &[SIG_UNBLOCK])?;
        let only_asks = SeccompCondition::new(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)?;
        masks.push(SeccompRule::new(vec![only_asks])?);
        rules.insert(SYS_rt_sigprocmask, masks);
    }
    compile(rules, SeccompAction::Allow, REFUSE)
}

/// Refuses the calls that only a server needs, if they match one of `rules`, or if there are none.
fn taking_away(rules: &[SeccompRule]) -> Result<BpfProgram, InternalError> {
    let taken = STARTING.iter().chain(&[SYS_clone, SYS_wait4, SYS_prctl]);
    let rules = taken.map(|&call| (call, rules.to_vec())).collect();
    compile(rules, REFUSE, SeccompAction::Allow)
}

pub(super) fn inner() -> Result<BpfProgram, InternalError> {
    taking_away(&[])
}

/// The inner filter of the fast tier. Its server passes the key as a sixth argument, which none of
/// these calls has.
pub(crate) fn keyed_filter() -> Result<BpfProgram, InternalError> {
    let length = SeccompCmpArgLen::Qword;
    let lacks_key = SeccompCondition::new(5, length, SeccompCmpOp::Ne, c::UCSAN_FAST_KEY)?;
    taking_away(&[SeccompRule::new(vec![lacks_key])?])
}

/// Writes a filter as the kernel takes it, and returns the number of its steps.
pub(crate) fn write_filter(filter: &BpfProgram, words: &mut [u64]) -> u32 {
    for (word, step) in words.iter_mut().zip(filter) {
        *word = u64::from(step.code)
            | u64::from(step.jt) << 16
            | u64::from(step.jf) << 24
            | u64::from(step.k) << 32;
    }
    filter.len() as u32
}

/// Installs a filter once all else about the child is set up, so call this last.
pub(super) fn apply(command: &mut Command, filter: BpfProgram) {
    // SAFETY: between fork and exec this only makes system calls, on memory that it owns.
    unsafe {
        command.pre_exec(move || {
            // A file in memory counts towards no other limit. A write past this one just fails.
            let limit = rlimit {
                rlim_cur: LARGEST_FILE,
                rlim_max: LARGEST_FILE,
            };
            setrlimit(RLIMIT_FSIZE, &limit);
            signal(SIGXFSZ, SIG_IGN);
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::from_raw_os_error(REFUSED))
        });
    }
}

/// The error with which starting a process fails if the kernel refuses the filter.
pub(super) const REFUSED: c_int = EKEYREJECTED;

/// Makes a command run as explored code does: it can read files and write to its standard output
/// and error, and can neither change anything nor start another process.
pub fn confine(command: &mut Command) -> Result<(), Error> {
    // SAFETY: between fork and exec this makes one system call.
    unsafe {
        command.pre_exec(|| {
            close_on_exec_from(3);
            Ok(())
        });
    }
    apply(command, outer(false)?);
    Ok(())
}
