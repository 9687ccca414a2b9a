//! The HTTP server. All that outlasts a request is in the database, so any replica can serve any request.

pub mod config;
pub mod store;

mod body;
mod client;
mod guard;
mod health;
mod ids;
mod listen;
mod memo;
mod observe;
mod packed;
mod problem;
mod queue;
mod rate;
mod routes;
mod runs;
mod state;
mod tickets;
mod traces;
mod waiting;

use std::error::Error;
use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use engine::Engine;
use tokio::net::{TcpListener, TcpSocket};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::predicate::{NotForContentType, SizeAbove};
use tower_http::compression::{CompressionLayer, CompressionLevel, Predicate};
use utoipa::openapi::OpenApi;

pub use body::Json;
pub use ids::random_id;
pub use observe::start_logging;
pub use problem::Problem;
pub use runs::Traced;
pub use state::AppState;
pub use waiting::Waiter;

use config::{Config, Database, WithoutJail};

const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
/// Reading a trail recurses into nested metadata, as it does on a main thread's stack in other commands.
const THREAD_STACK: usize = 8 << 20;

/// A server that has its address and its database, and is yet to accept connections.
pub struct Server {
    pub state: AppState,
    listener: TcpListener,
    signals: listen::Signals,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Serve,
    /// To show one file, from a database that ends with the server.
    Open,
}

impl Server {
    /// `llvm` names the toolchains and plugins. The limits, the allowlists and the jail are set here.
    pub async fn start(
        mut config: Config,
        database: &Database,
        llvm: engine::Config,
        purpose: Purpose,
    ) -> Result<Server, Box<dyn Error>> {
        let signals = listen::Signals::catch()?;
        listen::allow_many_connections();
        config.public_url.take_if(|url| url.is_empty());
        let (engine, refusal) = guarded_engine(&config, llvm)?;
        let listener = bind(config.listen).map_err(|error| {
            format!("cannot listen on {}: {error}; choose another address with --listen", config.listen)
        })?;
        config.listen = listener.local_addr()?;
        let store = store::Store::open(database).await?;
        let state = AppState::new(config, store, engine, refusal, purpose);
        if purpose == Purpose::Serve && state.begin_work().is_ok() {
            health::check_at_start(&state).await;
        }
        Ok(Server { state, listener, signals })
    }

    /// An address for a browser on this machine.
    pub fn url(&self) -> String {
        let mut address = self.state.config().listen;
        if address.ip().is_unspecified() {
            address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}")
    }

    /// Serves its own routes and `more_routes` until a signal. `more_api` describes those of them that are public.
    pub async fn run(self, more_routes: Router<AppState>, more_api: OpenApi) {
        let state = self.state;
        tokio::spawn(tickets::keep_synced(state.clone()));
        if state.purpose() == Purpose::Serve {
            tokio::spawn(keep_sweeping(state.clone()));
            tokio::spawn(report_damage(state.clone()));
        }
        let router = with_layers(routes::all(more_api).merge(more_routes), &state);
        listen::serve(self.listener, router, &state, self.signals).await;
        // Closing folds SQLite's log into its file, which can then be copied alone.
        let _ = tokio::time::timeout(Duration::from_secs(5), state.pool().close()).await;
    }
}

/// Runs a command's asynchronous part. Unlike dropping a runtime, this does not wait for abandoned blocking work.
pub fn block_on<T>(work: impl Future<Output = Result<T, Box<dyn Error>>>) -> Result<T, Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(THREAD_STACK).build()?;
    let done = runtime.block_on(work);
    runtime.shutdown_background();
    done
}

/// Seconds since 1970.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64)
}

/// With the reason for which no run can be made, if there is one.
fn guarded_engine(config: &Config, llvm: engine::Config) -> Result<(Engine, Option<String>), String> {
    let (jailed, refusal) = match sandbox::check_jail() {
        Ok(()) => (true, None),
        Err(error) if config.is_private() || config.without_jail == WithoutJail::Trust => {
            tracing::warn!(%error, "LLVM will run without a jail, and can read your files; run only input you trust");
            (false, None)
        }
        Err(error) => {
            let reason = format!(
                "{error}. Without a jail the server runs LLVM only on loopback, for no proxy. If you trust all who \
                 can reach it, as with a container on your own machine, set PASSTRAIL_WITHOUT_JAIL=trust"
            );
            if config.without_jail == WithoutJail::Exit {
                return Err(reason);
            }
            tracing::error!(reason, "every run will be refused");
            // An engine that insists on its jail starts nothing here.
            (true, Some(reason))
        }
    };
    let limits = engine::Limits {
        time: Some(config.limits.max_time),
        memory: Some(config.limits.max_memory.0),
        trace_size: Some(config.limits.max_trace.0),
    };
    Ok((Engine::new(engine::Config { limits, untrusted: true, jailed, ..llvm }), refusal))
}

fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    // A class opens its connections all at once.
    socket.listen(1024)
}

fn with_layers(routes: Router<AppState>, state: &AppState) -> Router {
    let crashed = |_| Problem::bug().into_response();
    let mut router = routes
        .fallback(async || Problem::not_found("There is nothing at this address."))
        .layer(CatchPanicLayer::custom(crashed))
        .layer(from_fn_with_state(state.clone(), guard::guard))
        .layer(from_fn_with_state(state.clone(), observe::observe));
    // Within one machine, compression only costs time.
    if !state.config().is_private() {
        let worthwhile = SizeAbove::new(1024).and(NotForContentType::const_new("application/octet-stream"));
        router = router.layer(CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(worthwhile));
    }
    router.with_state(state.clone())
}

/// The server goes on all the same, since the links that can be read should open.
async fn report_damage(state: AppState) {
    if let Some(cause) = state.store().find_damage().await {
        tracing::error!(cause, "the database is damaged; `passtrail store export` saves what can be read");
    }
}

async fn keep_sweeping(state: AppState) {
    let (store, limits) = (state.store(), &state.config().limits);
    loop {
        state.rate().forget_idle(Instant::now());
        let sweep = async {
            store.expire_tickets().await?;
            store.expire_traces(limits.keep, limits.max_unshared.0).await
        };
        match sweep.await {
            Ok(0) => {}
            Ok(traces) => tracing::info!(traces, "expired"),
            Err(error) => tracing::warn!(%error, "cannot remove what has expired"),
        }
        tokio::time::sleep(SWEEP_INTERVAL.min(limits.keep)).await;
    }
}
