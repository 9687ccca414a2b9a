//! What the page shows of one function between two steps.
