//! The table that opens `docs/performance.md`. Each part adds its rows, and it is printed after the last.

use std::sync::Mutex;

static ROWS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The row also goes to stderr at once, in case a later part fails.
pub fn add(part: &str, what: &str, target: &str, measured: String) {
    eprintln!("{part}: {what}: {measured} (target {target})");
    ROWS.lock().expect("no panic").push(format!("| `{part}` | {what} | {target} | {measured} |"));
}

pub fn print() {
    println!("\n## Summary\n\n| part | what | target | measured |\n| --- | --- | --- | --- |");
    ROWS.lock().expect("no panic").iter().for_each(|row| println!("{row}"));
}
