//! Descriptions of ELF's own tables.
