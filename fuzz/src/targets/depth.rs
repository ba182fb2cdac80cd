//! A sink that prints nothing, and checks nesting.

use elfkit_core::sink::{Key, Shape, Sink, Value};

/// Counts the containers that are open.
struct Depth {
    open: usize,
    is_brief: bool,
}

impl Sink for Depth {
    fn open(&mut self, _: Key<'_>, _: Shape) {
        self.open += 1;
    }

    fn close(&mut self) {
        self.open -= 1;
    }

    fn value(&mut self, _: Key<'_>, _: Value<'_>) {}

    fn is_brief(&self) -> bool {
        self.is_brief
    }
}

/// Checks that `fill` closes what it opens.
pub(crate) fn assert_balanced(is_brief: bool, fill: impl FnOnce(&mut dyn Sink)) {
    let mut depth = Depth { open: 0, is_brief };
    fill(&mut depth);
    assert_eq!(depth.open, 0);
}
