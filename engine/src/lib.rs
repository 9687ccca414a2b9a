//! From a user's text, through real LLVM, to a trace.
