//! Device images and kernels.

use crate::flags::Flags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Device images and kernels")]
pub(crate) struct ImageFlags {}

impl Flags for ImageFlags {}

impl ImageFlags {
    /// Calls `dump` with the input, or with the image that `--image` chooses.
    pub(crate) fn with_chosen_image(
        &self,
        input: &crate::flags::Input<'_>,
        out: &mut crate::output::Output,
        dump: impl FnOnce(&crate::flags::Input<'_>, &mut crate::output::Output),
    ) {
        dump(input, out);
    }

    /// Adds what `--device` has to say to the file header.
    pub(crate) fn header_plugin(&self) -> Option<Box<dyn elfkit_core::plugin::Plugin>> {
        None
    }
}
