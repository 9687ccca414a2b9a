//! The pages of labs and classes.
