//! A link that was handed out survives whatever happens to the server.

use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};
use testkit::server::Server;

use crate::{lost_hint, refusal, share, snapshot, sqlite_in, text};

const WRITERS: usize = 3;

#[test]
fn no_acknowledged_link_is_lost_over_twenty_kills() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_in(folder.path());
    let mut links = Vec::new();
    for round in 0..20 {
        let server = Server::with(&["--database", &database]);
        let (acknowledge, acknowledged) = mpsc::channel();
        thread::scope(|scope| {
            for writer in 0..WRITERS {
                let (server, acknowledge) = (&server, acknowledge.clone());
                scope.spawn(move || write_until_killed(server, &format!("{round} {writer}"), &acknowledge));
            }
            drop(acknowledge);
            links.push(acknowledged.recv().expect("a writer gets a link"));
            // Each round is cut at another moment of the writes.
            thread::sleep(Duration::from_millis(3 * round));
            server.signal(libc::SIGKILL);
        });
        links.extend(acknowledged);
    }

    let server = Server::with(&["--database", &database, "--rate", "100000"]);
    for (id, source, view) in &links {
        let saved = snapshot(&server, id);
        assert_eq!([&saved["source"], &saved["view"]], [source, view]);
    }
}

/// Stores a new trace, shares it at several views, and again, until the server is gone.
fn write_until_killed(server: &Server, name: &str, links: &mpsc::Sender<(String, Value, Value)>) -> Option<()> {
    let post = |path, body: &Value| {
        let response = server.request("POST", path).json(body).send().ok()?;
        assert!(response.status().is_success(), "{}", response.text().unwrap_or_default());
        Some(text(&response.json::<Value>().ok()?["id"]))
    };
    for number in 0.. {
        let request = lost_hint(format!("{name} {number}"));
        let trace = post("/api/v1/traces", &request)?;
        for view in (0..8).map(|step| json!({"step": step})) {
            let id = post("/api/v1/snapshots", &json!({"trace": trace, "view": view}))?;
            links.send((id, request["source"].clone(), view)).ok()?;
        }
    }
    None
}

#[test]
fn a_full_disk_is_a_clear_error_and_harms_nothing() {
    let server = Server::start();
    let earlier = share(&server, &lost_hint("earlier"));
    let later = json!({"trace": server.trace(&lost_hint("later"))});

    limit_file_size(&server, 0);
    assert!(refusal(server.post("/api/v1/snapshots", &later), 507).contains("disk is full"));
    assert_eq!(snapshot(&server, &earlier)["source"], lost_hint("earlier")["source"]);

    limit_file_size(&server, libc::RLIM_INFINITY);
    let later = text(&server.post_json("/api/v1/snapshots", &later)["id"]);
    assert_eq!(snapshot(&server, &later)["source"], lost_hint("later")["source"]);
}

/// The kernel then fails the server's writes, as a full disk does. Mounting a small one would need root.
fn limit_file_size(server: &Server, bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is valid, and the old limit is not asked for.
    let failed = unsafe { libc::prlimit(server.process_id() as i32, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) };
    assert_eq!(failed, 0);
}

#[test]
fn no_link_is_handed_out_once_the_database_is_lost() {
    let server = Server::start();
    let request = json!({"trace": server.trace(&lost_hint(""))});
    fs::remove_file(server.data_folder().join("passtrail/passtrail.db")).expect("the database is in the data folder");
    assert!(refusal(server.post("/api/v1/snapshots", &request), 503).contains("database"));
    refusal(server.get("/healthz"), 503);
}
