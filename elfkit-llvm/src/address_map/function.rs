//! What the address map says about one function.

use alloc::vec::Vec;

use elfkit_core::read::Symbol;

pub(super) const ENTRY_COUNT: u64 = 0x01;
pub(super) const FREQUENCIES: u64 = 0x02;
pub(super) const PROBABILITIES: u64 = 0x04;
pub(super) const SEVERAL_RANGES: u64 = 0x08;
pub(super) const NO_BLOCKS: u64 = 0x10;
pub(super) const CALL_SITES: u64 = 0x20;
pub(super) const HASHES: u64 = 0x40;
pub(super) const POST_LINK: u64 = 0x80;

/// The blocks of one function. What its `features` leave out is `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionMap<'a> {
    /// The first function symbol at the address.
    pub function: Option<Symbol<'a>>,
    /// The address of the first range.
    pub address: u64,
    /// The version of the record, from 0 to 5.
    pub version: u8,
    /// The feature bits of the record, as stored.
    pub features: u64,
    /// How often the function was called in the profile.
    pub entry_count: Option<u64>,
    /// Its contiguous parts: one, unless the compiler split the function.
    pub ranges: Vec<BlockRange>,
}

/// A contiguous part of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockRange {
    /// In a relocatable file, the section that `address` is an offset into.
    pub section: Option<u32>,
    /// Where the range starts.
    pub address: u64,
    /// Its blocks. Empty if the compiler was told to leave them out.
    pub blocks: Vec<Block>,
}

/// A basic block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// The number by which successors and cluster files name it.
    pub id: u64,
    /// Its start, counted from the address of its range.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    /// [`Block::RETURNS`] and the other flags.
    pub flags: u64,
    /// Where each call ends (in version 3, where it starts), counted from the block's start.
    pub call_sites: Option<Vec<u64>>,
    /// A hash of its instructions.
    pub hash: Option<u64>,
    /// How often it runs, relative to the entry block's frequency.
    pub frequency: Option<u64>,
    /// How often it ran in a profile of the linked program.
    pub post_link_frequency: Option<u64>,
    /// The blocks that can follow it.
    pub successors: Option<Vec<Successor>>,
}

impl Block {
    /// The flag of a block that ends with a return.
    pub const RETURNS: u64 = 1;
    /// The flag of a block that ends with a tail call.
    pub const TAIL_CALLS: u64 = 2;
    /// The flag of a block where an exception lands.
    pub const LANDING_PAD: u64 = 4;
    /// The flag of a block that can run on into the next.
    pub const FALLS_THROUGH: u64 = 8;
    /// The flag of a block that ends with an indirect branch.
    pub const BRANCHES_INDIRECTLY: u64 = 16;
}

/// An edge from a [`Block`] to one that can follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Successor {
    /// The [`Block::id`] of the next block.
    pub id: u64,
    /// How likely the edge is, where 2³¹ is certain.
    pub probability: u64,
    /// How often it was taken in a profile of the linked program.
    pub post_link_frequency: Option<u64>,
}
