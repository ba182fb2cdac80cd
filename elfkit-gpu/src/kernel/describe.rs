//! A kernel as a row of a table.

use elfkit_amdgpu::{hsa, pal};
use elfkit_core::Result;
use elfkit_core::sink::{Describe, Key, Sink, Value};

use super::view::{Kernel, Origin};

/// Programs get every key of the vendor's. People get the columns that fit a terminal.
impl Describe for Kernel<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        match &self.0 {
            Origin::Hsa(kernel) if out.is_brief() => describe_briefly(kernel, out),
            Origin::Hsa(kernel) => kernel.describe(out),
            Origin::Pal(stage, _) => describe_stage(self, stage, out),
            Origin::Intel(kernel) => kernel.describe(out),
        }
    }
}

/// A PAL stage, under the keys that an HSA kernel has for the same things.
fn describe_stage(kernel: &Kernel<'_>, stage: &pal::Stage<'_>, out: &mut dyn Sink) -> Result<()> {
    out.field(Key::titled("hw_stage", "stage"), stage.stage().name());
    out.field(Key::titled("vgpr_count", "vgpr"), stage.vgpr_count());
    out.field(Key::titled("sgpr_count", "sgpr"), stage.sgpr_count());
    out.field(Key::titled("scratch_size", "scratch"), stage.scratch_memory_size());
    out.field(Key::titled("lds_size", "lds"), stage.lds_size());
    out.field(Key::titled("wavefront_size", "wave"), stage.wavefront_size());
    let workgroup = Key::titled("reqd_workgroup_size", "wg");
    match stage.threadgroup_dimensions() {
        Some(size) => out.items(workgroup, size),
        None => out.field(workgroup, Value::Null),
    }
    out.field("address", kernel.address().map(Value::Hex));
    out.field(Key::titled("code_size", "code"), kernel.code_size());
    out.field("name", Value::Symbol(kernel.name()));
    Ok(())
}

/// A column that is null in every row is not shown, so rare values cost no width.
fn describe_briefly(kernel: &hsa::Kernel<'_>, out: &mut dyn Sink) -> Result<()> {
    let unless_zero = |count: Option<u64>| count.filter(|&count| count > 0);
    out.field("vgpr", kernel.vgpr_count());
    out.field("agpr", unless_zero(kernel.agpr_count()));
    out.field("sgpr", kernel.sgpr_count());
    match (kernel.vgpr_spill_count().unwrap_or(0), kernel.sgpr_spill_count()) {
        (0, scalar @ (None | Some(0))) => out.field("spill", scalar),
        (vector, None | Some(0)) => out.field("spill", Value::Display(&format_args!("{vector}v"))),
        (0, Some(scalar)) => out.field("spill", Value::Display(&format_args!("{scalar}s"))),
        (vector, Some(scalar)) => {
            out.field("spill", Value::Display(&format_args!("{vector}v+{scalar}s")));
        }
    }
    match (kernel.scratch_size(), kernel.dynamic_stack()) {
        (Some(size), Some(true)) => out.field("scratch", Value::Display(&format_args!("{size}+"))),
        (size, _) => out.field("scratch", size),
    }
    out.field("lds", kernel.lds_size());
    out.field("wave", kernel.wavefront_size());
    // An OpenMP kernel's launch size stands in its own column.
    out.field(
        "wg",
        kernel.max_workgroup_size().filter(|_| !matches!(kernel.openmp(), Ok(Some(_)))),
    );
    let occupancy = kernel.occupancy();
    out.field("occ", occupancy.map(|occupancy| occupancy.waves()));
    let limit = occupancy.and_then(|occupancy| occupancy.limit());
    let short = |limit: hsa::Resource| {
        if limit == hsa::Resource::WorkgroupSize { "wg" } else { limit.name() }
    };
    out.field("limit", limit.map(short));
    match kernel.openmp() {
        Ok(Some(settings)) => {
            let (mode, size) = (settings.mode().name(), settings.workgroup_size());
            out.field("openmp", Value::Display(&format_args!("{mode}/{size}")));
        }
        Ok(None) => out.field("openmp", Value::Null),
        Err(_) => out.field("openmp", "invalid"),
    }
    out.field("name", Value::Symbol(kernel.name()));
    Ok(())
}
