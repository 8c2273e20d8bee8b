//! `cargo xtask lint`: the house rules, and the standard linters.

mod cycles;
mod imports;

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::shell::{self, cargo};
use cycles::Exception;
use imports::Crate;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Check only the house rules
    #[arg(long)]
    rules_only: bool,
}

/// A crate, and those of ours that it may depend on. A crate that has no row here is an error.
struct Layer {
    folder: &'static str,
    package: &'static str,
    may_use: &'static [&'static str],
}

const IR: &str = "tightloop-ir";
const INTERFACES: &str = "tightloop-interfaces";
const EMITTER: &str = "tightloop-loop-emitter";
const BACKEND: &str = "backend-cranelift";

const LAYERS: &[Layer] = &[
    Layer { folder: "ir", package: IR, may_use: &[] },
    Layer { folder: "interfaces", package: INTERFACES, may_use: &[IR] },
    Layer { folder: "transforms", package: "tightloop-transforms", may_use: &[IR, INTERFACES] },
    Layer { folder: "loop-emitter", package: EMITTER, may_use: &[IR, INTERFACES] },
    Layer { folder: BACKEND, package: "tightloop-backend-cranelift", may_use: &[IR, INTERFACES] },
    Layer { folder: "frontends/stablehlo", package: "tightloop-stablehlo", may_use: &[IR, INTERFACES, EMITTER] },
    Layer { folder: "frontends/formula", package: "tightloop-formula", may_use: &[IR, INTERFACES, EMITTER] },
    Layer { folder: "hosts/arrow", package: "tightloop-arrow", may_use: &["tightloop"] },
    Layer { folder: "hosts/datafusion", package: "tightloop-datafusion", may_use: &["tightloop-arrow"] },
    Layer { folder: "hosts/c", package: "tightloop-c", may_use: &["tightloop"] },
    Layer { folder: "hosts/python", package: "tightloop-python", may_use: &["tightloop"] },
];

/// The crates that may depend on any layer.
const ABOVE_ALL: [&str; 2] = ["tightloop", "xtask"];
/// The roots of their modules.
const OTHER_ROOTS: [&str; 3] = ["src/lib.rs", "src/bin/tightloop/main.rs", "xtask/src/main.rs"];

const CYCLES: &[Exception] = &[
    Exception {
        folder: "ir/src",
        modules: &[
            "attr",
            "diagnostic",
            "dialect",
            "location",
            "module",
            "new_op",
            "op_def",
            "registry",
            "rewriter",
            "types",
            "uses",
        ],
        reason: "one data structure: a module owns its ops, types and attributes, which hold each other and are read \
                 through it, and its root is an op of a dialect",
    },
    Exception {
        folder: "ir/src",
        modules: &[
            "text::aliases",
            "text::attrs",
            "text::locations",
            "text::numbers",
            "text::parser",
            "text::scope",
            "text::types",
        ],
        reason: "one recursive descent: ops hold attributes, attributes hold types, and types hold attributes",
    },
    Exception {
        folder: "ir/src",
        modules: &[
            "builder::blocks",
            "builder::cast",
            "builder::control",
            "builder::emit",
            "builder::expr",
            "builder::function",
            "builder::memory",
            "builder::operand",
            "builder::session",
            "builder::values",
        ],
        reason: "an expression holds the builder that made it, so that an operator can emit the next one",
    },
    Exception {
        folder: "interfaces/src",
        modules: &["eval::array", "eval::datum", "eval::memory"],
        reason: "a value may be an array, and an array holds values",
    },
];

