//! Offload bundles: one translation unit's images, one for each target.

use core::iter::FusedIterator;

use elfkit_core::read::Section;
use elfkit_core::{Cursor, ErrorKind, Result};

use super::entry_id::{EntryId, check_label};

const WHAT: &str = "offload bundle";
const SMALLEST_ENTRY: usize = 24;

/// An uncompressed offload bundle. All of its entries have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Bundle<'a> {
    entries: Entries<'a>,
}

#[derive(Clone, Copy, Debug)]
struct Entries<'a> {
    bundle: Cursor<'a>,
    table: Cursor<'a>,
    count: usize,
}

impl<'a> Entries<'a> {
    /// The next entry, and where its data ends in the bundle.
    fn read(&mut self) -> Result<(BundleEntry<'a>, u64)> {
        let place = self.table;
        let (offset, size, id_size) = (self.table.u64()?, self.table.u64()?, self.table.u64()?);
        let id = self.table.bytes(id_size)?;
        check_label(id, &place)?;
        let mut image = self.bundle;
        let data = image.seek(offset).and_then(|()| image.bytes(size)).map_err(|_| {
            place.error(ErrorKind::Truncated, "an image reaches past the end").with_value(size)
        })?;
        Ok((BundleEntry { id: EntryId::new(id), data }, image.position()))
    }
}

impl<'a> Bundle<'a> {
    /// The first bytes of a bundle, and the prefix of the names of bundle sections.
    pub const MAGIC: [u8; 24] = *b"__CLANG_OFFLOAD_BUNDLE__";

    /// Opens the bundle at the start of `data`. Anything else is [`ErrorKind::WrongFormat`].
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read(&mut Cursor::new(data, WHAT))
    }

    /// Reads one bundle and moves `input` to its end.
    pub(super) fn read(input: &mut Cursor<'a>) -> Result<Self> {
        let bundle = { *input }.take(input.rest().len() as u64, WHAT)?;
        if !bundle.rest().starts_with(&Self::MAGIC) {
            return Err(bundle.error(ErrorKind::WrongFormat, "not an offload bundle"));
        }
        let mut table = bundle;
        table.bytes(Self::MAGIC.len() as u64)?;
        let count = table.u64()?;
        let entries = Entries { bundle, table, count: table.check_count(count, SMALLEST_ENTRY)? };

        // No field holds the total size.
        let (mut rest, mut end, mut stored) = (entries, 0_u64, 0_u64);
        for _ in 0..entries.count {
            let (entry, entry_end) = rest.read()?;
            end = end.max(entry_end);
            stored = stored.saturating_add(entry.data.len() as u64);
        }
        // Entries that share bytes would make the work on all images quadratic.
        if stored > end {
            return Err(table.malformed("its images overlap"));
        }
        input.bytes(end.max(rest.table.position()))?;
        Ok(Self { entries })
    }

    /// The number of entries, the host's included.
    pub fn len(&self) -> usize {
        self.entries.count
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entries in table order, the host's included.
    pub fn iter(&self) -> BundleEntries<'a> {
        BundleEntries(self.entries)
    }
}

impl<'a> IntoIterator for Bundle<'a> {
    type Item = BundleEntry<'a>;
    type IntoIter = BundleEntries<'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &Bundle<'a> {
    type Item = BundleEntry<'a>;
    type IntoIter = BundleEntries<'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// One image of a [`Bundle`], or of an object file whose sections form a bundle.
#[derive(Clone, Copy, Debug)]
pub struct BundleEntry<'a> {
    id: EntryId<'a>,
    data: &'a [u8],
}

impl<'a> BundleEntry<'a> {
    /// The entry that `section` holds, if it is a bundle section (`clang -fgpu-rdc` writes them).
    pub fn in_section(section: &Section<'a>) -> Result<Option<Self>> {
        if !section.name_starts_with(Bundle::MAGIC) {
            return Ok(None);
        }
        let contents = section.cursor("bundle section")?;
        let id = section.name()?.as_bytes().get(Bundle::MAGIC.len()..).unwrap_or_default();
        check_label(id, &contents)?;
        Ok(Some(Self { id: EntryId::new(id), data: contents.rest() }))
    }

    /// What the image is for.
    pub fn id(&self) -> EntryId<'a> {
        self.id
    }

    /// The image, at any alignment.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }
}

/// An iterator over the entries of a [`Bundle`].
#[derive(Clone, Debug)]
pub struct BundleEntries<'a>(Entries<'a>);

impl<'a> Iterator for BundleEntries<'a> {
    type Item = BundleEntry<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.count = self.0.count.checked_sub(1)?;
        self.0.read().ok().map(|(entry, _)| entry)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.count, Some(self.0.count))
    }
}

impl ExactSizeIterator for BundleEntries<'_> {}
impl FusedIterator for BundleEntries<'_> {}
