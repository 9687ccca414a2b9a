//! Asks before the only copy of something is destroyed.

use yew::prelude::*;

use super::button;
use crate::ui::{Dialog, setting};

#[derive(Clone)]
pub struct Question {
    pub title: &'static str,
    /// What would be lost, and how to keep it.
    pub body: Html,
    /// The label of the button that goes ahead.
    pub verb: &'static str,
    pub act: Callback<()>,
}

/// The way to ask, and the dialog, which is empty until then.
#[hook]
pub fn use_confirm() -> (Callback<Question>, Html) {
    let asked = use_state(|| None::<Question>);
    let dialog = asked.as_ref().map(|Question { title, body, verb, act }| {
        let (act, close) = (act.clone(), setting(&asked, None));
        let go_ahead = Callback::from(move |_| {
            close.emit(());
            act.emit(());
        });
        html! {
            <Dialog title={*title} on_close={setting(&asked, None)}>
                <div class="stack">
                    {body.clone()}
                    <div class="row">{button("", "Cancel", setting(&asked, None))}{button("danger", verb, go_ahead)}</div>
                </div>
            </Dialog>
        }
    });
    (super::set(&asked).reform(Some), dialog.unwrap_or_default())
}
