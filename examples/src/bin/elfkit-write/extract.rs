//! `elfkit-write extract`.

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct Extract {}

impl Extract {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        Err(Failure("not available yet".into()))
    }
}
