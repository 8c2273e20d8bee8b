//! A bounded cache of compiled programs. It belongs to one `Jit`, whose options never change, so they need no place in
//! its keys.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tightloop_backend_cranelift::Program;
use tightloop_backend_cranelift::internal::{PerProcess, Places};
use tightloop_ir::{Diagnostic, Module, OpKind, Registry};

pub(crate) struct Cache {
    capacity: usize,
    contents: PerProcess<Mutex<Contents>>,
}

#[derive(Default)]
struct Contents {
    /// Each entry with the time of its last use.
    entries: HashMap<Key, (Arc<Entry>, u64)>,
    clock: u64,
}

/// A module's text without locations, and the address of its registry if that defines ops of its own. That of the
/// front ends counts only for a module that uses it.
type Key = (String, usize);

struct Entry {
    /// Never called, so that it holds nothing but code.
    program: Program,
    /// Keeps the address in the key from going to another registry.
    _registry: Arc<Registry>,
}

impl Cache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { capacity, contents: PerProcess::default() }
    }

    /// No lock is held while `compile` runs, so two threads that miss on one module at once both compile it.
    pub(crate) fn get_or_compile(
        &self,
        mut module: Module,
        front_ends: &Arc<Registry>,
        compile: impl FnOnce(Module) -> Result<Program, Diagnostic>,
    ) -> Result<Program, Diagnostic> {
        // Only valid IR is sure to be told apart by its text.
        module.verify()?;
        let registry = module.registry().clone();
        let is_builtin = |op| module.kind(op).builtin_def().is_some();
        let is_plain_text = Arc::ptr_eq(&registry, front_ends) && module.walk(module.root()).all(is_builtin);
        let is_extended = !is_plain_text && registry.defs().count() > OpKind::builtins().count();
        let key = (module.to_string(), if is_extended { Arc::as_ptr(&registry).addr() } else { 0 });
        let places = Places::take(&mut module);
        if let Some(entry) = self.lock().get(&key) {
            return Ok(entry.program.with_places(places));
        }
        let program = compile(module).map_err(|problem| places.restore(problem))?;
        let own = program.with_places(places);
        if !program.writes_globals() {
            self.lock().insert(key, Entry { program, _registry: registry }, self.capacity);
        }
        Ok(own)
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.get().lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn get(&mut self, key: &Key) -> Option<Arc<Entry>> {
        let now = self.tick();
        let (entry, last_used) = self.entries.get_mut(key)?;
        *last_used = now;
        Some(entry.clone())
    }

    fn insert(&mut self, key: Key, entry: Entry, capacity: usize) {
        let now = self.tick();
        self.entries.insert(key, (Arc::new(entry), now));
        if self.entries.len() > capacity {
            let oldest = self.entries.values().map(|&(_, last_used)| last_used).min();
            self.entries.retain(|_, &mut (_, last_used)| Some(last_used) != oldest);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").field("capacity", &self.capacity).finish_non_exhaustive()
    }
}
