//! Ids: 128 bits in hexadecimal, from content or from chance. Links hold them, so the hashes never change.

use sha2::{Digest, Sha256};

pub fn of_trace(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes)[..16])
}

pub fn of_snapshot(trace: &str, compare: Option<&str>, view: &str) -> String {
    of_trace(format!("snapshot\n{trace}\n{}\n{view}", compare.unwrap_or_default()).as_bytes())
}

/// Fit to be a secret.
pub fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("Linux always has random numbers");
    hex(&bytes)
}

pub fn is_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
