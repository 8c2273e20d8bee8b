//! Pipelines written as text.

use tightloop_ir::Diagnostic;

use super::options::{invalid, split_outside_brackets};
use crate::{PassInfo, Pipeline};

impl Pipeline {
    /// Reads MLIR's syntax for pipelines, as in `"canonicalize,convert-math-to-funcs{convert-ctlz},cse"`. Anchors such
    /// as `builtin.module(func.func(...))` are accepted; each pass runs on the whole module.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let mut pipeline = Self::new();
        let mut pending = vec![text];
        while let Some(text) = pending.pop() {
            let items = split_outside_brackets(text, |c| c == ',')?;
            let [item] = items[..] else {
                pending.extend(items.into_iter().rev());
                continue;
            };
            let (name, rest) = item.split_at(item.find(['(', '{']).unwrap_or(item.len()));
            let inside = |open, close| rest.strip_prefix(open)?.strip_suffix(close);
            match (name.trim_end(), inside('(', ')'), inside('{', '}')) {
                ("builtin.module" | "func.func" | "any", Some(nested), _) => pending.push(nested),
                (name, None, options) if options.is_some() || rest.is_empty() => {
                    pipeline = pipeline.append(PassInfo::find(name)?.pipeline(options.unwrap_or(""))?);
                }
                _ => {
                    return Err(invalid(format!(
                        "expected 'pass', 'pass{{options}}' or 'anchor(passes)', found {item:?}"
                    )));
                }
            }
        }
        Ok(pipeline)
    }
}
