//! The manual lists every cause.

use model::cause::Cause;
use testkit::in_checkout;

#[test]
fn the_manual_lists_every_cause() {
    let manual = std::fs::read_to_string(in_checkout("docs/causes.md")).unwrap();
    let missing: Vec<_> = Cause::ALL.iter().filter(|cause| !manual.contains(&format!("`{cause}`"))).collect();
    assert!(missing.is_empty(), "docs/causes.md lacks {missing:?}");
}
