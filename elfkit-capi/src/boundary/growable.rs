//! Structs that begin with their size, so that they can grow at the end.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use super::pointers::null;
use super::status::{ELFKIT_UNSUPPORTED, Failure, Outcome};

/// A larger `struct_size` is taken for one that was never set.
const LARGEST_SIZE: usize = 4096;

/// # Safety
///
/// The type is `repr(C)`, begins with `struct_size: usize`, and is valid for any bytes.
pub(crate) unsafe trait Growable: Copy {
    const NAME: &str;
    /// Its size in the first release that had it.
    const FIRST_SIZE: usize;
}

/// Implements [`Growable`]. The field is the last of the first release, and never changes.
macro_rules! growable {
    ($type:ident up to $last:ident: $field:ty) => {
        // SAFETY: a C struct of integers and raw pointers, whose first field is checked below.
        unsafe impl $crate::boundary::growable::Growable for $type {
            const NAME: &str = stringify!($type);
            const FIRST_SIZE: usize = std::mem::offset_of!($type, $last) + size_of::<$field>();
        }
        const _: () = assert!(std::mem::offset_of!($type, struct_size) == 0);
    };
}
pub(crate) use growable;

/// # Safety
///
/// `pointer` is null, or points to a `struct_size`.
unsafe fn declared_size<T: Growable>(pointer: *const T) -> Outcome<usize> {
    if pointer.is_null() {
        return Err(null(T::NAME));
    }
    // SAFETY: it is not null.
    let size = unsafe { pointer.cast::<usize>().read_unaligned() };
    if !(T::FIRST_SIZE..=LARGEST_SIZE).contains(&size) {
        let problem = format_args!("struct_size is {size}; set it to the size of the struct");
        return Err(Failure::argument(T::NAME, problem));
    }
    Ok(size)
}

/// Copies a caller's struct. Fields that the caller does not know become zero.
///
/// # Safety
///
/// `pointer` is null, or points to as many bytes as its `struct_size` says.
pub(crate) unsafe fn read<T: Growable>(pointer: *const T) -> Outcome<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: both accesses stay within `size`, and any bytes are a valid `T`.
    let (value, newer) = unsafe {
        let size = declared_size(pointer)?;
        let (bytes, known) = (pointer.cast::<u8>(), size.min(size_of::<T>()));
        ptr::copy_nonoverlapping(bytes, value.as_mut_ptr().cast(), known);
        (value.assume_init(), slice::from_raw_parts(bytes.add(known), size - known))
    };
    if newer.iter().any(|&byte| byte != 0) {
        let problem = format_args!("{}: it sets a field that this version lacks", T::NAME);
        return Err(Failure::new(ELFKIT_UNSUPPORTED, &problem));
    }
    Ok(value)
}

/// # Safety
///
/// `first` is null, or points to `count` structs of the size that the first one gives.
pub(crate) unsafe fn read_array<T: Growable>(first: *const T, count: usize) -> Outcome<Vec<T>> {
    // SAFETY: each element is read only once it is known to have the size of the first.
    let element = |index: usize| unsafe {
        let stride = declared_size(first)?;
        let element = first.byte_add(index * stride);
        if declared_size(element)? != stride {
            return Err(Failure::argument(T::NAME, "struct_size differs within the array"));
        }
        read(element)
    };
    (0..count).map(element).collect()
}

/// A caller's structs, checked and ready to be filled.
pub(crate) struct Output<'a, T> {
    first: *mut T,
    stride: usize,
    capacity: usize,
    lifetime: PhantomData<&'a mut T>,
}

impl<T: Growable> Output<'_, T> {
    /// # Safety
    ///
    /// As for [`array`](Self::array), with one struct.
    pub(crate) unsafe fn one(pointer: *mut T) -> Outcome<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::array(pointer, 1) }
    }

    /// # Safety
    ///
    /// `first` is null, or points to `capacity` writable structs of the size that the first gives.
    pub(crate) unsafe fn array(first: *mut T, capacity: usize) -> Outcome<Self> {
        // SAFETY: there is a first struct.
        let stride = if capacity == 0 { 0 } else { unsafe { declared_size(first) }? };
        Ok(Self { first, stride, capacity, lifetime: PhantomData })
    }

    /// Writes as many of `values` as fit, and of each the fields that the caller knows.
    pub(crate) fn fill(self, values: impl IntoIterator<Item = T>) -> Outcome {
        for (index, value) in values.into_iter().take(self.capacity).enumerate() {
            let known = self.stride.min(size_of::<T>());
            // SAFETY: `index` is below the capacity, and `known` is within both structs.
            unsafe {
                let element = self.first.byte_add(index * self.stride);
                ptr::copy_nonoverlapping((&raw const value).cast::<u8>(), element.cast(), known);
                element.cast::<usize>().write_unaligned(self.stride);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Grown {
        struct_size: usize,
        old: usize,
        added: usize,
    }
    growable!(Grown up to old: usize);

    #[test]
    fn serves_callers_built_before_a_field_was_added() {
        let size = 2 * size_of::<usize>();
        let mut words = [size, 1, size, 2, 99];
        // SAFETY: `words` holds two structs of `size` bytes.
        let old = unsafe { read_array(words.as_ptr().cast::<Grown>(), 2) }.ok().unwrap();
        assert_eq!(Vec::from_iter(old.iter().map(|old| (old.old, old.added))), [(1, 0), (2, 0)]);

        // SAFETY: as above.
        let out = unsafe { Output::array(words.as_mut_ptr().cast::<Grown>(), 2) }.ok().unwrap();
        assert!(out.fill([Grown { struct_size: 0, old: 7, added: 8 }; 3]).is_ok());
        assert_eq!(words, [size, 7, size, 7, 99]);
    }
}
