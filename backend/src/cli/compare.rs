//! `passtrail compare`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err("`compare` is not built yet".into())
}
