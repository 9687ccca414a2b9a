//! A running `passtrail serve`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::Value;
use tempfile::TempDir;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// Listens on a free port of loopback. It is killed when dropped, or when the thread that started it ends.
pub struct Server {
    /// The address that it printed: `http://127.0.0.1:PORT`, with the trace's path for `passtrail open`.
    pub printed: String,
    origin: String,
    process: Child,
    client: Client,
    folder: TempDir,
}

impl Server {
    /// With a database of its own.
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// With further flags, such as `--database`.
    pub fn with(flags: &[&str]) -> Self {
        Self::spawn(Self::command().args(flags))
    }

    /// `passtrail serve`, to adjust and give to [`Server::spawn`].
    pub fn command() -> Command {
        let mut command = crate::passtrail();
        // A loaded machine must not make an ordinary run reach the limit.
        command.arg("serve").env("PASSTRAIL_LISTEN", "127.0.0.1:0").env("PASSTRAIL_MAX_TIME", "5m");
        command.env_remove("PASSTRAIL_DATABASE");
        command
    }

    /// Starts `passtrail serve` or `passtrail open`, and waits until it listens.
    pub fn spawn(command: &mut Command) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let log = File::create(folder.path().join("log")).expect("a log file");
        command.env("XDG_DATA_HOME", folder.path()).stdout(Stdio::piped()).stderr(log);
        let die_with_test = || {
            // SAFETY: takes plain integers.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
            Ok(())
        };
        // SAFETY: the closure makes one system call.
        let mut process = unsafe { command.pre_exec(die_with_test) }.spawn().expect("passtrail starts");

        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().expect("a pipe")).read_line(&mut line).expect("text on stdout");
        let printed = line.split_whitespace().last().unwrap_or_default().to_owned();
        let origin = printed.split('/').take(3).collect::<Vec<_>>().join("/");
        let client = Client::builder().no_proxy().timeout(PATIENCE).build().expect("an HTTP client");
        let server = Server { printed, origin, process, client, folder };
        assert!(server.origin.starts_with("http://"), "the server did not start:\n{}", server.log());
        server
    }

    /// The full address of a path such as `/labs`.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse::<Method>().expect("a method"), self.url(path))
    }

    pub fn get(&self, path: &str) -> Response {
        self.request("GET", path).send().expect("the server answers")
    }

    pub fn post(&self, path: &str, body: &Value) -> Response {
        self.request("POST", path).json(body).send().expect("the server answers")
    }

    /// The JSON of a request that must succeed.
    pub fn get_json(&self, path: &str) -> Value {
        success(self.get(path))
    }

    /// The JSON of a request that must succeed.
    pub fn post_json(&self, path: &str, body: &Value) -> Value {
        success(self.post(path, body))
    }

    /// Runs a `TraceRequest`, and gives the trace's id. `/t/{id}` shows it.
    pub fn trace(&self, request: &Value) -> String {
        self.post_json("/api/v1/traces", request)["id"].as_str().expect("an id").into()
    }

    /// A sample of `/metrics`, named with its labels and without the prefix. One that is not there yet is 0.
    pub fn metric(&self, name: &str) -> f64 {
        let (text, start) = (self.get("/metrics").text().expect("text"), format!("passtrail_{name} "));
        text.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok()).unwrap_or(0.0)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    /// Its `XDG_DATA_HOME`.
    pub fn data_folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: a plain system call. The process is our child, and has not been reaped.
        unsafe { libc::kill(self.process.id() as i32, signal) };
    }

    /// Waits for the server to end, after a [`Server::signal`].
    pub fn wait(mut self) -> ExitStatus {
        self.process.wait().expect("the server is our child")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("the server's log ends:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}

/// Polls a condition, and panics if it never holds.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

fn success(response: Response) -> Value {
    let (status, url) = (response.status(), response.url().clone());
    let text = response.text().expect("a body");
    assert!(status.is_success(), "{url} gave {status}: {text}");
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{url} gave no JSON ({error}): {text}"))
}
