//! `passtrail serve`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`serve` is not built yet".into())
}
