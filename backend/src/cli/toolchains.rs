//! `passtrail toolchains`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`toolchains` is not built yet".into())
}
