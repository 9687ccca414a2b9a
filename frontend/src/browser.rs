//! The browser's services: clipboard, downloads, storage and history.

use std::cell::Cell;

use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, Document, HtmlAnchorElement, HtmlInputElement, HtmlSelectElement, HtmlTextAreaElement, Url, Window,
};

/// What can wait leaves the browser this long to draw the step in view.
pub const DRAWING_MS: u32 = 30;

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

/// The text of the input, select or text area that an event is from.
pub fn value_of(event: &web_sys::Event) -> String {
    let Some(target) = event.target() else { return String::new() };
    let input = target.dyn_ref().map(HtmlInputElement::value);
    let select = || target.dyn_ref().map(HtmlSelectElement::value);
    input.or_else(select).or_else(|| target.dyn_ref().map(HtmlTextAreaElement::value)).unwrap_or_default()
}

/// Whether the text reached the clipboard.
pub async fn copy(text: &str) -> bool {
    // A page served over plain HTTP, as in a classroom, has no `navigator.clipboard`.
    if window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok() {
        return true;
    }
    copy_by_selection(text).unwrap_or(false)
}

fn copy_by_selection(text: &str) -> Option<bool> {
    let area: HtmlTextAreaElement = document().create_element("textarea").ok()?.unchecked_into();
    area.set_class_name("visually-hidden");
    area.set_value(text);
    // All that is outside an open dialog is inert.
    let host = document().query_selector("dialog[open]").ok()?.or_else(|| document().body().map(Into::into))?;
    host.append_child(&area).ok()?;
    area.select();
    let copied = document().unchecked_into::<web_sys::HtmlDocument>().exec_command("copy");
    area.remove();
    copied.ok()
}

/// Saves text as a file.
pub fn download(name: &str, text: &str) -> Option<()> {
    let blob = Blob::new_with_str_sequence(&js_sys::Array::of1(&JsValue::from_str(text))).ok()?;
    let url = Url::create_object_url_with_blob(&blob).ok()?;
    let link: HtmlAnchorElement = document().create_element("a").ok()?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    gloo_timers::callback::Timeout::new(60_000, move || drop(Url::revoke_object_url(&url))).forget();
    Some(())
}

pub fn recall(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(&format!("passtrail.{key}")).ok()?
}

/// The keys that begin so.
pub fn remembered(prefix: &str) -> Vec<String> {
    let Ok(Some(storage)) = window().local_storage() else { return Vec::new() };
    let key = |index| Some(storage.key(index).ok()??.strip_prefix("passtrail.")?.to_owned());
    (0..storage.length().unwrap_or(0)).filter_map(key).filter(|key| key.starts_with(prefix)).collect()
}

/// Stores or removes a value. False if storage is full or forbidden.
pub fn remember(key: &str, value: Option<&str>) -> bool {
    let Ok(Some(storage)) = window().local_storage() else { return false };
    let key = format!("passtrail.{key}");
    value.map_or_else(|| storage.remove_item(&key), |value| storage.set_item(&key, value)).is_ok()
}

/// Goes to another of the page's own addresses without loading the page again.
pub fn navigate(url: &str) -> Option<()> {
    window().history().ok()?.push_state_with_url(&JsValue::NULL, "", Some(url)).ok()?;
    window().dispatch_event(&web_sys::Event::new("popstate").ok()?).ok().map(drop)
}

/// A path on this server as a whole URL.
pub fn absolute(path: &str) -> String {
    if path.starts_with('/') { window().location().origin().unwrap_or_default() + path } else { path.to_owned() }
}

/// Scrolls the first match just into view.
pub fn reveal(selector: &str) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    find(selector).inspect(|element| element.scroll_into_view_with_scroll_into_view_options(&options));
}

pub fn focus(selector: &str) {
    find(selector).and_then(|element| element.focus().ok());
}

pub fn find(selector: &str) -> Option<web_sys::HtmlElement> {
    document().query_selector(selector).ok()?.map(JsCast::unchecked_into)
}

/// The window's width and height.
pub fn size() -> (f64, f64) {
    let pixels = |length: Result<JsValue, _>| length.ok().and_then(|length| length.as_f64()).unwrap_or(0.0);
    (pixels(window().inner_width()), pixels(window().inner_height()))
}

/// Whether an event belongs to a field or a dialog, and so is no shortcut.
pub fn is_typing(event: &web_sys::Event) -> bool {
    let in_field = closest(event, "input, textarea, select").is_some();
    in_field || event.default_prevented() || find("dialog[open]").is_some()
}

/// The nearest element at or around the event's target that fits the selector.
pub fn closest(event: &web_sys::Event, selector: &str) -> Option<web_sys::Element> {
    event.target()?.dyn_into::<web_sys::Element>().ok()?.closest(selector).ok()?
}

/// Work that is under way, such as a request. While there is any, the root element has `data-busy`, for a test to read.
pub struct Busy(());

impl Busy {
    pub fn start() -> Self {
        Self::count(1);
        Self(())
    }

    fn count(change: i32) {
        thread_local!(static UNDER_WAY: Cell<i32> = const { Cell::new(0) });
        UNDER_WAY.set(UNDER_WAY.get() + change);
        if let Some(root) = document().document_element() {
            root.toggle_attribute_with_force("data-busy", UNDER_WAY.get() > 0).ok();
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        Self::count(-1);
    }
}
