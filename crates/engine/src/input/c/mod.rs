//! Tells C and C++ from each other and from the text around them.

pub(super) mod prose;
pub(crate) mod words;

pub(super) fn is_c(line: &str) -> bool {
    let line = line.split("//").next().unwrap_or(line).split("/*").next().unwrap_or(line).trim();
    if let Some(directive) = line.strip_prefix('#') {
        return ["include", "pragma", "define", "if"].iter().any(|name| directive.starts_with(name));
    }
    line.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (line.ends_with(';') || line.ends_with(['{', '}']) && line.contains(['(', '=']))
        && !line.contains(" @")
}

/// A wrong guess costs little: if the one language does not compile, the other is tried.
pub(super) fn is_cpp(text: &str) -> bool {
    #[rustfmt::skip]
    const ONLY_CPP: &[&str] = &[
        "template", "namespace", "typename", "constexpr", "static_cast", "reinterpret_cast", "noexcept", "decltype",
    ];
    let is_cpp_header = |line: &str| {
        let header = line.strip_prefix("#include").and_then(|rest| rest.trim_start().strip_prefix('<'));
        header.and_then(|rest| rest.split_once('>')).is_some_and(|(name, _)| !name.contains('.'))
    };
    let code = words::without_comments_or_strings(text);
    let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    text.lines().any(is_cpp_header)
        || !code.contains("__cplusplus") && (code.contains("std::") || words.any(|word| ONLY_CPP.contains(&word)))
}
