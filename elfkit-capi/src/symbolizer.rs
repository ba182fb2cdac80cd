//! From an address to its kernel, source line and vISA index.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use elfkit_gpu::symbolize::{Answer, Frame, SourceLine, Symbolizer};

use crate::boundary::growable::{Output, growable};
use crate::boundary::options::{elfkit_options, limits};
use crate::boundary::pointers::{ELFKIT_UNKNOWN, borrow, create, elfkit_str, required};
use crate::boundary::status::{Failure, Outcome, elfkit_status, guard};

/// What is known about an address. Outside all code, that is nothing.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct elfkit_location {
    pub struct_size: usize,
    /// The function that holds the address, mangled. In Intel's formats it is the kernel.
    pub symbol: elfkit_str,
    /// The distance from the start of `symbol`, or `ELFKIT_UNKNOWN`.
    pub offset: u64,
    /// The innermost source file, as the compiler named it.
    pub file: elfkit_str,
    /// Where the compiler ran. A relative `file` starts here.
    pub directory: elfkit_str,
    /// From 1, or 0 if there is none.
    pub line: u32,
    /// From 1, or 0 if there is none.
    pub column: u32,
    /// Intel's kernel or stack-call function. Each numbers its own vISA instructions.
    pub visa_object: elfkit_str,
    /// The subroutine of that object, if the address lies in one.
    pub visa_subroutine: elfkit_str,
    /// The vISA instruction, or `ELFKIT_UNKNOWN` in a prologue and without a blob.
    pub visa_index: u64,
}
growable!(elfkit_location up to visa_index: u64);

impl elfkit_location {
    fn of(answer: &Answer<'_>, source: Option<SourceLine<'_>>) -> Self {
        let visa = answer.visa();
        Self {
            struct_size: size_of::<Self>(),
            symbol: elfkit_str::of(answer.symbol().map(|symbol| symbol.name())),
            offset: answer.offset().unwrap_or(ELFKIT_UNKNOWN),
            file: elfkit_str::of(source.and_then(|source| source.file())),
            directory: elfkit_str::of(source.and_then(|source| source.compilation_directory())),
            line: source.map_or(0, |source| source.line()),
            column: source.map_or(0, |source| source.column()),
            visa_object: elfkit_str::of(visa.map(|visa| visa.object())),
            visa_subroutine: elfkit_str::of(visa.and_then(|visa| visa.subroutine())),
            visa_index: visa.and_then(|visa| visa.index()).map_or(ELFKIT_UNKNOWN, u64::from),
        }
    }
}

/// One level of inlining. The innermost has the line of the address, the others that of the call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct elfkit_frame {
    pub struct_size: usize,
    /// Mangled.
    pub function: elfkit_str,
    /// This and the following are as in `elfkit_location`.
    pub file: elfkit_str,
    pub directory: elfkit_str,
    pub line: u32,
    pub column: u32,
}
growable!(elfkit_frame up to column: u32);

impl elfkit_frame {
    fn of(frame: &Frame<'_>) -> Self {
        let source = frame.source();
        Self {
            struct_size: size_of::<Self>(),
            function: elfkit_str::of(frame.function()),
            file: elfkit_str::of(source.and_then(|source| source.file())),
            directory: elfkit_str::of(source.and_then(|source| source.compilation_directory())),
            line: source.map_or(0, |source| source.line()),
            column: source.map_or(0, |source| source.column()),
        }
    }
}

/// The symbols and debug info of one image. It borrows nothing.
///
/// Threads may share it, except during an `attach` call. The strings that it gives last until the
/// next `attach` call, or until it is freed.
pub struct elfkit_symbolizer {
    symbolizer: Symbolizer,
}

impl elfkit_symbolizer {
    fn answer(&self, symbol: &[u8], address: u64) -> Outcome<Answer<'_>> {
        match symbol {
            [] if self.symbolizer.needs_kernel_name() => {
                Err(Failure::argument("symbol", "each kernel starts at 0, so one must be named"))
            }
            [] => Ok(self.symbolizer.resolve(address)),
            _ => Ok(self.symbolizer.symbol(symbol)?.resolve(address)),
        }
    }
}

