//! What a lookup asks for, and which symbols answer it.

use super::hash::{GNU_SEED, SysvHasher, gnu_hash_from};
use crate::abi::{STB_LOCAL, STT_FILE, STT_SECTION};
use crate::error::Result;
use crate::read::{StringTable, Symbol, SymbolTable, VersionTable};
use crate::simd::same_bytes;

/// A name in two parts, so that a prefix and a suffix need not be copied together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Joined<'q>(pub(super) &'q [u8], pub(super) &'q [u8]);

impl Joined<'_> {
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.0.len().wrapping_add(self.1.len())
    }

    #[inline(always)]
    fn equals(&self, stored: Option<&[u8]>) -> bool {
        let Some((front, back)) = stored.and_then(|stored| stored.split_at_checked(self.0.len()))
        else {
            return false;
        };
        same_bytes(front, self.0) && (self.1.is_empty() || same_bytes(back, self.1))
    }

    /// Whether this is the string at `offset`. The caller has ruled out a NUL inside it.
    #[inline(always)]
    pub(super) fn is_at(&self, strings: StringTable<'_>, offset: u32) -> bool {
        self.equals(strings.with_length(offset, self.len()))
    }

    pub(super) fn holds_nul(&self) -> bool {
        self.0.contains(&0) || self.1.contains(&0)
    }

    pub(super) fn gnu_hash(&self) -> u32 {
        gnu_hash_from(gnu_hash_from(GNU_SEED, self.0).0, self.1).0
    }

    pub(super) fn sysv_hash(&self) -> u32 {
        SysvHasher::default().extend(self.0).extend(self.1).finish()
    }

    /// The parts before and after the first `@`.
    fn split_at_sign(&self) -> Option<(Self, Self)> {
        fn split(part: &[u8]) -> Option<(&[u8], &[u8])> {
            let (before, from) =
                part.split_at_checked(part.iter().position(|&byte| byte == b'@')?)?;
            Some((before, from.get(1..)?))
        }
        match split(self.0) {
            Some((before, after)) => Some((Self(before, &[]), Self(after, self.1))),
            None => split(self.1).map(|(before, after)| (Self(self.0, before), Self(after, &[]))),
        }
    }
}

/// `NAME`, `NAME@VERSION` or `NAME@@VERSION`.
pub(super) struct Query<'q> {
    pub(super) name: Joined<'q>,
    version: Option<Joined<'q>>,
    wants_default: bool,
}

impl<'q> Query<'q> {
    pub(super) fn parse(text: Joined<'q>) -> Self {
        let Some((name, version)) = text.split_at_sign() else {
            return Self { name: text, version: None, wants_default: false };
        };
        match version.split_at_sign().filter(|(between, _)| between.len() == 0) {
            Some((_, version)) => Self { name, version: Some(version), wants_default: true },
            None => Self { name, version: Some(version), wants_default: false },
        }
    }

    pub(super) fn names_a_version(&self) -> bool {
        self.version.is_some()
    }

    /// Whether the version of `symbol`, a definition of the name, is the one asked for.
    pub(super) fn fits(
        &self,
        symbol: &Symbol<'_>,
        versions: Option<&VersionTable<'_>>,
    ) -> Result<bool> {
        let (Some(wanted), Some(versions)) = (self.version, versions) else {
            return Ok(!symbol.has_hidden_version());
        };
        let Some(index) = symbol.version_index() else { return Ok(false) };
        Ok(versions.get(index)?.is_some_and(|version| {
            wanted.equals(version.name_with_length(wanted.len()))
                && (!self.wants_default
                    || (version.is_definition() && !symbol.has_hidden_version()))
        }))
    }
}

/// Whether a lookup can return `symbol` at all.
#[inline(always)]
pub(super) fn is_candidate(symbol: &Symbol<'_>) -> bool {
    symbol.is_defined() && !matches!(symbol.symbol_type(), STT_SECTION | STT_FILE)
}

/// Whether dynamic symbol `index` is a definition of `name`. `None` if there is no such symbol.
#[inline(always)]
pub(super) fn defines(table: &SymbolTable<'_>, index: u32, name: Joined<'_>) -> Option<bool> {
    let symbol = table.get(index)?;
    Some(
        name.is_at(table.strings, symbol.record.name)
            && is_candidate(&symbol)
            && symbol.binding() != STB_LOCAL,
    )
}
