//! Containers of device images.
