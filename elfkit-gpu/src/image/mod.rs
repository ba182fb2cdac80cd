//! Device images: finding them, and choosing those that fit a GPU.

mod choice;
mod device;
mod record;
mod sources;
mod walk;

pub use choice::{Candidates, Selection, Shortfall};
pub use device::{Device, Fit};
pub use record::{Content, Image, ImageFormat};
pub use walk::Images;
