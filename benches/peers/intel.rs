//! Rows.

use crate::harness::Table;

pub(crate) fn rows(_table: &mut Table) {}
