//! From the probe's facts to lineage, ledger and findings. This crate knows no process, file or HTTP.
