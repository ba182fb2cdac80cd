//! Device images: finding them, and choosing those that fit a GPU.

mod record;
mod sources;
mod walk;

pub use record::{Content, Image, ImageFormat};
pub use walk::Images;
