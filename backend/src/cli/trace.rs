//! `passtrail trace`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`trace` is not built yet".into())
}
