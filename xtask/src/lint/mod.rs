//! `cargo xtask lint`: the house rules, and the standard linters.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::shell::{self, cargo};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Check only the house rules
    #[arg(long)]
    rules_only: bool,
}

/// The folder of each layer, and those of the layers that it may depend on.
const LAYERS: [(&str, &[&str]); 5] = [
    ("ir", &[]),
    ("interfaces", &["ir"]),
    ("transforms", &["ir", "interfaces"]),
    ("loop-emitter", &["ir"]),
    (BACKEND, &["ir", "interfaces"]),
];
const BACKEND: &str = "backend-cranelift";

pub(crate) fn run(options: &Options) -> Result {
    let mut problems = Vec::new();
    for (layer, allowed) in LAYERS {
        let tree = format!("tree --package tightloop-{layer} --all-features --edges all --depth 1 --prefix none");
        problems.extend(wrong_dependencies(layer, allowed, &shell::output(&mut cargo(&tree))?));
    }
    for folder in LAYERS.iter().map(|layer| layer.0).chain(["src", "examples"]) {
        for path in sources(&shell::root().join(folder))? {
            problems.extend(broken_rules(path.strip_prefix(shell::root())?, &fs::read_to_string(&path)?));
        }
    }
    if !problems.is_empty() {
        return Err(problems.join("\n").into());
    }
    if !options.rules_only {
        shell::run(&mut cargo("fmt --all --check"))?;
        shell::run(&mut cargo("clippy --workspace --all-targets --all-features -- -D warnings"))?;
        shell::run(cargo("doc --workspace --all-features --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    }
    Ok(())
}

/// `tree` is what `cargo tree` prints: the package, then its dependencies.
fn wrong_dependencies(layer: &str, allowed: &[&str], tree: &str) -> Vec<String> {
    let is_wrong = |name: &&str| match name.strip_prefix("tightloop") {
        Some(other) => !allowed.iter().chain([&layer]).any(|known| other.strip_prefix('-') == Some(known)),
        None => name.starts_with("cranelift") && layer != BACKEND,
    };
    let names = tree.lines().filter_map(|line| line.split(' ').next());
    names
        .filter(is_wrong)
        .map(|name| format!("{layer}/Cargo.toml: error: this layer may not depend on {name}"))
        .collect()
}

fn broken_rules(path: &Path, source: &str) -> Vec<String> {
    let mut problems = Vec::new();
    let mut report = |line: usize, message| problems.push(format!("{}:{}: error: {message}", path.display(), line + 1));
    if !source.starts_with("//!") {
        report(0, "expected a `//!` comment that says what the file is for");
    }
    let is_unsafe =
        |code: &str| code.split_whitespace().any(|word| word.trim_start_matches(['(', '#', '[']) == "unsafe");
    let code = source.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    for (number, line) in code.enumerate().filter(|(_, line)| is_unsafe(line) && !path.starts_with(BACKEND)) {
        let forwards = line.starts_with("pub unsafe fn ") || line.starts_with("unsafe { self.backend.");
        if !(forwards && path.starts_with("src")) {
            report(number, "only the backend may hold `unsafe` code; the facade may forward to it");
        }
    }
    problems
}

/// The Rust files in `folder`, at any depth.
fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependency_on_a_higher_layer_is_reported() {
        let tree =
            "tightloop-interfaces v0.1.0\ntightloop-ir v0.1.0\ntightloop-transforms v0.1.0\ncranelift-jit v1\nlibm v1";
        let problems = wrong_dependencies("interfaces", &["ir"], tree);
        assert!(matches!(&problems[..], [a, b] if a.ends_with("tightloop-transforms") && b.ends_with("cranelift-jit")));
    }

    #[test]
    fn only_the_backend_may_be_unsafe() {
        let source = "//! A file.\n\nfn f() { unsafe { g() } }";
        assert_eq!(broken_rules(Path::new("backend-cranelift/src/a.rs"), source), Vec::<String>::new());
        assert!(broken_rules(Path::new("src/a.rs"), source)[0].starts_with("src/a.rs:3:"));
    }

    #[test]
    fn a_file_says_what_it_is_for() {
        assert_eq!(broken_rules(Path::new("ir/src/a.rs"), "fn f() {}").len(), 1);
    }
}
