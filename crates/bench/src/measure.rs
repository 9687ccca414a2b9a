//! Measures one run of a program, with the processes that it starts.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

pub const UNCAPPED: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    /// The sum of each process's own peak, in megabytes.
    pub memory: f64,
    /// Bytes written to stderr.
    pub printed: u64,
    /// It was stopped at the time cap.
    pub capped: bool,
}

pub fn run(command: &mut Command, cap: Duration) -> Cost {
    let start = Instant::now();
    #[expect(clippy::zombie_processes, reason = "wait4 reaps it, and gives what it used")]
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("the program starts");
    let (id, mut stderr) = (child.id().cast_signed(), child.stderr.take().expect("a pipe"));
    let ended = AtomicBool::new(false);
    thread::scope(|scope| {
        let watcher = scope.spawn(|| watch(id, start + cap, &ended));
        let printed = io::copy(&mut stderr, &mut io::sink()).expect("a readable pipe");
        ended.store(true, Ordering::Relaxed);
        // SAFETY: all zeros is a valid `rusage`.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: the process is our child, and both pointers are to live values.
        unsafe { libc::wait4(id, &raw mut status, 0, &raw mut usage) };
        let wall = start.elapsed().as_secs_f64();
        let (kilobytes, capped) = watcher.join().expect("the watcher ends");
        assert!(status == 0 || capped, "{command:?} failed");
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let memory = kilobytes.max(usage.ru_maxrss) as f64 / 1024.0;
        Cost { wall, cpu: seconds(usage.ru_utime) + seconds(usage.ru_stime), memory, printed, capped }
    })
}

/// The commands take turns, since the machine's speed drifts. Each one's run of median wall time counts.
pub fn in_turns<const N: usize>(mut commands: [Command; N], rounds: usize) -> [Cost; N] {
    let costs: Vec<_> = (0..rounds).map(|_| commands.each_mut().map(|command| run(command, UNCAPPED))).collect();
    std::array::from_fn(|command| {
        let mut own: Vec<_> = costs.iter().map(|round| round[command]).collect();
        *own.select_nth_unstable_by(rounds / 2, |one, other| one.wall.total_cmp(&other.wall)).1
    })
}

/// The value below which `share` of the values lie.
pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

/// The most memory that a running process has had.
pub fn peak_kilobytes(process: &str) -> Option<i64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

/// Gives the sum of the peaks in kilobytes, and whether it had to end the process.
fn watch(id: i32, deadline: Instant, ended: &AtomicBool) -> (i64, bool) {
    let mut peaks: HashMap<String, i64> = HashMap::new();
    while !ended.load(Ordering::Relaxed) {
        if Instant::now() > deadline {
            // SAFETY: takes plain integers, and the process has not been reaped.
            unsafe { libc::kill(id, libc::SIGKILL) };
            return (peaks.values().sum(), true);
        }
        let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
        let children: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
        for process in children.split_whitespace().chain([id.to_string().as_str()]) {
            peaks.extend(peak_kilobytes(process).map(|peak| (process.to_owned(), peak)));
        }
        thread::sleep(Duration::from_millis(10));
    }
    (peaks.values().sum(), false)
}
