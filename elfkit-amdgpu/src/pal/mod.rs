//! PAL metadata.
