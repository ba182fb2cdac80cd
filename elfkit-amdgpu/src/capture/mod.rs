//! Radeon GPU Profiler captures.
