//! `passtrail open`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`open` is not built yet".into())
}
