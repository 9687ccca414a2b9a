//! The routes and tables of labs and classes.
