//! What each class that is tracked on request costs, beside plain `opt` on the same IR.

use testkit::corpus;

use crate::files::Input;
use crate::{measure, summary};

/// Each class, and the flags for clang that give it something to follow.
const CLASSES: [(&str, &[&str]); 4] =
    [("flags", &[]), ("instructions", &[]), ("dbg", &["-gline-tables-only"]), ("variables", &["-g"])];

pub fn each_class() {
    println!("| class | input | wall ratio without it | with it | CPU ratio with it |");
    println!("| --- | --- | --: | --: | --: |");
    let mut measured = Vec::new();
    for (class, flags) in CLASSES {
        let ratios = [corpus::zlib_file("deflate.c"), corpus::zlib_file("inflate.c"), corpus::cpp()].map(|source| {
            let input = Input::new(&source, flags);
            let [plain, off, on] =
                measure::in_turns([input.opt(), input.trace(&[]), input.trace(&["--track", class])], 3);
            let (without, with, cpu) = (off.wall / plain.wall, on.wall / plain.wall, on.cpu / plain.cpu);
            println!("| `{class}` | {} | {without:.2} | {with:.2} | {cpu:.2} |", input.name);
            with
        });
        measured.push(format!("`{class}` {:.2}x", ratios.into_iter().fold(0.0, f64::max)));
    }
    summary::add("classes", "a trace with one more class, on the worst of three files", "2.5x", measured.join(", "));
}
