//! Printing a profile, and keeping it right through edits.

use elfkit_core::abi::{Machine, SectionType};
use elfkit_core::plugin::{Decode, Plugin};
use elfkit_core::sink::{Describe, Key, Sink, Value};
use elfkit_core::{Elf, Result};

use super::decode::{CallGraphProfile, STALE, is_profile};
use crate::sections::has_section;

const KEY: Key<'_> = Key::titled("cg_profile", "call-graph profile");
const STALE_KEY: &str = "cg_profile_stale";

impl Describe for CallGraphProfile<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        let is_stale = self.is_stale();
        let name =
            |index| if is_stale { Ok(Value::Null) } else { self.endpoint(index).map(Into::into) };
        out.table(KEY, |out| {
            self.iter().try_for_each(|edge| {
                out.row(|out| {
                    out.field("weight", edge.weight);
                    out.field(Key::titled("from_index", "from#"), edge.from);
                    out.field(Key::titled("to_index", "to#"), edge.to);
                    out.field("from", name(edge.from)?);
                    out.field("to", name(edge.to)?);
                    Ok(())
                })
            })
        })?;
        if !out.is_brief() {
            out.field(STALE_KEY, is_stale);
        } else if is_stale {
            out.remark(format_args!("The profile is {STALE}."));
        } else if let Some(fault) = self.fault() {
            out.remark(format_args!("The profile needs `elfkit-write cg-profile`: {fault}."));
        }
        Ok(())
    }
}

/// Prints the [`CallGraphProfile`] under the key `cg_profile`, and keeps it right through edits.
#[derive(Clone, Copy, Debug)]
pub struct CallGraphProfilePlugin;

impl Plugin for CallGraphProfilePlugin {
    fn name(&self) -> &'static str {
        KEY.name()
    }

    fn is_present(&self, elf: &Elf<'_>) -> bool {
        has_section(elf, is_profile)
    }

    fn describe(&self, elf: &Elf<'_>, out: &mut dyn Sink) -> Result<()> {
        if let Some(profile) = CallGraphProfile::decode(elf)? {
            return profile.describe(out);
        }
        out.table(KEY, |_| Ok(()))?;
        if !out.is_brief() {
            out.field(STALE_KEY, false);
        }
        Ok(())
    }

    fn section_type_name(&self, _: Machine, section_type: SectionType) -> Option<&'static str> {
        crate::abi::section_type_name(section_type)
    }
}
