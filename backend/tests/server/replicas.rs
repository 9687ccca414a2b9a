//! Several servers on one real PostgreSQL.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::server::{Server, wait_until};

use crate::{children, huge_unroll, lost_hint, pause_opt, refusal, share, snapshot, start_long_run, store, text};

#[test]
fn replicas_share_links_and_runs_and_outlast_their_database() {
    let mut postgres = Postgres::create();
    let url = postgres.url();
    let [first, second] = started_together(&url);

    let link = share(&first, &lost_hint("first"));
    assert_eq!(snapshot(&second, &link)["source"], lost_hint("first")["source"]);
    let made_elsewhere =
        json!({"trace": second.trace(&lost_hint("second")), "compare": first.trace(&lost_hint("third"))});
    let other = text(&first.post_json("/api/v1/snapshots", &made_elsewhere)["id"]);
    assert_eq!(snapshot(&second, &other), snapshot(&first, &other));
    assert!(second.get(&format!("/s/{link}")).text().unwrap().contains("simplifycfg dropped"));

    let run = start_long_run(&first, &huge_unroll(""));
    wait_until("progress from the other replica", || second.get_json(&run)["progress"]["steps"] != 0);
    let opt = pause_opt(&first);
    assert_eq!(second.request("DELETE", &run).send().unwrap().status(), 204);
    wait_until("the run to end", || !children(&first).contains(&opt));

    postgres.stop();
    thread::scope(|scope| {
        scope.spawn(|| refusal(first.get("/healthz"), 503));
        assert!(refusal(second.post("/api/v1/snapshots", &made_elsewhere), 503).contains("database"));
    });
    postgres.start();
    assert_eq!(snapshot(&first, &link)["source"], lost_hint("first")["source"]);

    store::moves_both_ways(&url, &second, &link);
    let unshared = first.trace(&lost_hint("unshared"));
    let _sweeper = Server::with(&["--database", &url, "--keep", "1s"]);
    wait_until("the trace to expire", || second.get(&format!("/page/traces/{unshared}/run")).status() == 404);
    assert_ne!(snapshot(&first, &other)["compare"], Value::Null);
}

/// Both meet an empty database at the same moment, as in a first `docker compose up`.
fn started_together(url: &str) -> [Server; 2] {
    thread::scope(|scope| {
        let rivals = [(); 2].map(|()| scope.spawn(|| drop(Server::with(&["--database", url]))));
        rivals.into_iter().for_each(|rival| rival.join().unwrap());
    });
    [(); 2].map(|()| Server::with(&["--database", url]))
}

#[test]
fn an_unreachable_database_is_named_without_its_password() {
    // The port is the test's own, and whoever connects is dropped at once.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || listener.incoming().for_each(drop));
    let output =
        Server::command().args(["--database", &format!("postgres://me:hunter2@{address}/db")]).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr.contains(&format!("postgres://{address}/db")) && !stderr.contains("hunter2"), "{stderr}");
}

struct Postgres {
    folder: TempDir,
    port: u16,
    process: Option<Child>,
}

const NOBODY: u32 = 65534;

impl Postgres {
    fn create() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut postgres = Postgres { folder, port, process: None };
        let settings = ["--username=passtrail", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"];
        testkit::stdout_of(postgres.program("initdb").args(settings));
        postgres.start();
        postgres
    }

    fn url(&self) -> String {
        format!("postgres://passtrail@127.0.0.1:{}/postgres", self.port)
    }

    fn start(&mut self) {
        let log = self.folder.path().join("log");
        let mut command = self.program("postgres");
        command.args(["-h", "127.0.0.1", "-p", &self.port.to_string(), "-k", "", "-c", "shared_buffers=16MB"]);
        let process = command.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        let process = self.process.insert(process);
        wait_until("PostgreSQL", || {
            let log = fs::read_to_string(&log).unwrap();
            assert!(process.try_wait().unwrap().is_none(), "{log}");
            log.contains("ready to accept connections")
        });
    }

    /// Its fast shutdown, which cuts the clients off.
    fn stop(&mut self) {
        let Some(mut process) = self.process.take() else { return };
        if matches!(process.try_wait(), Ok(None)) {
            // SAFETY: a plain system call. The process is our child, and has not been reaped.
            unsafe { libc::kill(process.id() as i32, libc::SIGINT) };
        }
        process.wait().unwrap();
    }

    /// PostgreSQL will not run as root. As another user it still needs to read its own files, in root's checkout.
    fn program(&self, name: &str) -> Command {
        let tools = PathBuf::from(env::var_os("PASSTRAIL_TEST_TOOLS").expect("run the tests with ./x test"));
        let mut command = Command::new("setpriv");
        if is_root() {
            command.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}"), "--clear-groups".into()]);
            command.args(["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]);
            command.arg("--securebits=+no_setuid_fixup");
        }
        command.arg("--pdeathsig=INT").arg(tools.join("bin").join(name));
        command.env("PGDATA", self.folder.path().join("data")).env("TZ", "UTC").current_dir(self.folder.path());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn is_root() -> bool {
    // SAFETY: takes nothing, and cannot fail.
    unsafe { libc::geteuid() == 0 }
}
