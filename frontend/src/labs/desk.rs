//! A student's conversation with the server about one lab. Moves go one at a time, in order, so a
//! late reply can never undo a newer one.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use api::lab::{Answer, Deed, Form, Lesson, Member, Move, Part, Seat, Shown, Turn};
use api::place::Place;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::seat;
use crate::browser;
use crate::fetch::{Call, Problem};
use crate::state::{Action, Store, use_store};

/// Cloning it shares it. It never equals another, so components that take one always redraw.
#[derive(Clone)]
pub struct Desk {
    pub lab: Rc<str>,
    state: Rc<RefCell<DeskState>>,
    store: Store,
    redraw: UseForceUpdateHandle,
}

#[derive(Default)]
pub struct DeskState {
    pub seat: Seat,
    /// Whether the server knows the seat's code.
    pub seated: bool,
    pub member: Option<Member>,
    pub lesson: Option<Rc<Lesson>>,
    pub next_lab: Option<String>,
    pub shown: Option<Shown>,
    /// The task in which the student is to point, if the explorer was last taken to one.
    pub pointing: Option<String>,
    /// The last answer that was judged.
    answered: Option<Deed>,
    /// The last move that failed, and why.
    pub failure: Option<(Deed, Problem)>,
    /// The first is in flight.
    pub pending: VecDeque<Deed>,
}

#[hook]
pub fn use_desk(class: &Option<String>, lab: &str) -> Desk {
    let state = use_mut_ref(|| DeskState { seat: seat::recall(class), ..DeskState::default() });
    let desk = Desk { lab: lab.into(), state, store: use_store(), redraw: use_force_update() };
    let opened = desk.clone();
    use_effect_with((), move |()| opened.make(Deed::Read));
    desk
}

/// The task that a move is about.
pub fn task_of(deed: &Deed) -> Option<&str> {
    match deed {
        Deed::ShowTask(id) | Deed::Hint(id) | Deed::Answer(id, _) => Some(id),
        Deed::Read | Deed::ShowInput(_) | Deed::ShowLink(_) => None,
    }
}

impl Desk {
    pub fn state(&self) -> std::cell::Ref<'_, DeskState> {
        self.state.borrow()
    }

    /// The second click of a double click does nothing.
    pub fn on(&self, deed: Deed) -> Callback<MouseEvent> {
        let desk = self.clone();
        Callback::from(move |click: MouseEvent| {
            if click.detail() < 2 {
                desk.make(deed.clone());
            }
        })
    }

    /// Gives the explorer back its steps, and its comparison with the step before.
    pub fn stop_pointing(&self) {
        if self.state.borrow_mut().pointing.take().is_some() {
            self.store.dispatch(Action::SetBase(None));
            self.redraw.force_update();
        }
    }

    pub fn make(&self, deed: Deed) {
        if matches!(deed, Deed::ShowInput(_) | Deed::ShowLink(_) | Deed::ShowTask(_)) {
            // On a phone the explorer lies under the text.
            browser::reveal(".lab-stage");
        }
        let mut state = self.state.borrow_mut();
        // The same answer twice in a row is one attempt, however soon the first reply came.
        let deed = match (state.answered.as_ref() == Some(&deed), deed) {
            (true, Deed::Answer(task, Answer::Edit(_))) => Deed::ShowTask(task),
            (true, _) => return,
            (false, deed) => deed,
        };
        if state.pending.contains(&deed) {
            return;
        }
        state.pending.push_back(deed);
        state.failure = None;
        if state.pending.len() == 1 {
            spawn_local(self.clone().work());
        }
        drop(state);
        self.redraw.force_update();
    }

    async fn work(self) {
        let mut next = self.state().pending.front().cloned();
        while let Some(deed) = next {
            match self.send(&deed).await {
                Ok(turn) => self.accept(&deed, turn),
                Err(problem) => self.state.borrow_mut().failure = Some((deed, problem)),
            }
            self.state.borrow_mut().pending.pop_front();
            next = self.state().pending.front().cloned();
            self.redraw.force_update();
        }
    }

    async fn send(&self, deed: &Deed) -> Result<Turn, Problem> {
        let mut seat = self.state().seat.clone();
        // Someone who only reads the course leaves nothing on the server.
        if !self.state().seated && seat.class.is_none() && matches!(deed, Deed::Hint(_) | Deed::Answer(..)) {
            seat = seat::join(&seat, String::new()).await?;
            let mut state = self.state.borrow_mut();
            (state.seat, state.seated) = (seat.clone(), true);
        }
        Call::post("/page/labs/moves", &Move { seat, lab: self.lab.to_string(), deed: deed.clone() }).json().await
    }

    fn accept(&self, deed: &Deed, turn: Turn) {
        let class = self.state().seat.class.clone();
        if !turn.seated && class.is_some() {
            seat::redirect(&seat::shelf_url(&class));
            return;
        }
        let mut state = self.state.borrow_mut();
        if *deed == Deed::Read {
            state.pending.extend(opening(&turn.lesson));
        }
        if let Some(member) = turn.member.as_ref().filter(|member| !member.preview) {
            seat::enter_class(&class, &member.class_title);
        }
        if let Deed::Answer(..) = deed {
            state.answered = Some(deed.clone());
        }
        let lesson = Rc::new(turn.lesson);
        (state.seated, state.next_lab, state.member) = (turn.seated, turn.next_lab, turn.member);
        state.lesson = Some(lesson.clone());
        let Some(shown) = turn.shown else {
            let is_done = state.pointing.as_ref().is_some_and(|task| !awaits_pointing(&lesson, task));
            drop(state);
            if is_done {
                self.stop_pointing();
            }
            return;
        };
        state.pointing = task_of(deed).filter(|task| awaits_pointing(&lesson, task)).map(str::to_owned);
        // A step that is compared with itself is one graph, which has all the room.
        let alone = |place: Place| Place { base: (place.step.0 > 0).then_some(place.step), ..place };
        let place = if state.pointing.is_some() { shown.place.map(alone) } else { shown.place };
        state.shown = Some(shown.clone());
        drop(state);
        self.store.dispatch(Action::Conceal(shown.input_only));
        self.store.dispatch(Action::Open { trace: shown.trace.into(), place });
    }
}

impl PartialEq for Desk {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

fn awaits_pointing(lesson: &Lesson, id: &str) -> bool {
    let awaits = |part: &Part| match part {
        Part::Task(task) => task.id == id && !task.solved && matches!(task.form, Form::Point(_)),
        _ => false,
    };
    lesson.parts.iter().any(awaits)
}

/// The first input, or where a returning student left off.
fn opening(lesson: &Lesson) -> Option<Deed> {
    let returning = lesson.card.solved > 0 && lesson.card.solved < lesson.card.tasks;
    lesson.parts.iter().find_map(|part| match part {
        Part::Input(input) if !returning => Some(Deed::ShowInput(input.name.clone())),
        Part::Task(task) if !task.solved => Some(Deed::ShowTask(task.id.clone())),
        _ => None,
    })
}
