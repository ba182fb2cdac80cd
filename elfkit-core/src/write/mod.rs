//! Build a new file.
