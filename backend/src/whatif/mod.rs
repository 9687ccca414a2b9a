//! The routes of comparisons, reductions and live queries.
