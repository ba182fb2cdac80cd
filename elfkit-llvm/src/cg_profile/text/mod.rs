//! Edges as text: lld's ordering file, `.cg_profile` directives and DOT.

mod parse;
mod print;
mod scanner;

pub use parse::{EdgeList, NamedEdges};
pub use print::TextFormat;
