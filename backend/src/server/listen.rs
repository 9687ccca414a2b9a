//! Accepts connections until a signal, and then lets the work in hand finish.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::AppState;

/// How long a connection may idle or dawdle over a request's head. Proxies give theirs up after a minute.
const HEAD_TIME: Duration = Duration::from_secs(75);
/// How long a client may leave a response unread, and so hold its memory.
const STALL_TIME: Duration = Duration::from_secs(60);
/// How long, after the last run, responses may take to be sent.
const RESPONSE_TIME: Duration = Duration::from_secs(5);

/// Ctrl-C and `kill`.
pub struct Signals([Signal; 2]);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        // A write past the limit on a file's size then fails as on a full disk, and does not end the server.
        let _ = signal(SignalKind::from_raw(libc::SIGXFSZ))?;
        Ok(Signals([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

/// The usual soft limit of 1024 descriptors is there for `select`, which nothing here uses.
pub fn allow_many_connections() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a valid `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(1 << 16));
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// After a signal, new runs are refused while the rest is still served, so that a page can fetch the run it waits for.
/// A second signal ends that wait.
pub async fn serve(listener: TcpListener, router: Router, state: &AppState, mut signals: Signals) {
    let (close, closing) = watch::channel(());
    let drained = async {
        signals.next().await;
        tracing::info!("stopping once the runs in hand are done");
        let longest = state.config().limits.max_time + RESPONSE_TIME;
        tokio::select! { _ = timeout(longest, state.drain()) => {}, () = signals.next() => {} }
    };
    tokio::select! { () = accept(listener, router, closing) => {}, () = drained => {} }
    let _ = close.send(());
    let _ = timeout(RESPONSE_TIME, close.closed()).await;
}

async fn accept(listener: TcpListener, router: Router, closing: watch::Receiver<()>) {
    loop {
        match listener.accept().await {
            Ok((stream, client)) => {
                drop(tokio::spawn(serve_connection(stream, client, router.clone(), closing.clone())))
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

/// When the client hangs up, hyper drops the request's future, which cancels its run.
async fn serve_connection(stream: TcpStream, client: SocketAddr, router: Router, mut closing: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(STALL_TIME));
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<_>| {
        request.extensions_mut().insert(ConnectInfo(client));
        router.call(request)
    });
    let mut settings = http1::Builder::new();
    settings.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME);
    let mut connection = std::pin::pin!(settings.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
