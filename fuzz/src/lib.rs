//! The bodies of the fuzz targets. The workspace's `limits` test includes them, to replay findings.

pub mod targets;
