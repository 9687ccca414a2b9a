//! Lab files for a teacher to begin from.

use model::Severity;
use model::run::TraceRequest;
use trail::Trail;

use crate::lab::rules_text;
use crate::parse::FORMAT;

/// A short lab with each kind of task.
pub const SAMPLE: &str = include_str!("../course/sample.md");

/// A lab around a trace's input, with a first task about its worst news.
pub fn from_trail(trail: &Trail) -> Result<String, trail::Error> {
    let run = trail.run();
    let llvm = run.llvm.split('.').next().unwrap_or_default();
    let source = run.request.source.trim_end();
    let longest_ticks = source.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_ticks.max(2) + 1);
    let language = run.language.fence();
    let skipped = match run.request.skip.len() {
        0 => "",
        _ => "<!-- The snapshot had passes turned off. A lab runs them all. -->\n\n",
    };
    Ok(format!(
        "+++\nformat = {FORMAT}\nid = \"my-lab\"\ntitle = \"My lab\"\nllvm = {llvm}\npasses = {passes}\n+++\n\n\
         {skipped}Say here what the code does, and what the student should watch for.\n\n\
         {fence}{language} input=main{settings}\n{source}\n{fence}\n\n```task\n{task}```\n",
        passes = quoted(run.request.passes.as_deref().unwrap_or(&run.passes)),
        settings = settings(&run.request),
        task = first_task(trail)?,
    ))
}

fn settings(request: &TraceRequest) -> String {
    let joined = |words: &[String]| shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    let values = [
        ("rules", rules_text(&request.rules)),
        ("flags", joined(&request.flags)),
        ("options", joined(&request.options)),
        ("target", request.target.clone().unwrap_or_default()),
        ("cpu", request.cpu.clone().unwrap_or_default()),
        ("track", request.track.iter().map(|class| class.as_str()).collect::<Vec<_>>().join(",")),
    ];
    let setting = |(name, value): &(&str, String)| Some(format!(" {name}={}", shlex::try_quote(value).ok()?));
    values.iter().filter(|(_, value)| !value.is_empty()).filter_map(setting).collect()
}

fn first_task(trail: &Trail) -> Result<String, trail::Error> {
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let is_plain = |key: &str| key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'));
    let events = ledger.events.iter().filter_map(|event| {
        let key = ledger.annotations.get(event.annotation.index()).map(|annotation| &annotation.key)?;
        is_plain(key).then_some((event, key))
    });
    let (ask, answer, solution) = match events.min_by_key(|(event, _)| event.severity != Severity::Warning) {
        Some((event, key)) => (
            format!("In which pass is `{key}` {}?", event.fate),
            format!("pass(events(key={key}, fate={}))", event.fate),
            outline.pass_name(event.step).to_owned(),
        ),
        None => {
            let (mut loops, last) = (0, trail.last_step()?);
            for function in trail.module_at(last)?.definitions() {
                loops += trail.global_at(function, last)?.loops.len();
            }
            ("How many loops are there at the end?".to_owned(), "count(loops(at=end))".to_owned(), loops.to_string())
        }
    };
    let [ask, answer, solution] = [ask, answer, solution].map(|text| quoted(&text));
    Ok(format!(
        "id = \"first\"\nkind = \"predict\"\nask = {ask}\nanswer = {answer}\nsolution = {solution}\n\
         hints = [\"A first hint.\"]\nexplain = \"Say here why.\"\n"
    ))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
