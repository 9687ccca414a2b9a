//! A running `passtrail serve`.
