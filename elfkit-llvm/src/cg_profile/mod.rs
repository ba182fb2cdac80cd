//! Call-graph profiles, by which lld lays out functions.

mod decode;
mod edge;
mod hfsort;
mod merge;
mod order;
mod plugin;
mod program;
mod text;

pub use decode::{CallGraphProfile, Edges, Encoding};
pub use edge::{Edge, Endpoint};
pub use order::Order;
pub use plugin::CallGraphProfilePlugin;
pub use program::Program;
pub use text::{EdgeList, NamedEdges, TextFormat};