/// Reads an AMD code object, one of Intel's containers or vISA blobs, or a host ELF file.
///
/// It copies what it needs. Damaged DWARF fails only the addresses that need it, and a damaged
/// symbol table only `elfkit_symbolizer_check_symbols`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn elfkit_symbolizer_new(
    image: *const c_void,
    size: usize,
    options: *const elfkit_options,
    out: Option<&mut MaybeUninit<*mut elfkit_symbolizer>>,
) -> elfkit_status {
    guard(|| {
        create(out, || {
            // SAFETY: the header's rules for pointers.
            let (image, limits) = unsafe { (borrow(image, size, "image")?, limits(options)?) };
            Ok(elfkit_symbolizer { symbolizer: Symbolizer::parse_with_limits(image, limits)? })
        })
    })
}

/// Copies symbols and lines from a separate debug file. That of another build is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn elfkit_symbolizer_attach_debug_file(
    symbolizer: Option<&mut elfkit_symbolizer>,
    file: *const c_void,
    size: usize,
) -> elfkit_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let file = unsafe { borrow(file, size, "file") }?;
        Ok(required(symbolizer, "symbolizer")?.symbolizer.attach_debug_file(file)?)
    })
}

/// Copies the vISA indices of a raw debug blob to the Intel kernel that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn elfkit_symbolizer_attach_visa_debug(
    symbolizer: Option<&mut elfkit_symbolizer>,
    blob: *const c_void,
    size: usize,
) -> elfkit_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let blob = unsafe { borrow(blob, size, "blob") }?;
        Ok(required(symbolizer, "symbolizer")?.symbolizer.attach_visa_debug(blob)?)
    })
}

/// Fails if the symbol table is damaged, so that functions are missing. Lines are still answered.
///
/// Call it after attaching a debug file, whose symbols may replace the image's.
#[unsafe(no_mangle)]
pub extern "C" fn elfkit_symbolizer_check_symbols(
    symbolizer: Option<&elfkit_symbolizer>,
) -> elfkit_status {
    guard(|| match required(symbolizer, "symbolizer")?.symbolizer.symbols_error() {
        Some(error) => Err(error.clone().into()),
        None => Ok(()),
    })
}

/// Looks up an address.
///
/// If `symbol` is empty, `address` is the sampled address minus the image's load base. Otherwise it
/// is an offset from that function or kernel, which Intel's files with several kernels require.
///
/// If the line table is damaged the call fails, but still fills `out` with all but the source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn elfkit_symbolizer_resolve(
    symbolizer: Option<&elfkit_symbolizer>,
    symbol: elfkit_str,
    address: u64,
    out: *mut elfkit_location,
) -> elfkit_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (symbol, out) = unsafe { (symbol.borrow("symbol")?, Output::one(out)?) };
        let answer = required(symbolizer, "symbolizer")?.answer(symbol, address)?;
        let source = answer.source();
        out.fill([elfkit_location::of(&answer, source.as_ref().ok().copied().flatten())])?;
        Ok(source.map(drop)?)
    })
}

/// Gives the inlined functions at an address, innermost first, then the function that holds them.
///
/// It fills up to `capacity` of `frames`, and sets `count` to the number that there are, which may
/// be more. Only `frames[0]` needs its `struct_size`. With no capacity, `frames` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn elfkit_symbolizer_frames(
    symbolizer: Option<&elfkit_symbolizer>,
    symbol: elfkit_str,
    address: u64,
    frames: *mut elfkit_frame,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> elfkit_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (symbol, out) = unsafe { (symbol.borrow("symbol")?, Output::array(frames, capacity)?) };
        let count = required(count, "count")?;
        let frames = required(symbolizer, "symbolizer")?.answer(symbol, address)?.frames()?;
        count.write(frames.len());
        out.fill(frames.iter().map(elfkit_frame::of))
    })
}

/// Frees a symbolizer.
#[unsafe(no_mangle)]
pub extern "C" fn elfkit_symbolizer_free(symbolizer: Option<Box<elfkit_symbolizer>>) {
    drop(symbolizer);
}
