//! The written code object.

use std::mem::MaybeUninit;

use elfkit_core::Name;

use super::record::elfkit_rgp_record;
use crate::boundary::growable;
use crate::boundary::pointers::{create, elfkit_bytes, elfkit_str};
use crate::boundary::status::{elfkit_status, guard};

/// A code object for Radeon GPU Profiler, in memory. It borrows nothing. Threads may share it.
pub struct elfkit_rgp_object {
    bytes: Vec<u8>,
    warning: String,
}

/// Writes a pipeline as the same bytes as Mesa's packer gives.
///
/// If the record is refused, the message names the shader and the field at fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn elfkit_rgp_object_new(
    record: *const elfkit_rgp_record,
    out: Option<&mut MaybeUninit<*mut elfkit_rgp_object>>,
) -> elfkit_status {
    guard(|| {
        create(out, || {
            // SAFETY: the header's rules for pointers.
            let record = unsafe { growable::read(record)?.borrow() }?;
            let warnings = Vec::from_iter(record.check()?.iter().map(ToString::to_string));
            Ok(elfkit_rgp_object { bytes: record.to_bytes()?, warning: warnings.join("; ") })
        })
    })
}

/// The ELF file, which lasts as long as the object. Empty for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn elfkit_rgp_object_bytes(object: Option<&elfkit_rgp_object>) -> elfkit_bytes {
    elfkit_bytes::of(object.map_or(b"", |object| &object.bytes))
}

/// What was odd about the record, such as a large gap between shaders.
///
/// Empty if nothing was, and for NULL. It lasts as long as the object.
#[unsafe(no_mangle)]
pub extern "C" fn elfkit_rgp_object_warning(object: Option<&elfkit_rgp_object>) -> elfkit_str {
    elfkit_str::of(object.map(|object| Name::from(object.warning.as_str())))
}

/// Frees an object.
#[unsafe(no_mangle)]
pub extern "C" fn elfkit_rgp_object_free(object: Option<Box<elfkit_rgp_object>>) {
    drop(object);
}
