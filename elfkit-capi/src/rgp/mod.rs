//! Writing RGP code objects.

mod constants;
mod object;
mod record;
