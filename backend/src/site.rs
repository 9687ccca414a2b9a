//! The whole site: the server, with the features that are built on it. They know the server, and it does not know them.

use utoipa::OpenApi;

use crate::server::{Purpose, Server};
use crate::{labs, whatif};

/// Serves until a signal.
pub async fn run(server: Server) {
    if server.state.purpose() == Purpose::Serve {
        tokio::spawn(labs::keep_expiring(server.state.clone()));
    }
    server.run(labs::routes().merge(whatif::routes()), labs::Api::openapi()).await;
}
