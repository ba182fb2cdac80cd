//! `elfkit-write edit`.

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct Edit {}

impl Edit {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        Err(Failure("not available yet".into()))
    }
}
