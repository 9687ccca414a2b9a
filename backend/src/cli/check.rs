//! `passtrail check`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`check` is not built yet".into())
}
