//! The ledger against stock LLVM: it balances at every step, and watching changes nothing.

mod audit;
mod causes;
mod generated;
mod real_code;
mod stock;
mod stories;
mod sweep;
mod witness;
