//! Which modules of a crate import which. A name that is passed on by a `use` counts for the module that defines it.
//!
//! This reads tokens, so it sees into macros, and it does not see a method that one module adds to another's type.
//! Code under `#[cfg(test)]` may import anything.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The names that lead from the root of a crate to a module or an item.
pub(super) type Path = Vec<String>;

/// More `use` items than any name is passed through.
const MAX_HOPS: usize = 16;

#[derive(Default)]
pub(super) struct Crate {
    modules: BTreeMap<Path, Module>,
}

#[derive(Default)]
struct Module {
    /// What each name that a `use` binds stands for.
    bindings: BTreeMap<String, Path>,
    /// Every path of two names or more, as it is written.
    mentions: BTreeSet<Path>,
}

/// Between two modules of one parent: something in `from` names something in `to`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Import {
    pub(super) from: Path,
    pub(super) to: Path,
}

impl Crate {
    /// Reads the module at `path` and, through `source`, those that it declares.
    pub(super) fn read(&mut self, path: Path, source: &impl Fn(&[String]) -> crate::Result<String>) -> crate::Result {
        let tokens = source(&path)?.parse().map_err(|error| format!("error: in module {path:?}: {error}"))?;
        let mut declared = Vec::new();
        self.modules.entry(path.clone()).or_default();
        self.scan(&path, tokens, &mut declared);
        declared.into_iter().try_for_each(|child| self.read(child, source))
    }

    /// Each import, with one of the mentions that make it.
    pub(super) fn imports(&self) -> BTreeMap<Import, String> {
        let mut imports = BTreeMap::new();
        for (user, module) in &self.modules {
            for mention in &module.mentions {
                let Some(home) = self.home(user.clone(), mention, MAX_HOPS) else { continue };
                let shared = user.iter().zip(&home).take_while(|(a, b)| a == b).count();
                if let (Some(from), Some(to)) = (user.get(..=shared), home.get(..=shared)) {
                    let evidence = || format!("{} uses {}", user.join("::"), mention.join("::"));
                    imports.entry(Import { from: from.to_vec(), to: to.to_vec() }).or_insert_with(evidence);
                }
            }
        }
        imports
    }

    /// The innermost module on the way to what `names` means in `module`.
    fn home(&self, mut module: Path, names: &[String], hops: usize) -> Option<Path> {
        for (position, name) in names.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.modules.contains_key(&joined(&module, name)) => module.push(name.clone()),
                _ => {
                    let Some(target) = self.modules[&module].bindings.get(name) else { break };
                    return self.home(module, &[target, &names[position + 1..]].concat(), hops.checked_sub(1)?);
                }
            }
        }
        Some(module)
    }

    fn scan(&mut self, module: &Path, tokens: TokenStream, declared: &mut Vec<Path>) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            rest = match rest {
                [hash, TokenTree::Group(attribute), item @ ..]
                    if is_punct(hash, '#') && attribute.stream().to_string().replace(' ', "") == "cfg(test)" =>
                {
                    let ends = |token: &TokenTree| is_punct(token, ';') || braced(token).is_some();
                    item.iter().position(ends).map_or(&[], |end| &item[end + 1..])
                }
                [TokenTree::Ident(word), TokenTree::Ident(name), body, after @ ..] if word == "mod" => {
                    let child = joined(module, &name.to_string());
                    self.modules.entry(child.clone()).or_default();
                    match braced(body) {
                        Some(tokens) => self.scan(&child, tokens, declared),
                        None => declared.push(child),
                    }
                    after
                }
                [TokenTree::Ident(word), after @ ..] if word == "use" => {
                    let end = after.iter().position(|token| is_punct(token, ';'));
                    // `impl Trait + use<>` is no import.
                    let end = end.filter(|_| !is_punct(&after[0], '<')).unwrap_or(0);
                    self.modules.entry(module.clone()).or_default().bind(Path::new(), &after[..end]);
                    &after[end..]
                }
                [TokenTree::Ident(_), ..] => {
                    let (names, after) = leading_path(rest);
                    let mentions = &mut self.modules.entry(module.clone()).or_default().mentions;
                    mentions.extend((names.len() > 1).then_some(names));
                    after
                }
                _ => {
                    if let TokenTree::Group(group) = first {
                        self.scan(module, group.stream(), declared);
                    }
                    &rest[1..]
                }
            };
        }
    }
}

impl Module {
    /// Records the tree of a `use`, or the part of one that follows `prefix`.
    fn bind(&mut self, mut prefix: Path, tree: &[TokenTree]) {
        let (names, rest) = leading_path(tree);
        prefix.extend(names.into_iter().filter(|name| name != "self"));
        if let Some(branches) = rest.last().and_then(braced) {
            let branches = Vec::from_iter(branches);
            let branches = branches.split(|token| is_punct(token, ',')).filter(|branch| !branch.is_empty());
            return branches.for_each(|branch| self.bind(prefix.clone(), branch));
        }
        // After the path comes nothing, `as name` or a glob.
        if let Some(name) = rest.last().map(ToString::to_string).or(prefix.last().cloned()) {
            self.bindings.insert(name, prefix.clone());
            self.mentions.insert(prefix);
        }
    }
}

/// The names of `a::b::c` at the start of `tokens`, and what follows them.
fn leading_path(mut tokens: &[TokenTree]) -> (Path, &[TokenTree]) {
    let mut names = Path::new();
    while let [TokenTree::Ident(name), rest @ ..] = tokens {
        names.push(name.to_string());
        match rest {
            [a, b, rest @ ..] if is_punct(a, ':') && is_punct(b, ':') => tokens = rest,
            _ => return (names, rest),
        }
    }
    (names, tokens)
}

fn joined(module: &[String], name: &str) -> Path {
    module.iter().map(String::as_str).chain([name]).map(str::to_owned).collect()
}

fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn braced(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}
