//! An input: a fenced block whose first line reads like `c input=sum passes="sroa,instcombine"`.

use model::run::TraceRequest;
use model::{Language, Track};

use super::{Builder, check_id};
use crate::Fault;
use crate::lab::{Input, parse_rules};

pub(super) fn read(builder: &Builder, info: &str, content: &str, line: u32) -> Result<Input, Fault> {
    let input = settle(builder, info, content, line).map_err(|cause| Fault::new(line, cause))?;
    check_id(&input.name, line)?;
    Ok(input)
}

fn settle(builder: &Builder, info: &str, content: &str, line: u32) -> Result<Input, String> {
    let words = shlex::split(info).ok_or("a quote is never closed")?;
    let name = words.first().map_or("", String::as_str);
    let language = Language::of_fence(name).ok_or_else(|| {
        let known: Vec<_> = Language::ALL.iter().map(|language| language.fence()).collect();
        let (last, others) = known.split_last().unwrap_or((&"", &[]));
        format!("an input starts with its language, {} or {last}, and not with `{name}`", others.join(", "))
    })?;
    let request = TraceRequest {
        source: content.to_owned(),
        passes: Some(builder.passes.clone()),
        llvm: Some(builder.lab.llvm),
        language: Some(language),
        track: vec![Track::TripCounts, Track::Blocks],
        ..TraceRequest::default()
    };
    let mut input = Input { name: String::new(), line, request, borrowed: false };
    for word in &words[1..] {
        let (key, value) = word.split_once('=').ok_or_else(|| format!("`{word}` is not NAME=VALUE"))?;
        let list = || shlex::split(value).ok_or("a quote is never closed");
        let request = &mut input.request;
        match key {
            "input" => input.name = value.to_owned(),
            "passes" => request.passes = Some(value.to_owned()),
            "rules" => request.rules = parse_rules(value)?,
            "flags" => request.flags = list()?,
            "options" => request.options = list()?,
            "target" => request.target = Some(value.to_owned()),
            "cpu" => request.cpu = Some(value.to_owned()),
            "codegen" if matches!(value, "yes" | "no") => request.codegen = value == "yes",
            "codegen" => return Err(format!("`codegen` is `yes` or `no`, and not `{value}`")),
            "track" => {
                for class in value.split(',') {
                    request.track.push(class.trim().parse()?);
                }
                request.track.sort();
                request.track.dedup();
            }
            "from" if !content.trim().is_empty() => return Err("an input with `from` has no text of its own".into()),
            "from" => {
                request.source.clone_from(&builder.lab.inputs[builder.input_named(Some(value))?].request.source);
                input.borrowed = true;
            }
            _ => {
                let known = "input, from, passes, rules, flags, options, target, cpu, codegen, track";
                return Err(format!("an input has no setting `{key}`; it has: {known}"));
            }
        }
    }
    if input.request.source.trim().is_empty() {
        return Err("the input is empty".to_owned());
    }
    if builder.input_named(Some(&input.name)).is_ok() {
        return Err(format!("there is already an input named `{}`", input.name));
    }
    Ok(input)
}
