//! The answer to a lookup by name.

use crate::error::Result;
use crate::read::Symbol;

/// How a symbol was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Via {
    /// Through the GNU hash table.
    GnuHash,
    /// Through the SysV hash table.
    SysvHash,
    /// By going through the dynamic symbols or `.symtab` one by one.
    Scan,
}

/// A symbol that a file defines.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    pub(super) symbol: Symbol<'a>,
    pub(super) via: Via,
}

impl<'a> Definition<'a> {
    /// Its entry in the symbol table.
    #[inline]
    pub fn symbol(&self) -> Symbol<'a> {
        self.symbol
    }

    /// How it was found.
    #[inline]
    pub fn via(&self) -> Via {
        self.via
    }

    /// Its bytes in the file. See [`Symbol::bytes`].
    #[inline]
    pub fn bytes(&self) -> Result<Option<&'a [u8]>> {
        self.symbol.bytes()
    }
}
