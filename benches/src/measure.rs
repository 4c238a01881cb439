//! What commands cost, with every process that they wait for.

use std::io::{self, Seek};
use std::panic::resume_unwind;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub elapsed: Duration,
    pub processor: Duration,
    /// The resident size of the largest single process, the compiler included.
    pub peak_bytes: u64,
}

impl Cost {
    /// Runs `command`, which must succeed, adds what it cost, and returns what it printed.
    pub fn add(&mut self, command: &mut Command) -> Result<String> {
        let name = command.get_program().display().to_string();
        let mut log = tempfile::tempfile()?;
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?);
        let started = Instant::now();
        let child = command.spawn();
        let child = child.with_context(|| format!("cannot run {name}"))?.id();
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and both places are valid for the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            if libc::wait4(child as libc::pid_t, &mut status, 0, &mut usage) < 0 {
                return Err(io::Error::last_os_error().into());
            }
            usage
        };
        self.elapsed += started.elapsed();
        for time in [usage.ru_utime, usage.ru_stime] {
            self.processor += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        }
        self.peak_bytes = self.peak_bytes.max(usage.ru_maxrss as u64 * 1024);
        log.rewind()?;
        let output = io::read_to_string(log)?;
        ensure!(status == 0, "{name} failed:\n{output}");
        Ok(output)
    }
}

/// Pins this thread, and so all that it starts, to the core that it is on.
pub fn keep_to_one_core() -> Result<()> {
    keep_to(sched_getcpu())
}

fn keep_to(core: usize) -> Result<()> {
    let mut cores = CpuSet::new();
    cores.set(core);
    Ok(sched_setaffinity(None, &cores)?)
}

/// Does the jobs on `count` cores side by side, each job pinned to one. Results come in any order.
pub fn on_own_cores<Job: Sync, Done: Send>(
    count: usize,
    jobs: &[Job],
    work: impl Fn(&Job) -> Done + Sync,
) -> Result<Vec<Done>> {
    let allowed = sched_getaffinity(None)?;
    let cores: Vec<_> = (0..CpuSet::MAX_CPU)
        .filter(|&core| allowed.is_set(core))
        .collect();
    let most = cores.len();
    ensure!(
        count <= most,
        "there are {most} cores; use -j {most} or less"
    );
    let next = AtomicUsize::new(0);
    let worker = |core| {
        keep_to(core)?;
        let taken = std::iter::from_fn(|| jobs.get(next.fetch_add(1, Ordering::Relaxed)));
        anyhow::Ok(taken.map(&work).collect::<Vec<_>>())
    };
    thread::scope(|scope| {
        let start = |&core| scope.spawn(move || worker(core));
        let workers: Vec<_> = cores[..count].iter().map(start).collect();
        let mut done = Vec::new();
        for worker in workers {
            done.extend(worker.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(done)
    })
}
