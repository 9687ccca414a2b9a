/// A C++ or Rust symbol as its programmer knows it. Any other name comes back as it is.
pub fn demangle(name: &str) -> String {
    let symbol = name.trim_start_matches('\x01');
    // Rust's older symbols are valid C++ ones that end in a hash, which says nothing to a reader.
    let is_rust = symbol.starts_with("_R") || symbol.contains("17h");
    if is_rust && let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    // Without the prefix, cpp_demangle would read `f` as the type `float`.
    if !symbol.starts_with("_Z") && !symbol.starts_with("__Z") {
        return name.to_owned();
    }
    let mut text = Bounded(String::new());
    match cpp_demangle::Symbol::new(symbol.as_bytes()) {
        Ok(cpp) if cpp.structured_demangle(&mut text, &Default::default()).is_ok() => text.0,
        _ => name.to_owned(),
    }
}

/// A demangled name that fits in a sentence.
pub fn short_name(name: &str) -> String {
    shortened(&demangle(name), 60)
}

/// A long demangled name loses its parameters, then its template arguments from the innermost on, and last its return
/// type and outer namespaces. Its start says least, so it is never just cut off.
pub fn shortened(whole: &str, longest: usize) -> String {
    let shorter = [(usize::MAX, true), (usize::MAX, false), (1, false), (0, false)];
    let mut short = String::new();
    for (depth, with_parameters) in shorter {
        short = elided(whole, depth, with_parameters);
        if short.chars().count() <= longest {
            return short;
        }
    }
    let scopes = &short[..short.find("operator").or(short.rfind('(')).unwrap_or(short.len())];
    let starts = scopes.match_indices("::").chain(scopes.match_indices(' ')).map(|(at, mark)| at + mark.len());
    let fitting = starts.clone().filter(|&start| short[start..].chars().count() <= longest).min();
    let own = &short[fitting.or(starts.max()).unwrap_or(0)..];
    own.char_indices().nth(longest).map_or_else(|| own.into(), |(end, _)| format!("{}…", &own[..end]))
}

/// With `…` for what lies deeper in angle brackets than `deepest`, and perhaps for parameters.
fn elided(name: &str, deepest: usize, with_parameters: bool) -> String {
    let (mut short, mut angles, mut parentheses) = (String::new(), 0_usize, 0_usize);
    for (at, c) in name.char_indices() {
        let is_operator = name[..at].trim_end_matches(['<', '>', '-', '=']).ends_with("operator");
        match c {
            '>' if !is_operator => angles = angles.saturating_sub(1),
            ')' if angles == 0 => parentheses = parentheses.saturating_sub(1),
            _ => {}
        }
        if angles <= deepest && (with_parameters || parentheses == 0) {
            short.push(c);
        } else if !short.ends_with('…') {
            short.push('…');
        }
        angles += usize::from(c == '<' && !is_operator);
        parentheses += usize::from(c == '(' && angles == 0);
    }
    short
}

/// Back references let a short symbol stand for an exponentially long name.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 8192 { Err(std::fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::{demangle, short_name, shortened};

    #[test]
    fn a_long_name_loses_its_details() {
        assert_eq!(short_name("_ZN3geo4areaEid"), "geo::area(int, double)");
        let insert = "_ZNSt6vectorIS_IdSaIdEESaIS1_EE17_M_realloc_insertIJRKS1_EEEvN9__gnu_cxx17__normal_iteratorIPS1_S3_EEDpOT_";
        assert_eq!(short_name(insert), "void std::vector<…>::_M_realloc_insert<…>(…)");
        assert_eq!(shortened(&demangle(insert), 28), "_M_realloc_insert<…>(…)");
        assert_eq!(shortened("void outer::Inner::operator delete(void*)", 20), "operator delete(…)");
        assert_eq!(shortened("a_plain_name_in_c", 7), "a_plain…");
    }

    #[test]
    fn reads_cpp_and_rust_and_leaves_c() {
        assert_eq!(demangle("_ZN3geo4areaEid"), "geo::area(int, double)");
        assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(demangle("_RNvCs1234_7mycrate3foo"), "mycrate::foo");
        for plain in ["f", "main", "_Z", "llvm.assume"] {
            assert_eq!(demangle(plain), plain);
        }
    }
}
