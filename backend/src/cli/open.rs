//! `passtrail open`: a server of one's own, with a database that ends with it.

use std::error::Error;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use trail::Trail;

use super::toolchains::ToolchainArgs;
use super::{Exit, Outcome};
use crate::server::config::{self, Config, Database, Limits};
use crate::server::{self, Purpose, Server};

#[derive(clap::Args)]
pub struct Args {
    /// A file that `passtrail trace --output` saved, or that a page downloaded
    #[arg(value_name = "FILE.trail")]
    file: PathBuf,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = config::address)]
    listen: SocketAddr,
    /// Only print the page's address
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    toolchains: ToolchainArgs,
}

pub fn run(args: Args) -> Outcome {
    let trail = Arc::new(read(&args.file).map_err(|error| format!("{}: {error}", args.file.display()))?);
    let folder = tempfile::Builder::new().prefix("passtrail-").tempdir()?;
    let database = Database::Sqlite(folder.path().join("passtrail.db"));
    let limits = <Limits as clap::Parser>::try_parse_from(["passtrail"])?;
    let config =
        Config { listen: args.listen, public_url: None, behind_proxy: false, without_jail: Default::default(), limits };

    server::start_logging("warn");
    server::block_on(async {
        let server = Server::start(config, &database, args.toolchains.config(), Purpose::Open).await?;
        let id = server.state.put_trail(&trail).await.map_err(|problem| problem.body.detail)?;
        let url = format!("{}/t/{id}", server.url());
        println!("Passtrail is showing it at {url}");
        eprintln!("Press Ctrl-C to stop.");
        if !args.no_browser {
            show_in_browser(url);
        }
        crate::site::run(server).await;
        Ok(Exit::Done)
    })
}

fn read(file: &Path) -> Result<Trail, Box<dyn Error>> {
    let trail = Trail::open(fs::read(file)?)?;
    trail.verify()?;
    Ok(trail)
}

/// Without a desktop or a chosen browser, as over SSH, the printed address has to do.
fn show_in_browser(url: String) {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let desktop = || set("DISPLAY").or_else(|| set("WAYLAND_DISPLAY")).map(|_| "xdg-open".into());
    if let Some(browser) = set("BROWSER").or_else(desktop) {
        std::thread::spawn(|| Command::new(browser).arg(url).stdout(Stdio::null()).stderr(Stdio::null()).status());
    }
}
