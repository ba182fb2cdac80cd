//! What all descriptions share.

use crate::error::{Error, Result};
use crate::plugin::Plugin;
use crate::read::elf::Elf;
use crate::sink::Value;

/// Describes the tables of a file, with the names and notes that `plugins` know.
///
/// Each method adds one key to the map that is open in its sink. After damage it goes on with
/// what is sound, and then returns the first error.
///
/// ```no_run
/// use elfkit_core::sink::{Sink, TextSink};
/// use elfkit_core::{Elf, plugin, report::Report};
///
/// let data = std::fs::read("kernels.co")?;
/// let report = Report::new(&Elf::parse(&data)?, plugin::PLUGINS);
/// let mut text = TextSink::new(std::io::stdout());
/// let out: &mut dyn Sink = &mut text;
/// out.map("", |out| report.sections(out))?;
/// text.finish()?;
/// # Ok::<(), elfkit_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub(super) elf: Elf<'a>,
    pub(super) plugins: &'a [&'a dyn Plugin],
}

impl<'a> Report<'a> {
    /// A report on `elf`.
    pub fn new(elf: &Elf<'a>, plugins: &'a [&'a dyn Plugin]) -> Self {
        Self { elf: *elf, plugins }
    }
}

impl core::fmt::Debug for Report<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Report").field("elf", &self.elf).finish_non_exhaustive()
    }
}

/// Runs `describe` on every item. The error is the first, with the next few as its detail.
pub(super) fn each_alone<T>(
    items: impl IntoIterator<Item = T>,
    describe: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const MOST_TOLD: usize = 8;
    let mut errors = items.into_iter().map(describe).filter_map(Result::err);
    let told = errors.by_ref().take(MOST_TOLD).reduce(join);
    errors.for_each(drop);
    told.map_or(Ok(()), Err)
}

fn join(first: Error, _next: Error) -> Error {
    cfg_select! {
        feature = "alloc" => first.with_detail(format_args!("and {_next}")),
        _ => first,
    }
}

/// A constant without the prefix, such as `SHT_`, that its column makes plain.
#[inline]
pub(super) fn constant(value: impl Into<u64>, name: Option<&str>) -> Value<'_> {
    let prefix_end = name.and_then(|name| name.bytes().position(|byte| byte == b'_'));
    Value::Named(value.into(), prefix_end.and_then(|end| name?.get(end.wrapping_add(1)..)).or(name))
}
