//! A damaged SQLite file is named as such, and gives up what it still holds.

use std::fs;
use std::path::Path;

use testkit::server::Server;

use crate::{lost_hint, share, snapshot, store_command};

const PAGE: usize = 4096;

#[test]
fn an_export_saves_what_can_be_read_and_lists_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let (file, backup) = (folder.path().join("store.db"), folder.path().join("backup").display().to_string());
    let server = Server::with(&["--database", &url(&file)]);
    let links: Vec<_> = (0..8).map(|mark| share(&server, &lost_hint(mark))).collect();
    server.signal(libc::SIGTERM);
    server.wait();
    let sound = fs::read(&file).unwrap();

    let mut garbled = sound.clone();
    let trace = garbled.windows(6).rposition(|bytes| bytes == b"\x89TRAIL").unwrap();
    garbled[trace / PAGE * PAGE..][..PAGE].fill(0xff);
    for (name, damaged) in [("garbled", &garbled[..]), ("cut short", &sound[..sound.len() - PAGE])] {
        fs::write(&file, damaged).unwrap();
        fs::write(&backup, "an earlier backup").unwrap();
        let exported = store_command(&url(&file), &["export", &backup]);
        let told = String::from_utf8_lossy(&exported.stderr);
        assert_eq!(exported.status.code(), Some(1), "{name}: {told}");
        assert_eq!(fs::read_to_string(&backup).unwrap(), "an earlier backup");

        let copy = url(&folder.path().join(name));
        assert!(store_command(&copy, &["import", &format!("{backup}.partial")]).status.success(), "{name}");
        let server = Server::with(&["--database", &copy]);
        let (lost, saved): (Vec<_>, Vec<_>) = links.iter().partition(|link| told.contains(*link));
        assert!(!lost.is_empty() && !saved.is_empty(), "{name}: {told}");
        for link in saved {
            assert_eq!(snapshot(&server, link)["report"]["events"][0]["fate"], "dropped");
        }
    }
}

#[test]
fn a_file_that_is_no_database_is_called_damaged_and_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [7; 3 * PAGE]).unwrap();
    let served = Server::command().args(["--database", &url(file.path())]).output().unwrap();
    for output in [served, store_command(&url(file.path()), &["export", "-"])] {
        let told = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && told.contains("is damaged"), "{told}");
    }
    assert_eq!(fs::read(&file).unwrap(), [7; 3 * PAGE]);
}

fn url(file: &Path) -> String {
    format!("sqlite://{}", file.display())
}
