//! The page: its HTML, with a snapshot's finding for link previews, and its embedded files.

use std::io::Read;

use ::labs::escape;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;

use crate::server::store::Snapshot;
use crate::server::{AppState, Problem, guard, ids};

/// From the build script.
const ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// A file in both encodings. Zstandard's is a sixth smaller, but browsers take it only over HTTPS or from their own machine.
struct Asset {
    name: &'static str,
    gzip: &'static [u8],
    zstd: &'static [u8],
}

pub fn routes() -> Router<AppState> {
    let pages = ["/", "/t/{id}", "/compare", "/labs", "/labs/", "/labs/{*rest}"];
    let router = pages.into_iter().fold(Router::new(), |router, path| router.route(path, get(async || Html(shell()))));
    router
        .route("/s/{id}", get(snapshot_page))
        .route("/assets/{name}", get(asset))
        .route("/favicon.ico", get(async || StatusCode::NO_CONTENT))
}

/// Without the snapshot this is still the page, which asks for it again and explains what went wrong.
async fn snapshot_page(State(state): State<AppState>, Path(id): Path<String>, headers: HeaderMap) -> Response {
    match state.snapshot(&id).await {
        Ok(snapshot) => {
            let html = with_preview(&shell(), &snapshot, &guard::own_origin(state.config(), &headers));
            ([("x-robots-tag", "noindex")], Html(html)).into_response()
        }
        Err(problem) => (problem.status(), Html(shell())).into_response(),
    }
}

async fn asset(Path(name): Path<String>, headers: HeaderMap) -> Result<Response, Problem> {
    let Asset { gzip, zstd, .. } = find(&name).ok_or_else(|| Problem::not_found("The page has no such file."))?;
    let kind = (header::CONTENT_TYPE, content_type(&name));
    #[cfg(debug_assertions)]
    if name == "style.css"
        && let Some(style) = style_in_checkout()
    {
        return Ok(([kind], style).into_response());
    }

    // A gzip file ends with its content's checksum and length.
    let tag = format!("W/\"{}\"", ids::hex(&gzip[gzip.len() - 8..]));
    let caching = [(header::ETAG, &tag[..]), (header::CACHE_CONTROL, "no-cache"), (header::VARY, "accept-encoding")];
    let value_of = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    Ok(if value_of(header::IF_NONE_MATCH).contains(&tag[2..]) {
        (StatusCode::NOT_MODIFIED, caching).into_response()
    } else if accepts(value_of(header::ACCEPT_ENCODING), "zstd") {
        (caching, [kind, (header::CONTENT_ENCODING, "zstd")], *zstd).into_response()
    } else if accepts(value_of(header::ACCEPT_ENCODING), "gzip") {
        (caching, [kind, (header::CONTENT_ENCODING, "gzip")], *gzip).into_response()
    } else {
        (caching, [kind], unpack(gzip)).into_response()
    })
}

/// A weight of 0, as in `zstd;q=0`, is a refusal.
fn accepts(offers: &str, encoding: &str) -> bool {
    offers.split(',').any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, ""));
        name.trim() == encoding && weight.trim().strip_prefix("q=").is_none_or(|weight| weight.parse() != Ok(0.0_f32))
    })
}

fn shell() -> String {
    String::from_utf8_lossy(&find("index.html").map(|asset| unpack(asset.gzip)).unwrap_or_default()).into_owned()
}

fn with_preview(shell: &str, snapshot: &Snapshot, origin: &str) -> String {
    let (title, description) = (escape(&snapshot.title), escape(&snapshot.description));
    let preview = format!(
        "<title>{title} · Passtrail</title>\n\
         <meta property=\"og:title\" content=\"{title}\">\n\
         <meta property=\"og:description\" content=\"{description}\">\n\
         <meta property=\"og:url\" content=\"{}/s/{}\">\n\
         <meta property=\"og:site_name\" content=\"Passtrail\">\n\
         <meta property=\"og:type\" content=\"website\">\n\
         <meta name=\"twitter:card\" content=\"summary\">",
        escape(origin),
        snapshot.id,
    );
    let around = shell.split_once("<title>").and_then(|(before, rest)| Some((before, rest.split_once("</title>")?.1)));
    around.map_or_else(|| shell.into(), |(before, after)| format!("{before}{preview}{after}"))
}

fn find(name: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.name == name)
}

fn unpack(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).expect("the build script wrote valid gzip");
    bytes
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}

/// A debug build shows a change to a style sheet without being rebuilt.
#[cfg(debug_assertions)]
fn style_in_checkout() -> Option<Vec<u8>> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../static")).ok()?;
    let mut sheets: Vec<_> = folder.flatten().map(|entry| entry.path()).collect();
    sheets.retain(|path| path.extension().is_some_and(|extension| extension == "css"));
    sheets.sort();
    Some(sheets.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>().ok()?.concat())
}
