//! The manual lists every cause.

use model::cause::Cause;
use testkit::in_checkout;

#[test]
fn the_manual_lists_every_cause() {
    let manual = ["docs/causes.md", "docs/flags-and-variables.md"]
        .map(|page| std::fs::read_to_string(in_checkout(page)).unwrap())
        .concat();
    let missing: Vec<_> = Cause::ALL.iter().filter(|cause| !manual.contains(&format!("`{cause}`"))).collect();
    assert!(missing.is_empty(), "the manual lacks {missing:?}");
}
