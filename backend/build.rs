//! Builds the page and lists its files, compressed, in `$OUT_DIR/assets.rs` for the server to embed.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WASM: &str = "wasm32-unknown-unknown";
/// Higher levels may use a window of more than 8 MiB, which browsers refuse.
const BEST_ZSTD: i32 = 19;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let release = env::var("PROFILE")? == "release";
    println!("cargo::rerun-if-changed=../static");

    let mut files = static_files(&root.join("static"))?;
    if env::var_os("CARGO_FEATURE_PAGE").is_some() {
        for folder in ["frontend", "crates/api", "crates/ir", "crates/model", "crates/gallery", "crates/page-state"] {
            println!("cargo::rerun-if-changed=../{folder}");
        }
        files.extend(build_page(&root, &out, release)?);
    }

    let mut list = String::from("&[\n");
    for (name, bytes) in files {
        let mut packed = GzEncoder::new(Vec::new(), if release { Compression::best() } else { Compression::none() });
        packed.write_all(&bytes)?;
        let (gzip, zstd) = (out.join(format!("{name}.gz")), out.join(format!("{name}.zst")));
        fs::write(&gzip, packed.finish()?)?;
        fs::write(&zstd, zstd::bulk::compress(&bytes, if release { BEST_ZSTD } else { 1 })?)?;
        list +=
            &format!("Asset {{ name: {name:?}, gzip: include_bytes!({gzip:?}), zstd: include_bytes!({zstd:?}) }},\n");
    }
    Ok(fs::write(out.join("assets.rs"), list + "]")?)
}

/// The style sheets become one `style.css`, in the order of their names.
fn static_files(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let (mut files, mut style) = (Vec::new(), Vec::new());
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.ends_with(".css") {
            style.extend(fs::read(&path)?);
        } else {
            files.push((name, fs::read(&path)?));
        }
    }
    files.push(("style.css".into(), style));
    Ok(files)
}

fn build_page(root: &Path, out: &Path, release: bool) -> Result<Vec<(String, Vec<u8>)>> {
    // One folder for every build of the backend (check, test, release), beside the profiles' own.
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?.join("wasm");
    let (profile, folder) = if release { ("page", "page") } else { ("dev", "debug") };
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args([
        "build",
        "--locked",
        "--package=passtrail-frontend",
        "--target",
        WASM,
        "--profile",
        profile,
    ]);
    // These flags are the host's. `RUSTC_WORKSPACE_WRAPPER` stays, which is how `./x test` has clippy check the page.
    cargo.env_remove("CARGO_ENCODED_RUSTFLAGS");
    if !cargo.arg("--target-dir").arg(&target).status()?.success() {
        return Err(format!("the page did not build; it needs Rust's {WASM} target").into());
    }

    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(target.join(WASM).join(folder).join("passtrail_frontend.wasm"))
        .out_name("page")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(release)
        .generate(out)?;
    // wasm-bindgen exports its loader without calling it, and the page's policy forbids inline script.
    let script = fs::read_to_string(out.join("page.js"))? + "\n__wbg_init();\n";
    Ok(vec![("page.js".into(), script.into_bytes()), ("page_bg.wasm".into(), fs::read(out.join("page_bg.wasm"))?)])
}
