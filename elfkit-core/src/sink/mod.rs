//! One description of a value, printed as text for people or as JSON for programs.

mod value;
mod visitor;

pub use value::{Key, Value};
pub use visitor::{Describe, Shape, Sink};
