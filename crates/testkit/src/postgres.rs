//! A real PostgreSQL, on a free port of loopback.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::server::wait_until;

/// Stopped when dropped, or when the thread that started it ends.
pub struct Postgres {
    folder: TempDir,
    port: u16,
    process: Option<Child>,
}

const NOBODY: u32 = 65534;

impl Postgres {
    /// An empty database, running.
    pub fn create() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut postgres = Postgres { folder, port, process: None };
        let settings = ["--username=passtrail", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"];
        crate::stdout_of(postgres.program("initdb").args(settings));
        postgres.start();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://passtrail@127.0.0.1:{}/postgres", self.port)
    }

    /// From its next start it takes only TLS, with a certificate for `localhost`. Gives that certificate's file.
    pub fn require_tls(&self) -> PathBuf {
        let data = self.folder.path().join("data");
        let mut openssl = self.program("openssl");
        openssl.args(["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]);
        openssl.args(["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]);
        openssl.args(["-addext", "basicConstraints=CA:FALSE", "-keyout", "data/server.key", "-out", "data/server.crt"]);
        crate::stdout_of(&mut openssl);
        fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
        fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust\n").unwrap();
        data.join("server.crt")
    }

    /// Starts it again, after [`Postgres::stop`].
    pub fn start(&mut self) {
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
    pub fn stop(&mut self) {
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
