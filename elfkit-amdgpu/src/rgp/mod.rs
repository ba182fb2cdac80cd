//! RGP code objects.
