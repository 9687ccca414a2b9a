//! Puts passes into the adaptors that they need.
//!
//! `opt` takes the level of a list from its first pass, and wraps any later pass of a lower level by itself. So it
//! refuses `loop-rotate,instcombine`, and it accepts `instcombine,licm` only to abort for want of MemorySSA.

use model::toolchain::PassLevel::{self, Cgscc, Function, Loop, Module};

use super::syntax::Element;
use crate::toolchain::{Levels, split_parameters};

pub(super) fn nest(elements: Vec<Element>) -> Vec<Element> {
    let Some(first) = elements.first() else { return elements };
    let context = level(first, Module).unwrap_or(Module);
    let opt_adds_memory_ssa = context == Loop && name(first) == "licm";
    if elements.iter().all(|element| fits(element, context)) && (opt_adds_memory_ssa || !lacks_memory_ssa(&elements)) {
        return elements;
    }
    wrap(elements, Module)
}

pub(super) fn is_adaptor(name: &str) -> bool {
    inside(name).is_some()
}

/// The level of the list in which an adaptor is at home.
pub(super) fn adaptor_levels(text: &str, inner: &[Element]) -> Option<Levels> {
    let level = match split_parameters(text).0 {
        "module" | "cgscc" | "function" | "coro-cond" => Module,
        "devirt" => Cgscc,
        "loop" | "loop-mssa" => Function,
        "repeat" => inner.first().and_then(|first| level(first, Module))?,
        _ => return None,
    };
    Some(Levels::only(level))
}

/// The level of the passes in an adaptor.
fn inside(name: &str) -> Option<PassLevel> {
    match name {
        "module" | "coro-cond" => Some(Module),
        "cgscc" | "devirt" => Some(Cgscc),
        "function" => Some(Function),
        "loop" | "loop-mssa" => Some(Loop),
        _ => None,
    }
}

fn fits(element: &Element, context: PassLevel) -> bool {
    let Some(inner) = &element.inner else { return level(element, context).is_some() };
    let allowed: &[PassLevel] = match name(element) {
        "module" | "coro-cond" => &[Module],
        "cgscc" => &[Module, Cgscc],
        "function" => &[Module, Cgscc, Function],
        "devirt" => &[Cgscc],
        "loop" => &[Function, Loop],
        "loop-mssa" => &[Function],
        "repeat" => &[context],
        _ => return level(element, Module) == Some(context),
    };
    let inner_context = inside(name(element)).unwrap_or(context);
    allowed.contains(&context) && inner.iter().all(|element| fits(element, inner_context))
}

fn lacks_memory_ssa(elements: &[Element]) -> bool {
    elements.iter().any(|element| match &element.inner {
        Some(inner) => name(element) != "loop-mssa" && lacks_memory_ssa(inner),
        None => matches!(name(element), "licm" | "lnicm"),
    })
}

/// Rewrites a list so that each element is at the level of `context`. One of a higher level is left for LLVM to refuse.
fn wrap(elements: Vec<Element>, context: PassLevel) -> Vec<Element> {
    let mut done: Vec<Element> = Vec::new();
    // Function passes in a row share one adaptor.
    let mut function_is_open = false;
    for mut element in elements.into_iter().flat_map(spill_licm) {
        if let Some(inner_context) = inside(name(&element)) {
            element.inner = element.inner.map(|inner| wrap(inner, inner_context));
        }
        let own = level(&element, context).unwrap_or(context);
        if own == Loop && context < Loop {
            // Each gets its own, as not every loop pass may run beside MemorySSA.
            let needs_memory_ssa = lacks_memory_ssa(std::slice::from_ref(&element));
            element = adaptor(if needs_memory_ssa { "loop-mssa" } else { "loop" }, element);
        }
        let needs_function = own >= Function && context < Function;
        match done.last_mut().and_then(|last| last.inner.as_mut()) {
            Some(open) if needs_function && function_is_open => open.push(element),
            _ if needs_function => done.push(adaptor("function", element)),
            _ if own == Cgscc && context == Module => done.push(adaptor("cgscc", element)),
            _ => done.push(element),
        }
        function_is_open = needs_function;
    }
    done
}

/// Takes the passes out of a `loop(…)` that holds `licm`, to be wrapped again one by one.
fn spill_licm(element: Element) -> Vec<Element> {
    match element.inner {
        Some(inner) if element.text == "loop" && lacks_memory_ssa(&inner) => inner,
        _ => vec![element],
    }
}

fn adaptor(name: &str, element: Element) -> Element {
    Element { text: name.into(), inner: Some(vec![element]), levels: None }
}

fn level(element: &Element, context: PassLevel) -> Option<PassLevel> {
    element.levels?.within(context)
}

fn name(element: &Element) -> &str {
    split_parameters(&element.text).0
}
