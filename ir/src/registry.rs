//! The ops that a module knows by name: the built-in ones, and those that other crates define.

use std::sync::LazyLock;

use hashbrown::HashMap;

use crate::{Diagnostic, DiagnosticKind, OpDef, OpKind};

static BUILTINS: LazyLock<HashMap<&'static str, OpKind>> =
    LazyLock::new(|| OpKind::builtins().filter_map(|kind| Some((kind.builtin_def()?.name(), kind))).collect());

/// A set of op definitions. Every registry has the built-in ops.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    defs: Vec<OpDef>,
    kinds: HashMap<String, OpKind>,
}

impl Registry {
    /// The built-in ops and no others.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an op. Its name must be new and have the form `dialect.name`.
    pub fn define(&mut self, def: OpDef) -> Result<OpKind, Diagnostic> {
        let name = def.name();
        let invalid = |message| Err(Diagnostic::new(DiagnosticKind::Invalid, message));
        if !name.split_once('.').is_some_and(|(dialect, op)| !dialect.is_empty() && !op.is_empty()) {
            return invalid(format!("expected an op name of the form 'dialect.name', found {name:?}"));
        }
        if self.lookup(name).is_some() {
            return invalid(format!("expected a new op name, but '{name}' is already defined"));
        }
        let kind = OpKind(OpKind::FIRST_REGISTERED + self.defs.len() as u32);
        self.kinds.insert(name.to_owned(), kind);
        self.defs.push(def);
        Ok(kind)
    }

    /// The kind with this name.
    pub fn lookup(&self, name: &str) -> Option<OpKind> {
        BUILTINS.get(name).or_else(|| self.kinds.get(name)).copied()
    }

    /// The definition of `kind`, unless it is unregistered.
    #[inline]
    pub fn def(&self, kind: OpKind) -> Option<&OpDef> {
        kind.builtin_def().or_else(|| self.defs.get(kind.0.checked_sub(OpKind::FIRST_REGISTERED)? as usize))
    }

    /// The definitions that are not built in.
    pub(crate) fn added(&self) -> &[OpDef] {
        &self.defs
    }

    /// Every definition, the built-in ones first.
    pub fn defs(&self) -> impl Iterator<Item = &OpDef> {
        OpKind::builtins().filter_map(|kind| self.def(kind)).chain(&self.defs)
    }
}
