//! What LLVM says only in the text of its remarks.

/// What the loop vectorizer did to one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vectorization {
    /// 1 if the loop was only interleaved.
    pub width: i64,
    pub is_scalable: bool,
    pub interleave: i64,
}

impl Vectorization {
    /// From `vectorized loop (vectorization width: vscale x 4, interleaved count: 2)` or `interleaved loop (…)`.
    pub fn read(message: &str) -> Option<Self> {
        let number = |text: &str| text.split([',', ')']).next()?.parse().ok();
        let interleave = number(message.split_once("interleaved count: ")?.1)?;
        let width = message.split_once("vectorization width: ").map_or("1", |(_, rest)| rest);
        let lanes = width.strip_prefix("vscale x ");
        Some(Vectorization { width: number(lanes.unwrap_or(width))?, is_scalable: lanes.is_some(), interleave })
    }
}
