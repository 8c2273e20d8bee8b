//! The calls that are under way.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;
use tightloop_ir::{Op, Value};

use super::datum::Datum;
use super::memory::Owner;

#[derive(Default)]
pub(super) struct Calls {
    pub(super) frames: Vec<Frame>,
    /// The values of outer calls of functions that were entered again.
    pub(super) set_aside: Vec<Datum>,
    pub(super) functions: HashMap<Op, Function>,
}

pub(super) struct Frame {
    pub(super) function: Op,
    /// `None` for the host's call.
    pub(super) call: Option<Op>,
    pub(super) is_running: Rc<Cell<bool>>,
    /// The addresses of the function's stack memory that pointers can reach.
    pub(super) exposed: Vec<u64>,
}

pub(super) struct Function {
    pub(super) values: Vec<Value>,
    pub(super) calls_under_way: usize,
}

impl Calls {
    pub(super) fn depth(&self) -> usize {
        self.frames.len()
    }

    /// The owner of what the running function puts on its stack.
    pub(super) fn stack(&self) -> Owner {
        Owner::Frame(self.frames.last().map(|frame| frame.is_running.clone()).unwrap_or_default())
    }
}
