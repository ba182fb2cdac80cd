//! What `elfkit-dump` and `elfkit-write` share. It is not an API.

#![doc(hidden)]

mod arguments;
mod host;
mod input;
mod limits;
mod output;

pub use arguments::parse_arguments;
pub use host::holds_images;
pub use input::{Contents, read_file, read_text};
pub use limits::LimitFlags;
pub use output::{replace_file, write_file};
