//! Rules, comparisons, reductions and live queries.
