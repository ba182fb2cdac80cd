//! The label of a bundle's entry.

use elfkit_core::{Cursor, ErrorKind, Name, Result};

/// Real labels are under 100 bytes. The limit keeps entries that share one from being slow.
pub(super) const MAX_LABEL_SIZE: usize = 1024;

/// Refuses a label past the limit, with an error located at `place`.
pub(super) fn check_label(label: &[u8], place: &Cursor<'_>) -> Result<()> {
    if label.len() > MAX_LABEL_SIZE {
        return Err(place.error(ErrorKind::LimitExceeded, "a label is longer than 1024 bytes"));
    }
    Ok(())
}

/// An entry ID, `kind-triple[-target]`, split into its parts.
///
/// ```
/// use elfkit_llvm::offload::EntryId;
///
/// let id = EntryId::new(b"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-");
/// assert_eq!(id.kind(), "hipv4");
/// assert_eq!(id.triple(), "amdgcn-amd-amdhsa");
/// assert_eq!(id.target().unwrap(), "gfx90a:xnack-");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId<'a> {
    text: Name<'a>,
    kind: Name<'a>,
    triple: Name<'a>,
    target: Name<'a>,
}

impl<'a> EntryId<'a> {
    /// Splits `text`. A part that is missing is empty.
    pub fn new(text: &'a [u8]) -> Self {
        let after = |dash: usize| text.get(dash.saturating_add(1)..).unwrap_or_default();
        let dashes = || memchr::memchr_iter(b'-', text);
        let kind_end = dashes().next().unwrap_or(text.len());
        // A triple has three or four fields, and targets hold dashes too.
        let triple_end = dashes()
            .find(|&dash| after(dash).starts_with(b"gfx") || after(dash).starts_with(b"sm_"))
            .or_else(|| dashes().nth(4))
            .unwrap_or(text.len());
        let mut triple = text.get(kind_end.saturating_add(1)..triple_end).unwrap_or_default();
        while let Some(shorter) = triple.strip_suffix(b"-") {
            triple = shorter;
        }
        Self {
            text: Name::new(text),
            kind: Name::new(text.get(..kind_end).unwrap_or_default()),
            triple: Name::new(triple),
            target: Name::new(after(triple_end)),
        }
    }

    /// The whole ID, as `clang-offload-bundler --targets` takes it.
    pub fn text(&self) -> Name<'a> {
        self.text
    }

    /// `host`, `hip`, `hipv4` or `openmp`.
    pub fn kind(&self) -> Name<'a> {
        self.kind
    }

    /// The target triple, without trailing dashes.
    pub fn triple(&self) -> Name<'a> {
        self.triple
    }

    /// The processor and its features, such as `gfx90a:xnack-`.
    pub fn target(&self) -> Option<Name<'a>> {
        Some(self.target).filter(|target| !target.is_empty())
    }

    /// Whether the entry is the host's placeholder, not a device image.
    pub fn is_host(&self) -> bool {
        self.kind == "host"
    }
}
