//! `passtrail serve`.

use super::toolchains::ToolchainArgs;
use super::{Exit, Outcome};
use crate::server::config::{Config, DatabaseArg};
use crate::server::{self, Purpose, Server};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArg,
    #[command(flatten)]
    toolchains: ToolchainArgs,
    #[command(flatten)]
    config: Config,
}

pub fn run(args: Args) -> Outcome {
    server::start_logging("info");
    let database = args.database.resolve()?;
    server::block_on(async {
        let server = Server::start(args.config, &database, args.toolchains.config(), Purpose::Serve).await?;
        tracing::info!(listen = %server.state.config().listen, %database, "serving");
        println!("Passtrail is serving at {}", server.url());
        crate::site::run(server).await;
        Ok(Exit::Done)
    })
}
