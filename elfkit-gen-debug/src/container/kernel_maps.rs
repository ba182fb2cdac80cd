//! The blobs of all kernels of a program.

use alloc::vec::Vec;

use elfkit_core::{Name, Result};
use hashbrown::HashMap;

use super::binary::Binary;
use crate::map::object_map::ObjectMap;
use crate::map::visa_map::{VisaMap, not_found, unknown_name};

/// The [`VisaMap`] of each kernel of a [`Binary`]: embedded in it, or attached from a shader dump.
#[derive(Clone, Debug)]
pub struct KernelMaps<'a> {
    /// One for each kernel, in stored order.
    maps: Vec<Option<VisaMap<'a>>>,
    numbers: HashMap<&'a [u8], usize>,
}

impl<'a> KernelMaps<'a> {
    /// Starts with the blobs that `binary` holds, which for a current compiler's are none.
    pub fn new(binary: &Binary<'a>) -> Result<Self> {
        let kernels = binary.kernels()?;
        let maps = match binary {
            Binary::VisaDebug(map) => alloc::vec![Some(map.clone())],
            _ => kernels.iter().map(|kernel| kernel.visa_map()).collect::<Result<_>>()?,
        };
        // Backwards, so that the first of a name stays.
        let numbered = kernels.iter().enumerate().rev();
        Ok(Self {
            maps,
            numbers: numbered.map(|(n, kernel)| (kernel.name.as_bytes(), n)).collect(),
        })
    }

    /// Gives `map` to the kernel that it names, in place of any that it had.
    pub fn attach(&mut self, map: VisaMap<'a>) -> Result<()> {
        let name = map.kernel_name().unwrap_or_default();
        let slot = self.numbers.get(name.as_bytes()).and_then(|&n| self.maps.get_mut(n));
        *slot.ok_or_else(|| not_found("it is for a kernel that this file lacks", name))? =
            Some(map);
        Ok(())
    }

    /// Whether no kernel has a map.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &VisaMap<'a>> + Clone {
        self.maps.iter().flatten()
    }

    /// The map of a kernel, if it has one.
    pub fn of_kernel(&self, name: impl AsRef<[u8]>) -> Option<&VisaMap<'a>> {
        self.maps.get(*self.numbers.get(name.as_ref())?)?.as_ref()
    }

    /// The kernel called `name`, else the first function, else the owner of the first subroutine.
    ///
    /// Each kernel has its own copy of the functions that it calls. To choose one, use
    /// [`of_kernel`](Self::of_kernel) and [`VisaMap::find`].
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<ObjectMap<'_, 'a>> {
        let name = Name::new(name.as_ref());
        let maps = self.of_kernel(name).into_iter().chain(self.iter());
        let mut found = maps.filter_map(|map| map.lookup(name));
        let exact = found.clone().find(|object| object.name() == name);
        exact.or_else(|| found.next()).ok_or_else(|| {
            if self.numbers.contains_key(name.as_bytes()) {
                not_found("no blob is attached to this kernel", name)
            } else {
                unknown_name(name)
            }
        })
    }
}
