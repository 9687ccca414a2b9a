//! The server's settings, from flags and the environment.

use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

#[derive(Clone, clap::Args)]
pub struct Config {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "PASSTRAIL_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    /// The address by which users reach the server, for links [default: the one in each request]
    #[arg(long, env = "PASSTRAIL_PUBLIC_URL", value_name = "URL", value_parser = origin)]
    pub public_url: Option<String>,
    /// Take each client's address and scheme from X-Forwarded-For and X-Forwarded-Proto
    #[arg(long, env = "PASSTRAIL_BEHIND_PROXY", value_parser = clap::builder::BoolishValueParser::new())]
    pub behind_proxy: bool,
    /// What a server that others can reach does on a kernel that cannot jail LLVM
    #[arg(long, env = "PASSTRAIL_WITHOUT_JAIL", value_name = "WHAT", value_enum, default_value_t)]
    pub without_jail: WithoutJail,
    #[command(flatten, next_help_heading = "Limits")]
    pub limits: Limits,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum WithoutJail {
    /// Say why, and stop
    #[default]
    Exit,
    /// Show saved traces, and answer each run with the reason
    Explain,
    /// Run LLVM all the same, with the server's own access to files and the network
    Trust,
}

#[derive(Clone, clap::Parser)]
#[command(about = None, long_about = None)]
#[group(id = "server-limits")]
pub struct Limits {
    /// The largest input
    #[arg(long, env = "PASSTRAIL_MAX_INPUT", value_name = "SIZE", default_value = "8MiB")]
    pub max_input: Size,
    /// The largest trace; a run stops there, and a larger upload is refused
    #[arg(long, env = "PASSTRAIL_MAX_TRACE", value_name = "SIZE", default_value = "64MiB")]
    pub max_trace: Size,
    /// How long one run may take, its analysis included
    #[arg(long, env = "PASSTRAIL_MAX_TIME", value_name = "TIME", default_value = "30s", value_parser = duration)]
    pub max_time: Duration,
    /// How much memory LLVM may take for one run; the analysis may take half as much
    #[arg(long, env = "PASSTRAIL_MAX_MEMORY", value_name = "SIZE", default_value = "1GiB")]
    pub max_memory: Size,
    /// The largest report; a longer one keeps its warnings, and has a `truncated` note
    #[arg(long, env = "PASSTRAIL_MAX_REPORT", value_name = "SIZE", default_value = "16MiB")]
    pub max_report: Size,
    /// Runs and other writes a minute, for each client address
    #[arg(long, env = "PASSTRAIL_RATE", value_name = "N", default_value_t = 1800, value_parser = positive())]
    pub rate: u32,
    /// Runs at one time [default: two for each core, and at least 4]
    #[arg(long, env = "PASSTRAIL_WORKERS", value_name = "N", value_parser = positive())]
    pub workers: Option<u32>,
    /// Runs that may wait for a worker
    #[arg(long, env = "PASSTRAIL_QUEUE", value_name = "N", default_value_t = 200)]
    pub queue: u32,
    /// How long an unshared trace is kept after its last use
    #[arg(long, env = "PASSTRAIL_KEEP", value_name = "TIME", default_value = "24h", value_parser = duration)]
    pub keep: Duration,
    /// Room for unshared traces; beyond it the least recently used expire early
    #[arg(long, env = "PASSTRAIL_MAX_UNSHARED", value_name = "SIZE", default_value = "4GiB")]
    pub max_unshared: Size,
    /// Room for snapshots; beyond it no new link is made
    #[arg(long, env = "PASSTRAIL_MAX_SHARED", value_name = "SIZE", default_value = "16GiB")]
    pub max_shared: Size,
    /// Room for classes and students' work; beyond it no new class is made
    #[arg(long, env = "PASSTRAIL_MAX_CLASSES", value_name = "SIZE", default_value = "1GiB")]
    pub max_classes: Size,
}

#[derive(Clone, clap::Args)]
pub struct DatabaseArg {
    /// sqlite://FILE or postgres://… [default: passtrail/passtrail.db in the user's data folder]
    #[arg(long, env = "PASSTRAIL_DATABASE", value_name = "URL", hide_env_values = true, global = true)]
    database: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(String),
}

/// Bytes, written as `512`, `64KiB`, `8MiB` or `1GiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

const SIZE_UNITS: [(&str, u64); 3] = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

impl Config {
    /// Whether only this machine's users can reach the server.
    pub fn is_private(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback() && !self.behind_proxy && self.public_url.is_none()
    }
}

impl Limits {
    pub fn workers(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.workers.map_or((2 * cores).max(4), |workers| workers as usize)
    }

