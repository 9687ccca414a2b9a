//! A real browser, driven through WebDriver.
//!
//! Elements are named by CSS selectors. Every method waits for what it needs, and panics with the page's text and
//! console if that never comes. Dropping a [`Browser`] fails the test if its console showed an error.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::error::CmdError;
pub use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// One headless Firefox with a profile of its own, showing 1280 by 720 in the light theme.
pub struct Browser {
    client: Client,
    runtime: Runtime,
    driver: Driver,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Theme {
    Light,
    Dark,
}

/// geckodriver and the Firefox under it, as one process group.
struct Driver {
    process: Child,
    home: TempDir,
    port: u16,
}

impl Browser {
    pub fn start() -> Self {
        let tools = PathBuf::from(std::env::var_os("PASSTRAIL_TEST_TOOLS").expect("run the tests with ./x test"));
        let driver = Driver::start(&tools);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities(&tools, driver.home.path()));
        let address = format!("http://127.0.0.1:{}", driver.port);
        let client = retry(|| runtime.block_on(builder.connect(&address)).map_err(|error| error.to_string()))
            .unwrap_or_else(|error| panic!("Firefox did not start: {error}\n{}", driver.log()));
        let browser = Self { client, runtime, driver };
        browser.resize(1280, 720);
        browser
    }

    /// Loads an address and waits until the page is drawn and idle.
    pub fn open(&self, url: &str) {
        self.once(self.client.goto(url));
        self.settle();
    }

    /// This and the next three wait for the page first, whose address follows a step only once that is drawn.
    pub fn reload(&self) {
        self.settle();
        self.once(self.client.refresh());
        self.settle();
    }

    pub fn back(&self) {
        self.settle();
        self.once(self.client.back());
    }

    pub fn forward(&self) {
        self.settle();
        self.once(self.client.forward());
    }

    pub fn url(&self) -> String {
        self.settle();
        self.once(self.client.current_url()).into()
    }

    /// Sets the size of the page itself. Firefox has a least width, of 500.
    pub fn resize(&self, width: u32, height: u32) {
        let frame = self.eval("return [outerWidth - innerWidth, outerHeight - innerHeight]");
        let extra = |index: usize| frame[index].as_u64().unwrap_or(0) as u32;
        self.once(self.client.set_window_size(width + extra(0), height + extra(1)));
    }

    /// Lasts until the next page load.
    pub fn set_theme(&self, theme: Theme) {
        let name = if theme == Theme::Dark { "dark" } else { "light" };
        self.call("document.documentElement.dataset.theme = arguments[0]", &[name]);
    }

