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
    use super::demangle;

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
