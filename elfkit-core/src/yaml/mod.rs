//! The YAML documents that GPU compilers embed.
