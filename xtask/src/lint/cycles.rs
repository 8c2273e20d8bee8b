//! No modules of one parent import each other, directly or by way of others. A parent and its children may.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::imports::{Import, Path};

/// Modules that may import each other, because that is the nature of the thing.
pub(super) struct Exception {
    /// The folder of the crate.
    pub(super) folder: &'static str,
    pub(super) modules: &'static [&'static str],
    pub(super) reason: &'static str,
}

/// A shortest cycle through each module that is on one, and each member of an exception that is on none.
pub(super) fn problems(folder: &str, imports: &BTreeMap<Import, String>, exceptions: &[Exception]) -> Vec<String> {
    let exceptions = exceptions.iter().filter(|exception| exception.folder == folder);
    let (mut problems, mut reported) = (Vec::new(), BTreeSet::new());
    for import in imports.keys() {
        let ends = [&import.from, &import.to].map(|module| module.join("::"));
        let is_excepted = exceptions.clone().any(|it| ends.iter().all(|end| it.modules.contains(&end.as_str())));
        if let Some(cycle) = cycle_through(imports, import).filter(|_| !is_excepted && !reported.contains(import)) {
            let steps = String::from_iter(cycle.iter().map(|step| format!("\n    {}", imports[step])));
            problems.push(format!("{folder}: error: modules import each other:{steps}"));
            reported.extend(cycle);
        }
    }
    for Exception { modules, reason, .. } in exceptions {
        for module in *modules {
            let mut own = imports.keys().filter(|import| import.from.join("::") == *module);
            if !own.any(|import| cycle_through(imports, import).is_some()) {
                problems.push(format!("{folder}: error: {module} is on no cycle, so it needs no exception ({reason})"));
            }
        }
    }
    problems
}

/// The shortest cycle that starts with `first`, by a breadth-first search.
fn cycle_through<'i>(imports: &'i BTreeMap<Import, String>, first: &'i Import) -> Option<Vec<&'i Import>> {
    let (mut seen, mut ways) = (BTreeSet::<&Path>::new(), VecDeque::from([vec![first]]));
    while let Some(way) = ways.pop_front() {
        let end = &way[way.len() - 1].to;
        if *end == first.from {
            return Some(way);
        }
        let onward = imports.keys().filter(|next| next.from == *end && seen.insert(&next.to));
        ways.extend(onward.map(|next| [&way[..], &[next]].concat()));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::imports::Crate;
    use super::*;

    fn check(source: &str, exceptions: &[Exception]) -> Vec<String> {
        let mut read = Crate::default();
        read.read(Path::new(), &|_| Ok(source.to_owned())).unwrap();
        problems("demo", &read.imports(), exceptions)
    }

    #[test]
    fn a_cycle_is_found_however_it_is_spelled() {
        for back in [
            "use crate::a::A;",
            "use super::{a::{self}, b};",
            "use crate::a::*;",
            "use crate::{Renamed as Other};",
            "fn f() -> Vec<crate::a::A> {}",
            "macro_rules! m { () => { $crate::Renamed } }",
            "mod deep { fn f() { call(super::super::a::A) } }",
        ] {
            let source = format!("pub use a::A as Renamed; mod a {{ use crate::b::B; }} mod b {{ {back} }}");
            assert_eq!(check(&source, &[]).len(), 1, "{back}");
        }
    }

    #[test]
    fn a_long_cycle_in_a_folder_is_shown_step_by_step() {
        let source = "mod x { mod a { use super::b::B; } mod b { use super::c::C; } mod c { use crate::x::a::A; } }";
        let steps = "x::a uses super::b::B\n    x::b uses super::c::C\n    x::c uses crate::x::a::A";
        assert_eq!(check(source, &[]), [format!("demo: error: modules import each other:\n    {steps}")]);
    }

    #[test]
    fn parents_tests_and_other_crates_make_no_cycle() {
        let source = "struct Shared; use a::A;
            mod a { use crate::b::B; use super::Shared; }
            mod b { use other::a::A; #[cfg(test)] mod tests { use crate::a::A; } }";
        assert_eq!(check(source, &[]), [""; 0]);
    }

    #[test]
    fn an_exception_covers_its_members_and_has_to_be_needed() {
        let exceptions = [Exception { folder: "demo", modules: &["a", "b"], reason: "one thing" }];
        let pair = "mod a { use crate::b::B; } mod b { use crate::{a::A, c::C}; }";
        assert_eq!(check(&format!("{pair} mod c {{}}"), &exceptions), [""; 0]);
        assert_eq!(check(&format!("{pair} mod c {{ use crate::a::A; }}"), &exceptions).len(), 1);
        assert_eq!(check("mod a { use crate::b::B; } mod b {}", &exceptions).len(), 2);
    }
}
