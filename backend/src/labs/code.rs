//! A student's resume code: 80 random bits that can be copied by hand.

use sha2::{Digest, Sha256};

use crate::server::Problem;

/// Crockford's base 32, which leaves out the letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 16;

pub fn new() -> Result<String, Problem> {
    let mut bytes = [0; LENGTH];
    getrandom::fill(&mut bytes).map_err(Problem::internal)?;
    Ok(tidy(&bytes.map(|byte| char::from(ALPHABET[usize::from(byte) % 32])).iter().collect::<String>()))
}

/// A code as it was handed out, from however it was typed.
pub fn tidy(typed: &str) -> String {
    let symbol = |c: char| match c.to_ascii_uppercase() {
        'O' => '0',
        'I' | 'L' => '1',
        other => other,
    };
    let symbols: Vec<char> = typed.chars().filter(char::is_ascii_alphanumeric).take(2 * LENGTH).map(symbol).collect();
    symbols.chunks(4).map(String::from_iter).collect::<Vec<_>>().join("-")
}

/// What is stored in place of a code or a teacher's secret.
pub fn hash(secret: &str) -> String {
    Sha256::digest(secret).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgives_how_a_code_is_typed() {
        assert_eq!(tidy(" ab1o 2cde-FGHI\tl345 "), "AB10-2CDE-FGH1-1345");
        let code = new().unwrap();
        assert_eq!((code.len(), tidy(&code.to_lowercase())), (19, code));
    }
}
