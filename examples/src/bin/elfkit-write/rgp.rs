//! `elfkit-write rgp`.

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct Rgp {}

impl Rgp {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        Err(Failure("not available yet".into()))
    }
}
