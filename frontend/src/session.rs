//! Provides a store, and does the requests that its state calls for.

use std::rc::Rc;

use model::overview::{Head, Query};
use yew::prelude::*;

use crate::api::{Call, use_fetch};
use crate::state::{Action, Store, use_new_store};

#[derive(PartialEq, Properties)]
pub struct Props {
    /// Whether it starts with the answers hidden.
    #[prop_or_default]
    pub concealed: bool,
    pub children: Html,
}

#[component]
pub fn Session(props: &Props) -> Html {
    let store = use_new_store(props.concealed);
    let head = use_fetch::<Head>(store.route("overview").map(|url| Call::post(url, &Query::Head)));
    let loaded = store.clone();
    use_effect_with(head.data.as_ref().map(Rc::as_ptr), move |_| {
        head.data.map(|head| loaded.dispatch(Action::Loaded(head)));
    });
    html! { <ContextProvider<Store> context={store}>{props.children.clone()}</ContextProvider<Store>> }
}
