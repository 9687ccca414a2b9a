//! What every request passes through: the check of its origin, the rate limit, and the browser's security headers.

use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use axum::extract::{ConnectInfo, MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::client::Client;
use super::config::Config;
use super::{AppState, Problem, body, problem};

/// Yew sets `style` attributes, and a browser compiles wasm only under `wasm-unsafe-eval`.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
                      style-src-attr 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    // Under `no-referrer`, some browsers send the page's own requests with `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// What a request that only reads costs, in runs.
const READ_COST: f64 = 0.02;
/// An upload costs one run more for each of these.
const BYTES_A_RUN: u64 = 256 << 10;

pub async fn guard(State(state): State<AppState>, request: Request, next: Next) -> Response {
    let client = address(state.config(), &request).map(Client::at).unwrap_or_default();
    let admitted = check_host(state.config(), request.headers())
        .and_then(|()| check_site(state.config(), &request))
        .and_then(|()| check_rate(&state, client, &request));
    let mut response = match admitted {
        Ok(()) => as_problem(client.owning(next.run(request)).await).await,
        Err(problem) => {
            body::discard(request);
            problem.into_response()
        }
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// The scheme and host by which the client knows this server.
pub fn own_origin(config: &Config, headers: &HeaderMap) -> String {
    if let Some(url) = &config.public_url {
        return url.clone();
    }
    let secure = config.behind_proxy && text(headers, "x-forwarded-proto") == Some("https");
    let host = host(headers).map_or_else(|| config.listen.to_string(), |host| host.to_string());
    format!("{}://{host}", if secure { "https" } else { "http" })
}

/// Another site can point a name of its own at 127.0.0.1, and the browser then takes this server for that site.
fn check_host(config: &Config, headers: &HeaderMap) -> Result<(), Problem> {
    if !config.listen.ip().to_canonical().is_loopback() || !headers.contains_key(header::HOST) {
        return Ok(());
    }
    let name = host(headers).map(|host| host.host().to_lowercase()).unwrap_or_default();
    let public = config.public_url.as_ref().and_then(|url| url.parse::<axum::http::Uri>().ok());
    let is_own = name == "localhost"
        || name.ends_with(".localhost")
        || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
        || public.is_some_and(|url| url.host() == Some(&name));
    let refusal = "This server answers only to its loopback address. To serve it under a name, give it --public-url.";
    if is_own { Ok(()) } else { Err(Problem::forbidden(refusal)) }
}

/// Other sites may link here, and do nothing else. Scripts send neither header.
fn check_site(config: &Config, request: &Request) -> Result<(), Problem> {
    let headers = request.headers();
    let is_foreign = match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let own_host = origin.split_once("://").is_some_and(|(_, host)| Some(host) == text(headers, "host"));
            !own_host && config.public_url.as_deref() != Some(origin)
        }
        (None, None) => false,
    };
    let follows_link = request.method() == Method::GET
        && text(headers, "sec-fetch-mode") == Some("navigate")
        && text(headers, "sec-fetch-dest").is_none_or(|into| into == "document");
    if is_foreign && !follows_link {
        return Err(Problem::forbidden("This server refuses requests that other sites' pages make."));
    }
    Ok(())
}

fn check_rate(state: &AppState, client: Client, request: &Request) -> Result<(), Problem> {
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let cost = match (request.method(), route) {
        (_, "/healthz" | "/metrics" | "/assets/{name}") => return Ok(()),
        (&Method::GET | &Method::HEAD | &Method::DELETE, _) => READ_COST,
        (_, "/page/traces/{id}/overview" | "/page/traces/{id}/overviews" | "/page/traces/{id}/step") => READ_COST,
        _ => {
            // A body that will be refused for its size must not use up the allowance of a whole class.
            let limits = &state.config().limits;
            let most = if route == "/page/traces" { limits.max_trace.0 } else { limits.max_input.0 };
            let undeclared = if request.headers().contains_key(header::TRANSFER_ENCODING) { most } else { 0 };
            (1 + body::declared_length(request).unwrap_or(undeclared).min(most) / BYTES_A_RUN) as f64
        }
    };
    state.rate().take(client, cost, Instant::now()).map_err(|wait| {
        let (rate, seconds) = (state.config().limits.rate, wait.as_secs() as u32 + 1);
        let detail = format!("Your address is over this server's rate of {rate} runs a minute. Wait {seconds} s.");
        Problem::busy(detail, seconds)
    })
}

fn address(config: &Config, request: &Request) -> Option<IpAddr> {
    // Only the last entry is the proxy's own word.
    let forwarded = request.headers().get_all("x-forwarded-for").iter().next_back().filter(|_| config.behind_proxy);
    let forwarded = forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    forwarded.or_else(|| Some(request.extensions().get::<ConnectInfo<SocketAddr>>()?.ip()))
}

/// Axum's own refusals, of a method or a path's parameter, are plain text.
async fn as_problem(response: Response) -> Response {
    let kind = text(response.headers(), "content-type").unwrap_or_default();
    if response.status().as_u16() < 400 || kind == problem::CONTENT_TYPE || kind.starts_with("text/html") {
        return response;
    }
    let (parts, body) = response.into_parts();
    let detail = match axum::body::to_bytes(body, 4096).await {
        Ok(text) if !text.is_empty() => String::from_utf8_lossy(&text).into_owned(),
        _ => format!("{}.", parts.status.canonical_reason().unwrap_or("Refused")),
    };
    Problem::new(parts.status, detail).into_response()
}

fn host(headers: &HeaderMap) -> Option<Authority> {
    let is_plain = |host: &&str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte));
    text(headers, "host").filter(is_plain)?.parse().ok()
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}
