//! Telling a host file from the device images in it.

use elfkit_core::{ErrorKind, Limits};
use elfkit_gpu::Input;

/// Whether `data` holds device images, whose symbols are apart from its own. Inflates nothing.
pub fn holds_images(data: &[u8]) -> bool {
    let limits = Limits::default().with_max_inflated_size(0);
    let first = Input::parse(data).ok().and_then(|input| input.with_limits(limits).images().next());
    first.is_some_and(|image| image.err().is_none_or(|why| why.kind() == ErrorKind::LimitExceeded))
}