pub(crate) fn run(options: &Options) -> Result {
    let mut problems = Vec::new();
    let members = shell::output(&mut cargo("tree --workspace --depth 0 --prefix none"))?;
    for package in package_names(&members).filter(|package| !ABOVE_ALL.contains(package)) {
        if LAYERS.iter().all(|layer| layer.package != package) {
            problems.push(format!("{}: error: {package} needs a row in `LAYERS`", file!()));
        }
    }
    for layer in LAYERS {
        let manifest = format!("--manifest-path {}/Cargo.toml --package {}", layer.folder, layer.package);
        let tree = format!("tree --quiet {manifest} --all-features --edges all --depth 1 --prefix none");
        problems.extend(wrong_dependencies(layer, &shell::output(&mut cargo(&tree))?));
    }
    let sources_of_layers = LAYERS.iter().map(|layer| format!("{}/src/lib.rs", layer.folder));
    for root in sources_of_layers.chain(OTHER_ROOTS.map(str::to_owned)) {
        let folder = root.rsplit_once('/').map_or("", |(folder, _)| folder);
        problems.extend(cycles::problems(folder, &read_crate(&shell::root().join(&root))?.imports(), CYCLES));
    }
    for folder in LAYERS.iter().map(|layer| layer.folder).chain(["src", "examples"]) {
        for path in sources(&shell::root().join(folder))? {
            problems.extend(broken_rules(path.strip_prefix(shell::root())?, &fs::read_to_string(&path)?));
        }
    }
    if !problems.is_empty() {
        return Err(problems.join("\n").into());
    }
    if !options.rules_only {
        shell::run(&mut cargo("fmt --all --check"))?;
        shell::run(&mut cargo("fmt --manifest-path hosts/datafusion/Cargo.toml --check"))?;
        shell::run(&mut cargo("clippy --workspace --all-targets --all-features -- -D warnings"))?;
        shell::run(cargo("doc --workspace --all-features --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    }
    Ok(())
}

/// The first word of each line that `cargo tree` prints.
fn package_names(tree: &str) -> impl Iterator<Item = &str> {
    tree.lines().filter_map(|line| line.split_whitespace().next())
}

/// `tree` is what `cargo tree` prints: the package, then its dependencies.
fn wrong_dependencies(layer: &Layer, tree: &str) -> Vec<String> {
    let is_wrong = |name: &&str| match name.starts_with("tightloop") {
        true => *name != layer.package && !layer.may_use.contains(name),
        false => name.starts_with("cranelift") && layer.folder != BACKEND,
    };
    let wrong = package_names(tree).filter(is_wrong);
    wrong.map(|name| format!("{}/Cargo.toml: error: this layer may not depend on {name}", layer.folder)).collect()
}

/// A module that stands in no file of the usual names is another crate's, brought in by `#[path]`.
fn read_crate(root: &Path) -> Result<Crate> {
    let source = |module: &[String]| {
        let stem = root.with_file_name(module.join("/"));
        let files =
            if module.is_empty() { vec![root.into()] } else { vec![stem.with_extension("rs"), stem.join("mod.rs")] };
        Ok(files.iter().find(|file| file.is_file()).map(fs::read_to_string).transpose()?.unwrap_or_default())
    };
    let mut read = Crate::default();
    read.read(Vec::new(), &source)?;
    Ok(read)
}

fn broken_rules(path: &Path, source: &str) -> Vec<String> {
    let mut problems = Vec::new();
    let mut report = |line: usize, message| problems.push(format!("{}:{}: error: {message}", path.display(), line + 1));
    if !source.starts_with("//!") {
        report(0, "expected a `//!` comment that says what the file is for");
    }
    let is_unsafe =
        |code: &str| code.split_whitespace().any(|word| word.trim_start_matches(['(', '#', '[']) == "unsafe");
    let may_be_unsafe = [BACKEND, "hosts/c", "hosts/python"].iter().any(|folder| path.starts_with(folder));
    let code = source.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    for (number, line) in code.enumerate().filter(|(_, line)| is_unsafe(line) && !may_be_unsafe) {
        let forwards = line.starts_with("pub unsafe fn ") || line.starts_with("unsafe { self.backend.");
        if !(forwards && path.starts_with("src")) {
            report(
                number,
                "only the backend and the hosts for C and Python may hold `unsafe` code; the facade may forward",
            );
        }
    }
    problems
}

/// The Rust files in `folder`, at any depth, but for those that a build has made.
fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("target") {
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
        let problems = wrong_dependencies(&LAYERS[1], tree);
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