    /// Waits until the page has drawn something and has had no request out for a few frames.
    pub fn settle(&self) {
        let script = "const done = arguments[0]; let frames = 0;
            const idle = () => document.body.childElementCount && !document.documentElement.hasAttribute('data-busy');
            const tick = () => !idle() ? done(false) : ++frames > 3 ? done(true) : requestAnimationFrame(tick);
            tick();";
        self.wait_until("the page to be idle", || self.once(self.client.execute_async(script, vec![])) == true);
    }

    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        self.wait(what, || if holds() { Ok(()) } else { Err("it never happened".into()) });
    }

    pub fn wait_for(&self, css: &str) {
        self.wait_until(&format!("`{css}`"), || self.count(css) > 0);
    }

    pub fn wait_for_count(&self, css: &str, count: usize) {
        self.wait(&format!("{count} of `{css}`"), || match self.count(css) {
            found if found == count => Ok(()),
            found => Err(format!("found {found}")),
        });
    }

    /// Waits for a match whose text contains `text`, and gives all of its text.
    pub fn wait_for_text(&self, css: &str, text: &str) -> String {
        self.wait(&format!("`{text}` in `{css}`"), || {
            let texts = self.texts(css);
            texts.iter().find(|found| found.contains(text)).cloned().ok_or_else(|| format!("found {texts:?}"))
        })
    }

    /// The number of matches right now.
    pub fn count(&self, css: &str) -> usize {
        self.call("return document.querySelectorAll(arguments[0]).length", &[css]).as_u64().unwrap_or(0) as usize
    }

    /// The text of each match right now.
    pub fn texts(&self, css: &str) -> Vec<String> {
        let texts = self.call("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", &[css]);
        serde_json::from_value(texts).expect("a list of texts")
    }

    pub fn text(&self, css: &str) -> String {
        self.wait_for_text(css, "")
    }

    /// What a field holds.
    pub fn value(&self, css: &str) -> String {
        self.on(css, "", async |element| element.prop("value").await).unwrap_or_default()
    }

    pub fn attribute(&self, css: &str, name: &str) -> Option<String> {
        self.on(css, "", async |element| element.attr(name).await)
    }

    pub fn click(&self, css: &str) {
        self.click_text(css, "");
    }

    /// Clicks the first match whose text contains `text`.
    pub fn click_text(&self, css: &str, text: &str) {
        self.on(css, text, async |element| element.click().await);
    }

    /// Chooses the option of a `select` whose text contains `text`.
    pub fn choose(&self, css: &str, text: &str) {
        self.click_text(&format!("{css} option"), text);
    }

    /// Replaces a field's text at once, as a paste does.
    pub fn fill(&self, css: &str, text: &str) {
        self.wait_for(css);
        let script = "const field = document.querySelector(arguments[0]); field.focus(); field.value = arguments[1];
            for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, {bubbles: true}));";
        self.call(script, &[css, text]);
    }

    /// Types into an element, key by key. To a file input, a path chooses that file.
    pub fn type_into(&self, css: &str, keys: &str) {
        self.on(css, "", async |element| element.send_keys(keys).await);
    }

    /// Presses each key in turn, wherever the focus is. A [`Key`] dereferences to its text.
    pub fn press(&self, keys: &str) {
        let stroke = |all: KeyActions, value| all.then(KeyAction::Down { value }).then(KeyAction::Up { value });
        self.once(self.client.perform_actions(keys.chars().fold(KeyActions::new("keyboard".into()), stroke)));
    }

    /// Runs the body of a JavaScript function in the page.
    pub fn eval(&self, script: &str) -> Value {
        self.call(script, &[])
    }

    /// As [`Self::eval`], with `arguments`.
    pub fn call(&self, script: &str, arguments: &[&str]) -> Value {
        self.once(self.client.execute(script, arguments.iter().map(|&argument| argument.into()).collect()))
    }

    pub fn screenshot(&self, path: impl AsRef<Path>) {
        fs::write(path, self.once(self.client.screenshot())).expect("the screenshot can be written");
    }

    /// Waits for a download whose name ends in `suffix`.
    pub fn downloaded(&self, suffix: &str) -> PathBuf {
        self.wait(&format!("a download named *{suffix}"), || {
            let folder = fs::read_dir(self.driver.home.path().join("downloads")).map_err(|error| error.to_string())?;
            let files: Vec<_> = folder.flatten().map(|entry| entry.path()).collect();
            let named = |file: &Path, suffix| file.to_string_lossy().ends_with(suffix);
            // Firefox makes an empty file first, and fills it from a `.part` file.
            let partial = files.iter().any(|file| named(file, ".part"));
            let whole = |file: &&PathBuf| !partial && named(file, suffix) && file.metadata().is_ok_and(|m| m.len() > 0);
            files.iter().find(whole).cloned().ok_or_else(|| format!("found {files:?}"))
        })
    }

    /// The page's panics and uncaught exceptions so far.
    pub fn console_errors(&self) -> Vec<String> {
        // Firefox logs its own troubles in the same way, but with no address of ours.
        let ours = |line: &&str| {
            line.starts_with("JavaScript error: http://") || line.starts_with("console.error: \"passtrail")
        };
        self.driver.log().lines().filter(ours).map(str::to_owned).collect()
    }

    /// Acts on an element, finding it anew if the page redraws it meanwhile.
    fn on<T>(&self, css: &str, text: &str, act: impl AsyncFn(Element) -> Result<T, CmdError>) -> T {
        self.wait(&format!("`{css}` with `{text}`"), || {
            let index = self.texts(css).iter().position(|found| found.contains(text)).ok_or("there is none")?;
            let all = self.runtime.block_on(self.client.find_all(Locator::Css(css))).map_err(|e| e.to_string())?;
            self.runtime.block_on(act(all.into_iter().nth(index).ok_or("it went")?)).map_err(|error| error.to_string())
        })
    }

    fn wait<T>(&self, what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
        let outcome = retry(|| {
            let errors = self.console_errors();
            assert!(errors.is_empty(), "while waiting for {what}, the console showed {errors:#?}");
            attempt()
        });
        outcome.unwrap_or_else(|cause| {
            let text = self.eval("return document.body.innerText.slice(0, 4000)");
            panic!("gave up waiting for {what}: {cause}\nthe page says:\n{}", text.as_str().unwrap_or_default())
        })
    }

    fn once<T>(&self, command: impl Future<Output = Result<T, CmdError>>) -> T {
        self.runtime.block_on(command).unwrap_or_else(|error| panic!("the browser failed: {error}"))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let errors = self.console_errors();
        assert!(errors.is_empty() || std::thread::panicking(), "the console showed {errors:#?}");
    }
}

