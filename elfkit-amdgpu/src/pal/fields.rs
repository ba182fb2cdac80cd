//! What the typed views read from: a map of the document, or the legacy pairs.

use elfkit_core::Name;

use super::legacy::Pairs;
use crate::msgpack::View;

/// One of the two is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fields<'a> {
    pub(super) map: Option<View<'a>>,
    pub(super) pairs: Pairs<'a>,
}

impl<'a> Fields<'a> {
    pub(super) fn of(map: View<'a>) -> Self {
        Self { map: Some(map), pairs: Pairs::default() }
    }

    pub(super) fn get(&self, key: &str) -> Option<View<'a>> {
        self.map?.get(key)
    }

    pub(super) fn integer(&self, key: &str) -> Option<u64> {
        self.get(key)?.as_u64()
    }

    pub(super) fn text(&self, key: &str) -> Option<Name<'a>> {
        self.get(key)?.as_text()
    }

    pub(super) fn integers<const N: usize>(&self, key: &str) -> Option<[u64; N]> {
        let mut items = self.get(key)?.as_array()?;
        let mut integers = [0; N];
        for integer in &mut integers {
            *integer = items.next()?.as_u64()?;
        }
        Some(integers)
    }
}
