//! The report that `trace --format json` and the API give.
