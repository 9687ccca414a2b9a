//! Checks, comparisons, reductions and live queries over traces.
