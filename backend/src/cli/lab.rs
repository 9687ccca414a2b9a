//! `passtrail lab`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`lab` is not built yet".into())
}
