#[inline(never)]
pub fn histogram(bytes: &[u8], counts: &mut [u32]) {
    for i in 0..bytes.len() {
        let byte = bytes[i];
        counts[byte as usize] += 1;
    }
}

#[inline(never)]
pub fn lookup(table: &[u32], byte: u8) -> u32 {
    // SAFETY: callers pass a table with an entry for each byte.
    unsafe { std::hint::assert_unchecked(table.len() >= 256) };
    table[byte as usize]
}
