//! The work of recent queries, with the kernels that it has compiled.

use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;

use crate::work::Work;

#[derive(Debug)]
pub(crate) struct Cache {
    capacity: usize,
    /// The last was used last.
    entries: Mutex<IndexSet<Arc<Work>>>,
}

impl Cache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    /// `work`, or what has done the same before.
    pub(crate) fn intern(&self, work: Work) -> Arc<Work> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let work = entries.shift_take(&work).unwrap_or_else(|| Arc::new(work));
        entries.insert(work.clone());
        if entries.len() > self.capacity {
            entries.shift_remove_index(0);
        }
        work
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::datatypes::Schema;
    use tightloop_arrow::{Projector, lit};

    use super::*;

    #[test]
    fn the_work_that_was_used_longest_ago_goes() {
        let cache = Cache::new(2);
        let intern =
            |number: i32| cache.intern(Work::Rows(Projector::new(&Schema::empty(), None, [lit(number)]).unwrap()));
        let (first, second) = (intern(1), intern(2));
        assert!(Arc::ptr_eq(&intern(1), &first));
        intern(3);
        assert!(Arc::ptr_eq(&intern(1), &first));
        assert_eq!(Arc::strong_count(&second), 1);
    }
}