    /// The threads that read traces for people, apart from the workers.
    pub fn readers(&self) -> usize {
        self.workers().max(4)
    }
}

impl DatabaseArg {
    /// Not left to clap, whose errors would repeat a password.
    pub fn resolve(&self) -> Result<Database, String> {
        let Some(url) = &self.database else {
            let data = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
            let data = data.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
            let data = data.ok_or("there is no home folder for the database; name one with --database")?;
            return Ok(Database::Sqlite(data.join("passtrail/passtrail.db")));
        };
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Database::Postgres(url.clone())),
            Some(("sqlite", rest)) => match rest.trim_end_matches("?mode=rwc") {
                "" | "//" | ":memory:" | "//:memory:" => Err("--database needs a file, as in sqlite://FILE".into()),
                path => Ok(Database::Sqlite(path.strip_prefix("//").unwrap_or(path).into())),
            },
            _ => Err("--database takes sqlite://FILE or postgres://USER:PASSWORD@HOST/NAME".into()),
        }
    }
}

/// Without the user, the password and the parameters, which can hold another.
impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Database::Sqlite(path) => write!(f, "sqlite://{}", path.display()),
            Database::Postgres(url) => match url.parse::<sqlx::postgres::PgConnectOptions>() {
                Ok(url) => {
                    write!(f, "postgres://{}:{}/{}", url.get_host(), url.get_port(), url.get_database().unwrap_or(""))
                }
                Err(_) => f.write_str("postgres://…"),
            },
        }
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = text.parse().ok().or_else(|| scaled(text, &SIZE_UNITS));
        bytes.filter(|&bytes| bytes > 0).map(Size).ok_or("write a size such as 500000, 64KiB, 8MiB or 1GiB")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match SIZE_UNITS.iter().find(|(_, bytes)| self.0.is_multiple_of(*bytes)) {
            Some((unit, bytes)) => write!(f, "{} {unit}", self.0 / bytes),
            None => write!(f, "{} bytes", self.0),
        }
    }
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = scaled(text, &[("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)]);
    let seconds = seconds.filter(|&seconds| (1..=u32::MAX.into()).contains(&seconds));
    seconds.map(Duration::from_secs).ok_or("write a time such as 30s, 5m, 24h or 7d")
}

fn scaled(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    units.iter().find_map(|(unit, scale)| text.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(*scale))
}

fn positive() -> impl clap::builder::TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..)
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("write an address with a port, such as 127.0.0.1:8080")
}

/// Empty stays empty, and the server takes that as unset: a compose file cannot pass a variable on in any other way.
fn origin(text: &str) -> Result<String, &'static str> {
    if text.is_empty() {
        return Ok(String::new());
    }
    match text.parse::<axum::http::Uri>().ok().as_ref().map(|url| (url.scheme_str(), url.authority(), url.path())) {
        Some((Some(scheme @ ("http" | "https")), Some(host), "/")) => Ok(format!("{scheme}://{host}").to_lowercase()),
        _ => Err("write a URL without a path, such as https://passtrail.example.org"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn database(url: &str) -> Result<Database, String> {
        DatabaseArg { database: Some(url.into()) }.resolve()
    }

    #[test]
    fn reads_sizes_and_times() {
        assert_eq!("8MiB".parse::<Size>().unwrap().to_string(), "8 MiB");
        assert_eq!("1000".parse(), Ok(Size(1000)));
        assert!("8MB".parse::<Size>().is_err() && "99999999999GiB".parse::<Size>().is_err());
        assert_eq!(duration("2h"), Ok(Duration::from_secs(7200)));
        assert!(duration("30").is_err() && duration("0s").is_err());
    }

    #[test]
    fn reads_databases_and_shows_no_password() {
        assert_eq!(database("sqlite://here.db"), Ok(Database::Sqlite("here.db".into())));
        assert_eq!(database("sqlite:///data/a b.db?mode=rwc"), Ok(Database::Sqlite("/data/a b.db".into())));
        let postgres = database("postgres://me:hunter2@db:5433/trails?password=hunter2").unwrap();
        assert_eq!(postgres.to_string(), "postgres://db:5433/trails");
        assert!(!database("mysql://me:hunter2@db").unwrap_err().contains("hunter2"));
    }
}
