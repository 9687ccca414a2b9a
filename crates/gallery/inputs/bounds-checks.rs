#[inline(never)]
pub fn dot(a: &[u32], b: &[u32]) -> u32 {
    let mut sum = 0u32;
    for i in 0..a.len() {
        let left = a[i];
        let right = b[i];
        sum = sum.wrapping_add(left.wrapping_mul(right));
    }
    sum
}

#[inline(never)]
pub fn lookup(table: &[u32], i: usize) -> u32 {
    // SAFETY: callers pass an index that is in range.
    unsafe { std::hint::assert_unchecked(i < table.len()) };
    table[i]
}
