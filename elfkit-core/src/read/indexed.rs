//! Iteration over tables of fixed-size records.

/// Gives a table with `len` and `visit` its `is_empty`, `iter` and `IntoIterator`.
macro_rules! indexed_table {
    ($table:ident, $iterator:ident, $item:ident) => {
        #[doc = concat!("An iterator over a [`", stringify!($table), "`].")]
        #[derive(Clone, Debug)]
        pub struct $iterator<'a> {
            table: $table<'a>,
            indices: core::ops::Range<u32>,
        }

        impl<'a> $table<'a> {
            /// Whether the table has no entries.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// All entries, in order.
            #[inline]
            pub fn iter(&self) -> $iterator<'a> {
                $iterator {
                    table: *self,
                    indices: 0..u32::try_from(self.len()).unwrap_or(u32::MAX),
                }
            }
        }

        impl<'a> IntoIterator for $table<'a> {
            type Item = $item<'a>;
            type IntoIter = $iterator<'a>;

            #[inline]
            fn into_iter(self) -> $iterator<'a> {
                self.iter()
            }
        }

        impl<'a> IntoIterator for &$table<'a> {
            type Item = $item<'a>;
            type IntoIter = $iterator<'a>;

            #[inline]
            fn into_iter(self) -> $iterator<'a> {
                self.iter()
            }
        }

        impl<'a> Iterator for $iterator<'a> {
            type Item = $item<'a>;

            #[inline(always)]
            fn next(&mut self) -> Option<$item<'a>> {
                self.table.visit(self.indices.next()?)
            }

            #[inline]
            fn nth(&mut self, n: usize) -> Option<$item<'a>> {
                self.table.visit(self.indices.nth(n)?)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.indices.size_hint()
            }
        }

        impl ExactSizeIterator for $iterator<'_> {}
        impl core::iter::FusedIterator for $iterator<'_> {}
    };
}
pub(super) use indexed_table;