impl Driver {
    fn start(tools: &Path) -> Self {
        let home = TempDir::new().expect("a temporary folder");
        let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a free port").port();
        let log = File::create(home.path().join("log")).expect("a log file");
        let process = Command::new(tools.join("bin/geckodriver"))
            .args(["--port", &port.to_string(), "--websocket-port", "0", "--profile-root"])
            .arg(home.path())
            .env("HOME", home.path())
            .env("LD_LIBRARY_PATH", tools.join("lib"))
            .env("FONTCONFIG_PATH", tools.join("etc/fonts"))
            .env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")
            .stdout(log.try_clone().expect("a second handle"))
            .stderr(log)
            .process_group(0)
            .spawn()
            .expect("geckodriver starts");
        Self { process, home, port }
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join("log")).unwrap_or_default()).into_owned()
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // SAFETY: a plain system call. The group is our child's, which has not been reaped.
        unsafe { libc::kill(-(self.process.id() as i32), libc::SIGKILL) };
        self.process.wait().ok();
    }
}

fn capabilities(tools: &Path, home: &Path) -> serde_json::Map<String, Value> {
    let prefs = json!({
        "security.sandbox.content.read_path_whitelist": format!("{}/", tools.display()),
        "devtools.console.stdout.content": true,
        "layout.css.prefers-color-scheme.content-override": 1,
        "ui.prefersReducedMotion": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": home.join("downloads"),
        "browser.download.alwaysOpenPanel": false,
        "dom.ipc.processPrelaunch.enabled": false,
        "fission.autostart": false,
        // Firefox must call nowhere of its own accord. No name resolves, but one that stands for 127.0.0.1.
        "network.dns.localDomains": "classroom.test",
        "network.dns.disabled": true,
        "network.trr.mode": 5,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "app.normandy.enabled": false,
        "app.update.enabled": false,
        "browser.region.network.url": "",
        "browser.safebrowsing.malware.enabled": false,
        "browser.safebrowsing.phishing.enabled": false,
        "browser.safebrowsing.downloads.enabled": false,
        "datareporting.policy.dataSubmissionEnabled": false,
        "dom.push.connection.enabled": false,
        "extensions.update.enabled": false,
        "media.gmp-manager.updateEnabled": false,
        "toolkit.telemetry.enabled": false,
    });
    let options = json!({"binary": tools.join("bin/FirefoxApp/firefox"), "args": ["-headless"], "prefs": prefs});
    let timeouts = json!({"script": PATIENCE.as_secs() * 1000});
    [("moz:firefoxOptions".into(), options), ("timeouts".into(), timeouts)].into_iter().collect()
}

fn retry<T>(mut attempt: impl FnMut() -> Result<T, String>) -> Result<T, String> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(60)),
            outcome => return outcome,
        }
    }
}
