//! Labs and classes, as the page sees them.
