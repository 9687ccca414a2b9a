//! What a running program uses, read from `/proc`.

use std::fs;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Resident bytes that no file backs.
    pub memory: u64,
    pub threads: u32,
}

/// A process that has ended uses nothing.
pub fn of_process(process: u32) -> Usage {
    let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let field = |name: &str| {
        let value = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
        value.and_then(|value| value.parse::<u64>().ok()).unwrap_or(0)
    };
    Usage { memory: (field("RssAnon:") + field("RssShmem:")) * 1024, threads: field("Threads:") as u32 }
}

/// The jail lets no process leave its group.
pub fn of_group(group: u32) -> Usage {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    // SAFETY: takes a plain integer.
    let members =
        processes.filter(|&process| process == group || unsafe { libc::getpgid(process as i32) } == group as i32);
    members.map(of_process).fold(Usage::default(), |sum, one| Usage {
        memory: sum.memory + one.memory,
        threads: sum.threads + one.threads,
    })
}
