//! The views of one step: CFG, loop tree, metadata, IR and remarks.
