//! From an address to its kernel, function and source line.
