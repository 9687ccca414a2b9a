//! Comparisons, reductions and live queries.
