//! Keeps the drafts in the browser, and lists them. Each has a key of its own, so that two tabs never write the same.

use std::cell::RefCell;

use page_state::drafts::{MAX_DRAFTS, SavedDraft, least_needed};
use page_state::settings::Settings;
use yew::prelude::*;

use super::Draft;
use crate::browser;
use crate::ui::{Dialog, Icon, counted, icon_button, prose};

const PREFIX: &str = "draft.";
/// Where earlier versions of the page kept their one draft, as a bare request.
const ONLY_DRAFT: &str = "draft";
/// Older drafts are given up to make room for a text of at most this size. A larger one might not fit anyway.
const MAX_BYTES_TO_MAKE_ROOM_FOR: usize = 1 << 20;

thread_local! {
    /// Those that the browser would not store. They last as long as the page.
    static UNSTORED: RefCell<Vec<SavedDraft>> = const { RefCell::new(Vec::new()) };
}

/// The newest first.
pub fn drafts() -> Vec<SavedDraft> {
    let stored = stored();
    let mut drafts = UNSTORED.with_borrow(Clone::clone);
    for draft in stored {
        if drafts.iter().all(|newer| newer.id != draft.id) {
            let place = drafts.partition_point(|other| other.saved_at >= draft.saved_at);
            drafts.insert(place, draft);
        }
    }
    drafts
}

/// Says whether the draft will outlast a reload.
pub fn save(draft: SavedDraft) -> bool {
    let (key, text) = (key_of(&draft.id), serde_json::to_string(&draft).unwrap_or_default());
    let mut is_stored = browser::remember(&key, Some(&text));
    let is_worth_room = text.len() <= MAX_BYTES_TO_MAKE_ROOM_FOR;
    while !is_stored && is_worth_room && give_up_one(&draft.id) {
        is_stored = browser::remember(&key, Some(&text));
    }
    if browser::remembered(PREFIX).len() > MAX_DRAFTS {
        give_up_one(&draft.id);
    }
    if is_stored {
        forget_unstored(&draft.id)
    } else {
        keep_unstored(draft)
    }
    is_stored
}

fn stored() -> impl Iterator<Item = SavedDraft> {
    let read = |key: String| serde_json::from_str(&browser::recall(&key)?).ok();
    take_over_only_draft();
    browser::remembered(PREFIX).into_iter().filter_map(read)
}

fn take_over_only_draft() {
    let Some(text) = browser::recall(ONLY_DRAFT) else { return };
    let Ok(request) = serde_json::from_str(&text) else { return };
    // The storage may have no room for both.
    browser::remember(ONLY_DRAFT, None);
    let draft = SavedDraft { id: "only".into(), family: "only".into(), request, ..SavedDraft::default() };
    if !browser::remember(&key_of(&draft.id), serde_json::to_string(&draft).ok().as_deref()) {
        browser::remember(ONLY_DRAFT, Some(&text));
        keep_unstored(draft);
    }
}

fn keep_unstored(draft: SavedDraft) {
    forget_unstored(&draft.id);
    UNSTORED.with_borrow_mut(|unstored| unstored.insert(0, draft));
}

fn forget_unstored(id: &str) {
    UNSTORED.with_borrow_mut(|unstored| unstored.retain(|other| other.id != id));
}

fn give_up_one(kept: &str) -> bool {
    let mut drafts = drafts();
    drafts.retain(|draft| draft.id == kept || browser::recall(&key_of(&draft.id)).is_some());
    let chosen = least_needed(&drafts).map(|index| &drafts[index].id).filter(|id| *id != kept);
    chosen.is_some_and(|id| browser::remember(&key_of(id), None))
}

fn remove(id: &str) {
    browser::remember(&key_of(id), None);
    forget_unstored(id);
}

fn key_of(id: &str) -> String {
    format!("{PREFIX}{id}")
}

pub fn dialog(draft: &Draft, on_close: Callback<()>) -> Html {
    let row = |saved: SavedDraft| {
        let is_current = draft.entry.as_ref().is_some_and(|entry| entry.id == saved.id);
        let mut facts = vec![counted(saved.request.source.lines().count(), "line")];
        facts.extend(Some(Settings::bound_to_text(&saved.request).describe()).filter(|text| !text.is_empty()));
        let when = if is_current { "in the editor".to_owned() } else { age(saved.saved_at) };
        let (title, id, redraw) = (saved.title(), saved.id.clone(), draft.clone());
        let delete = move |_| {
            remove(&id);
            redraw.update(|_| ());
        };
        let (draft, on_close) = (draft.clone(), on_close.clone());
        let onclick = move |_| {
            draft.update(|editor| editor.restore(saved.clone()));
            on_close.emit(());
        };
        html! {
            <li class="row">
                <button class="saved-draft" {onclick}>
                    <code class="ellipsis">{title}</code><span class="aside">{when}</span>
                    <span class="muted ellipsis">{prose(&facts.join(", "))}</span>
                </button>
                {(!is_current).then(|| icon_button(Icon::Close, "Delete this draft", delete.into()))}
            </li>
        }
    };
    let drafts = drafts();
    html! {
        <Dialog title="Drafts" class="drafts" on_close={on_close.clone()}>
            <p class="muted">{format!("This browser keeps your last {MAX_DRAFTS} texts, and each version that you ran.")}</p>
            if drafts.is_empty() { <p class="empty">{"You have typed or pasted nothing yet."}</p> }
            <ul>{for drafts.into_iter().map(row)}</ul>
        </Dialog>
    }
}

fn age(saved_at: u64) -> String {
    match (js_sys::Date::now() as u64).saturating_sub(saved_at) as f64 / 60_000.0 {
        _ if saved_at == 0 => String::new(),
        ..1.0 => "just now".to_owned(),
        minutes @ ..120.0 => format!("{} ago", counted(minutes as usize, "minute")),
        minutes @ ..2880.0 => format!("{} ago", counted(minutes as usize / 60, "hour")),
        minutes => format!("{} ago", counted(minutes as usize / 1440, "day")),
    }
}
