//! Passtrail's page. It draws what the server concluded, and decides no fate.

mod app;
mod browser;
mod editor;
mod explorer;
mod fetch;
mod labs;
mod prefetch;
mod session;
mod state;
mod step;
mod ui;
mod whatif;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(start)]
fn start() {
    yew::set_custom_panic_hook(Box::new(|panic| {
        web_sys::console::error_1(&format!("passtrail {panic}").into());
        // The style sheet then tells the user, which the page itself no longer can.
        browser::document().body().inspect(|body| body.set_class_name("crashed"));
    }));
    app::restore_theme();
    yew::Renderer::<app::App>::new().render();
}
