//! The YAML documents that GPU compilers embed.
//!
//! ```
//! use elfkit_core::{Cursor, yaml::Node};
//!
//! let text = b"---\nversion: 1.20\nkernels:\n  - name: '7'\n    simd_size: 16\n...\n\0";
//! let root = Node::parse(Cursor::new(text, "metadata"))?;
//! assert_eq!(root.get("version").and_then(Node::as_str), Some("1.20"));
//!
//! let kernel = &root.get("kernels").and_then(Node::as_list).unwrap()[0];
//! assert_eq!(kernel.get("simd_size").and_then(Node::as_u64), Some(16));
//! assert_eq!(kernel.get("name").and_then(Node::as_u64), None); // quoted, so text
//! # Ok::<(), elfkit_core::Error>(())
//! ```

mod node;
mod parse;

pub use node::Node;
