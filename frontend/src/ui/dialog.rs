//! A modal dialog. The browser's own element traps the focus and gives it back.

use gloo_events::EventListener;
use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::{Icon, icon_button};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub title: AttrValue,
    pub on_close: Callback<()>,
    /// `wide` widens it.
    #[prop_or_default]
    pub class: Classes,
    pub children: Html,
}

/// Open for as long as it is mounted.
#[component]
pub fn Dialog(props: &Props) -> Html {
    let node = use_node_ref();
    let on_close = props.on_close.clone();
    use_effect_with(node.clone(), move |node| {
        let dialog = node.cast::<HtmlDialogElement>();
        let closed = dialog.as_ref().map(|dialog| {
            dialog.show_modal().ok();
            EventListener::new(dialog, "close", move |_| on_close.emit(()))
        });
        move || {
            drop(closed);
            dialog.inspect(HtmlDialogElement::close);
        }
    });
    let (backdrop, on_close) = (node.clone(), props.on_close.clone());
    let onmousedown = move |event: MouseEvent| {
        if event.target() == backdrop.get().map(Into::into) {
            on_close.emit(());
        }
    };
    // The close button comes last, so that the focus starts in the content.
    html! {
        <dialog ref={node} class={props.class.clone()} aria-label={&props.title} {onmousedown}>
            <h2>{&props.title}</h2>
            <div class="dialog-body">{props.children.clone()}</div>
            {icon_button(Icon::Close, "Close", props.on_close.reform(drop))}
        </dialog>
    }
}
