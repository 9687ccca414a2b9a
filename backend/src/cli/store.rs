//! `passtrail store`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`store` is not built yet".into())
}
