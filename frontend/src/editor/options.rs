//! The controls for how to run: LLVM, pipeline, language, target, flags and classes.

use std::rc::Rc;

use model::run::{Run, TraceRequest};
use model::toolchain::{Offer, PassLevel, ToolchainInfo};
use model::{Language, Track};
use page_state::editor::Editor;
use yew::prelude::*;

use super::Draft;
use crate::fetch::{Call, use_needed};
use crate::ui::{Choice, Completer, picker};
use crate::whatif::RulesField;

const PRESETS: &[(&str, &str)] = &[
    ("default<O2>", "as clang -O2"),
    ("default<O3>", "as clang -O3"),
    ("default<O1>", "as clang -O1"),
    ("default<Os>", "for size"),
    ("default<Oz>", "for the least size"),
    ("thinlto-pre-link<O2>", "before ThinLTO's link"),
    ("lto<O2>", "at link time"),
    ("sroa,early-cse,simplifycfg,instcombine", "clean up unoptimized IR"),
    ("sroa,loop-simplify,lcssa,loop-rotate,licm,indvars", "canonical loops"),
    ("sroa,loop-rotate,loop-unroll", "unroll"),
    ("sroa,loop-rotate,loop-vectorize", "vectorize"),
];
const CLASSES: [(Track, &str); 6] = [
    (Track::TripCounts, "Trip counts"),
    (Track::Blocks, "Blocks"),
    (Track::Attributes, "Attributes"),
    (Track::Flags, "Flags"),
    (Track::Dbg, "Debug locations"),
    (Track::Variables, "Variables"),
];

/// What this server's toolchains offer.
pub struct Tools {
    pub toolchains: Rc<Vec<ToolchainInfo>>,
    offer: Rc<Offer>,
    choices: Rc<Choices>,
}

struct Choices {
    presets: Rc<[Choice]>,
    passes: Rc<[Choice]>,
    targets: Rc<[Choice]>,
    flags: Rc<[Choice]>,
    options: Rc<[Choice]>,
}

/// The lists for completion are long, so they wait until they are `wanted`.
#[hook]
pub fn use_tools(llvm: Option<u32>, wanted: bool) -> Tools {
    let toolchains = use_needed::<Vec<ToolchainInfo>>(Some(Call::get("/page/toolchains"))).unwrap_or_default();
    let chosen = toolchains.iter().find(|tool| llvm.is_none_or(|llvm| llvm == tool.llvm)).filter(|_| wanted);
    let offer = use_needed::<Offer>(chosen.map(|tool| Call::get(format!("/page/toolchains/{}", tool.llvm))));
    let choices = use_memo(offer.as_ref().map(Rc::as_ptr), |_| Choices::new(&offer.clone().unwrap_or_default()));
    Tools { toolchains, offer: offer.unwrap_or_default(), choices }
}

impl Choices {
    fn new(offer: &Offer) -> Self {
        let level = |level| match level {
            PassLevel::Module => "module",
            PassLevel::Cgscc => "call graph",
            PassLevel::Function => "function",
            PassLevel::Loop => "loop",
        };
        let presets: Vec<_> = PRESETS.iter().map(|(text, help)| choice(text, help)).collect();
        let pipelines = presets.iter().filter(|preset| !preset.text.contains(',')).cloned();
        let passes =
            offer.passes.iter().map(|pass| choice(&pass.name, &format!("{} {}", level(pass.level), pass.parameters)));
        let equals = |value: &str| if value.is_empty() { "" } else { "=" };
        Self {
            passes: pipelines.chain(passes).collect(),
            presets: presets.into(),
            targets: offer.targets.iter().map(|target| choice(&target.triple, "")).collect(),
            flags: offer.flags.iter().map(|flag| choice(flag, "")).collect(),
            options: offer
                .options
                .iter()
                .map(|each| choice(&(each.name.clone() + equals(&each.value)), &each.help))
                .collect(),
        }
    }
}

/// Choosing another LLVM runs at once. `shown` is the run in view.
pub fn llvm_picker(draft: &Draft, tools: &Tools, shown: Option<&Run>) -> Html {
    let mut majors: Vec<_> = tools.toolchains.iter().map(|tool| tool.llvm).collect();
    let mut names: Vec<_> = majors.iter().map(|major| format!("LLVM {major}")).collect();
    let ran_on = shown.and_then(Run::major_version);
    let current = draft.request.llvm.or(ran_on.filter(|_| !draft.is_edited));
    if let Some(absent) = current.filter(|major| !majors.contains(major)) {
        majors.push(absent);
        names.push(format!("LLVM {absent} (not here)"));
    }
    let chosen = majors.iter().position(|&major| Some(major) == current).unwrap_or(0);
    let draft = draft.clone();
    let on_pick = move |index: usize| {
        draft.edit(|request| request.llvm = majors.get(index).copied());
        draft.run();
    };
    picker("LLVM version", names, chosen, on_pick.into())
}

pub fn pipeline_field(draft: &Draft, tools: &Tools, shown: Option<&Run>) -> Html {
    let default = shown.filter(|run| !draft.is_edited && run.request.passes.is_none()).map(|run| run.passes.clone());
    let (on_change, on_submit) = handlers(draft, |editor, text| editor.edit(|request| request.passes = filled(text)));
    html! {
        <Completer id="pipeline" label="Pipeline" value={draft.request.passes.clone().unwrap_or_default()}
            placeholder={default.unwrap_or_else(|| "default<O2>, or the input's RUN line".into())}
            choices={tools.choices.passes.clone()} presets={tools.choices.presets.clone()} {on_change} {on_submit} />
    }
}

