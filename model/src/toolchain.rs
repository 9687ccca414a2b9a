//! What a toolchain is and offers.
