//! `passtrail reduce`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`reduce` is not built yet".into())
}