pub fn form(draft: &Draft, tools: &Tools) -> Html {
    let (request, choices) = (&*draft.request, &tools.choices);
    let field = |id, label: &'static str, placeholder: &'static str, value: String, choices: &Rc<[Choice]>, set| {
        let (on_change, on_submit) = handlers(draft, set);
        // A field of one word lists all of its choices on a click.
        let presets = matches!(id, "target" | "cpu").then(|| choices.clone());
        labelled(
            label,
            html! { <Completer {id} {label} {placeholder} {value} choices={choices.clone()} {presets} {on_change} {on_submit} /> },
        )
    };
    let target =
        tools.offer.targets.iter().find(|target| request.target.as_ref().is_none_or(|triple| *triple == target.triple));
    let cpus = target.iter().flat_map(|target| &target.cpus).map(|cpu| choice(cpu, "")).collect();
    let language = languages().position(|language| language == request.language).unwrap_or(0);
    let on_language = editing(draft, |request, index: usize| request.language = languages().nth(index).flatten());
    html! {
        <div class="options">
            {labelled("Language", picker("Language", languages().map(language_title).collect(), language, on_language))}
            {field("target", "Target", "the input's own", request.target.clone().unwrap_or_default(), &choices.targets,
                |editor, text| editor.edit(|request| request.target = filled(text)))}
            {field("cpu", "CPU", "generic", request.cpu.clone().unwrap_or_default(), &cpus, |editor, text| editor.edit(|request| request.cpu = filled(text)))}
            <div class="whole halves">
                {field("flags", "Flags for clang or rustc", "-O3 -ffast-math", draft.typed.flags.clone(), &choices.flags,
                    |editor, text| editor.edit_typed(|typed| typed.flags = text))}
                {field("llvm-options", "Options for LLVM", "-force-vector-width=4", draft.typed.options.clone(), &choices.options,
                    |editor, text| editor.edit_typed(|typed| typed.options = text))}
            </div>
            {run_lines(draft)}
            <div class="whole row wrap" role="group" aria-label="Also track">
                <span class="muted">{"Also track"}</span>{for CLASSES.map(|(class, name)| class_box(draft, class, name))}
            </div>
            <div class="whole">{codegen_box(draft)}</div>
            <div class="whole">
                <RulesField rules={request.rules.clone()} typed={draft.typed.rule.clone()}
                    on_change={draft.on(|editor, (rules, rule)| {
                        editor.edit(|request| request.rules = rules);
                        editor.typed.rule = rule;
                    })} />
            </div>
        </div>
    }
}

/// The choice among a lit test's RUN lines, once a run has found several.
fn run_lines(draft: &Draft) -> Option<Html> {
    let lines = Some(draft.run_lines.clone()).filter(|lines| lines.len() > 1)?;
    let (chosen, draft) = (draft.request.run_line.unwrap_or(1).saturating_sub(1) as usize, draft.clone());
    let on_pick = move |index: usize| {
        draft.edit(|request| (request.run_line, request.passes) = (Some(index as u32 + 1), None));
        draft.run();
    };
    Some(html! { <div class="whole">{labelled("RUN line", picker("RUN line", lines, chosen, on_pick.into()))}</div> })
}

fn class_box(draft: &Draft, class: Track, name: &'static str) -> Html {
    let checked = draft.request.track.contains(&class);
    let onchange = editing(draft, move |request, _| {
        request.track.retain(|&other| other != class);
        request.track.extend((!checked).then_some(class));
    });
    html! { <label class="check"><input type="checkbox" name={class.as_str()} {checked} {onchange} />{name}</label> }
}

fn codegen_box(draft: &Draft) -> Html {
    let checked = draft.request.codegen || draft.request.codegen_if_target;
    let onchange = editing(draft, move |request, _| (request.codegen, request.codegen_if_target) = (false, !checked));
    html! {
        <label class="check">
            <input type="checkbox" name="codegen" {checked} {onchange} />{"Go on through the code generator, if the input has a target"}
        </label>
    }
}

fn labelled(label: &'static str, control: Html) -> Html {
    html! { <label class="field"><span>{label}</span>{control}</label> }
}

fn editing<T: 'static>(draft: &Draft, set: impl Fn(&mut TraceRequest, T) + 'static) -> Callback<T> {
    let draft = draft.clone();
    Callback::from(move |value| draft.edit(|request| set(request, value)))
}

fn handlers(draft: &Draft, set: fn(&mut Editor, String)) -> (Callback<String>, Callback<()>) {
    let runner = draft.clone();
    (draft.on(set), Callback::from(move |()| runner.run()))
}

fn choice(text: &str, help: &str) -> Choice {
    Choice { text: text.to_owned(), help: help.to_owned() }
}

fn filled(text: String) -> Option<String> {
    (!text.trim().is_empty()).then_some(text)
}
/// The picker's choices. `None` leaves it to the server.
fn languages() -> impl Iterator<Item = Option<Language>> {
    [None].into_iter().chain(Language::ALL.iter().copied().map(Some))
}

fn language_title(language: Option<Language>) -> String {
    match language {
        None => "Detect",
        Some(Language::Ir) => "LLVM IR",
        Some(language) => language.row().title,
    }
    .into()
}
