//! Declares a constant and its printable name in one place.

macro_rules! open_type {
    ($(#[$doc:meta])* $type:ident($integer:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub $integer);
    };
}

/// Defines the constants, and `$names`, which maps a value to its constant's name.
macro_rules! constants {
    ($type:ident, $names:ident: $($name:ident = $value:literal),* $(,)?) => {
        $(
            #[doc = concat!("The [`", stringify!($type), "`] ", stringify!($value), ".")]
            pub const $name: $type = $type($value);
        )*

        #[inline]
        pub(super) fn $names(value: $type) -> Option<&'static str> {
            match value {
                $($name => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

/// Defines a set of bits that keeps those it has no name for.
macro_rules! flags {
    ($(#[$doc:meta])* $type:ident($integer:ty): $($name:ident = $value:literal $short:literal),* $(,)?) => {
        open_type!($(#[$doc])* $type($integer));

        $(
            #[doc = concat!("Bit ", stringify!($value), " of [`", stringify!($type), "`].")]
            pub const $name: $type = $type($value);
        )*

        impl $type {
            pub(crate) const NAMES: &[(u64, &str)] = &[$(($value, $short)),*];

            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl core::ops::BitOr for $type {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}
