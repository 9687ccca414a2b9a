//! Lab files for a teacher to begin from.

use api::overview::Line;
use api::place::Selection;
use model::run::TraceRequest;
use trail::Trail;

use crate::condition::{Question, Source};
use crate::lab::rules_text;
use crate::parse::FORMAT;

/// A short lab with each kind of task.
pub const SAMPLE: &str = include_str!("../course/sample.md");

/// A lab around a trace's input, with a first task about the first of its headlines that a query can name.
pub fn from_trail(trail: &Trail, headlines: &[Line]) -> Result<String, trail::Error> {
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
        task = first_task(trail, headlines)?,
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
        ("codegen", if request.codegen || request.codegen_if_target { "yes".into() } else { String::new() }),
        ("track", request.track.iter().map(|class| class.as_str()).collect::<Vec<_>>().join(",")),
    ];
    let setting = |(name, value): &(&str, String)| Some(format!(" {name}={}", shlex::try_quote(value).ok()?));
    values.iter().filter(|(_, value)| !value.is_empty()).filter_map(setting).collect()
}

fn first_task(trail: &Trail, headlines: &[Line]) -> Result<String, trail::Error> {
    let about_headline = headlines.iter().find_map(|headline| question_about(headline, trail).transpose());
    let (ask, answer, solution) = match about_headline.transpose()? {
        Some(question) => question,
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

/// The question, the query that answers it, and the answer. `None` if no sound task can ask about it.
fn question_about(headline: &Line, trail: &Trail) -> Result<Option<(String, String, String)>, trail::Error> {
    let (tag, pass) = (&headline.tag, trail.outline()?.pass_name(headline.place.step));
    let key = match headline.place.selection {
        Some(Selection::Annotation(id)) => trail.ledger()?.annotations.get(id.index()).map(|it| it.key.as_str()),
        _ => None,
    };
    let is_verdict = |verdict: &&model::verdict::Verdict| {
        Some(verdict.line) == headline.source_line && verdict.outcome.as_str() == tag
    };
    let (ask, answer, solution) = if let Some(verdict) = trail.verdicts().iter().find(is_verdict) {
        let query = format!("outcome(verdicts(pragma='{}'))", verdict.text.replace(['\'', '|', '\n'], "?"));
        (format!("What is the verdict on `{}`?", verdict.text), query, tag.as_str())
    } else if let (Some(fate), Some(key)) = (headline.fate, key) {
        (format!("In which pass is `{key}` {fate}?"), format!("pass(events(key='{key}', fate={fate}))"), pass)
    } else if Source::Findings.vocabulary("kind").contains(&tag.as_str()) {
        (format!("After which pass does Passtrail report `{tag}`?"), format!("pass(findings(kind={tag}))"), pass)
    } else {
        return Ok(None);
    };
    let Ok(question) = answer.parse::<Question>() else { return Ok(None) };
    // A pass is typed, and then any of several may be right. An outcome is a choice, of which just one may be.
    let answers = question.answers(trail)?;
    let is_sound = answers.contains(solution) && (answers.len() == 1 || question.vocabulary().is_empty());
    Ok(is_sound.then(|| (ask, answer, solution.to_owned())))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
