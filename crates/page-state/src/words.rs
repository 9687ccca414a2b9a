//! Flags as a shell reads and writes them.

pub fn split(text: &str) -> Option<Vec<String>> {
    shlex::split(text)
}

/// Unlike `shlex`, it leaves `-march=native` bare.
pub fn join(words: &[String]) -> String {
    let quoted = |word: &String| {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+.,/:@".contains(letter);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', "'\\''"))
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
