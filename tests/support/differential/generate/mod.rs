//! Writes random valid programs as MLIR text.
//!
//! A program is `@kernel(%n, %m, scalars, memrefs)`, which leaves all that it computes in the memrefs. Values are made
//! from the top down, so none is dead, and every index has a known bound, so faults are rare. Each program uses only
//! a few types and features: one with everything would never be simple enough for a loop pass to take.

/// Writes an op and gives the name of its result.
macro_rules! op {
    ($writer:expr, $($text:tt)*) => {{
        let (text, name) = (format!($($text)*), $writer.name());
        $writer.text += &format!("{name} = {text}\n");
        name
    }};
}

macro_rules! line {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.text += &(text + "\n");
    }};
}

mod arithmetic;
mod control;
mod edges;
mod expanded;
mod hints;
mod idioms;
mod indices;
mod loops;
mod memory;
mod neighbours;
mod nests;
mod tensors;
mod types;
mod vectors;

use self::indices::Index;
use self::memory::Array;
use self::types::{Container, Element, Type};
use super::inputs::{APPROXIMATE, LENGTH, MAX_M, MAX_N};
use crate::support::random::Random;

/// The program that `seed` stands for.
pub(crate) fn generate(seed: u64) -> String {
    let mut random = Random::new(seed);
    let common = ["i32", "f32", "i64", "f64", "i32", "f32", "i8", "i16"];
    let rare = ["f16", "bf16", "i1", "i5", "i24", "i47", "index"];
    let element = |random: &mut Random| if random.below(7) == 0 { random.pick(&rare) } else { random.pick(&common) };
    let elements = (0..=random.below(3)).map(|_| element(&mut random)).collect();
    let mut feature = |one_in| random.below(one_in) == 0;
    let features = Features {
        vectors: feature(4),
        tensors: feature(4),
        affine: feature(4),
        calls: feature(6),
        branches: feature(2),
        inner_loops: feature(3),
        views: feature(2),
        regular: !feature(3),
        hints: feature(3),
        faults: feature(16),
    };
    let (output, text, declarations, scope) = Default::default();
    Writer { random, elements, features, output, text, declarations, names: 0, scope, depth: 0, trips: 1 }.kernel()
}

#[derive(Clone, Copy)]
struct Features {
    vectors: bool,
    tensors: bool,
    affine: bool,
    calls: bool,
    branches: bool,
    inner_loops: bool,
    views: bool,
    /// Most accesses follow the loops around them, and most stores go to a buffer that few loads read.
    regular: bool,
    /// Loops carry hints, all of them true.
    hints: bool,
    /// Some guards are left out, so the program may fault.
    faults: bool,
}

/// What the next op may use.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<(String, Type)>,
    indices: Vec<Index>,
    arrays: Vec<Array>,
    /// Where the results of transcendental functions go. Nothing reads them back, as engines may differ there.
    approximate: Option<Array>,
}

struct Writer {
    random: Random,
    elements: Vec<Element>,
    features: Features,
    /// The parameter that a regular program mostly writes.
    output: String,
    /// The function being written.
    text: String,
    /// The globals and the functions that it needs.
    declarations: String,
    names: usize,
    scope: Scope,
    /// How deep in statements and expressions the next op is.
    depth: usize,
    /// How often the next op can run, at most.
    trips: usize,
}

impl Writer {
    fn kernel(mut self) -> String {
        let mut parameters = vec!["%n: index".to_owned(), "%m: index".to_owned()];
        self.scope.indices = vec![Index::symbol("%n", MAX_N), Index::symbol("%m", MAX_M)];
        for element in self.elements.clone() {
            let scalar = self.name();
            parameters.push(format!("{scalar}: {element}"));
            self.scope.values.push((scalar, Type::scalar(element)));
            for _ in 0..2 + self.random.below(2) {
                let array = Array::contiguous(self.name(), element, &[LENGTH], self.chance(4));
                parameters.push(format!("{}: {}", array.name, array.ty()));
                self.scope.arrays.push(array);
            }
        }
        self.output = self.scope.arrays[0].name.clone();
        if let Some(&element) = self.elements.iter().find(|element| matches!(**element, "f32" | "f64")) {
            let array = Array::contiguous(self.name(), element, &[LENGTH], false);
            parameters.push(format!("{}: {} {{{APPROXIMATE}}}", array.name, array.ty()));
            self.scope.approximate = Some(array);
        }
        for _ in 0..self.random.below(4) * usize::from(self.features.views) {
            self.add_view();
        }
        for _ in 0..1 + self.random.below(4) / 3 {
            if self.chance(5) {
                self.structured_nest();
            } else if self.chance(6) || (self.features.tensors || self.features.vectors) && self.chance(2) {
                self.statement();
            } else if self.chance(4) {
                self.idiom();
            } else if self.chance(4) {
                self.matrix_nest();
            } else {
                self.loop_statement();
            }
        }
        let Self { declarations, text, .. } = self;
        format!(
            "{declarations}func.func @kernel({}) attributes {{no_inline}} {{\n{text}func.return\n}}\n",
            parameters.join(", ")
        )
    }

    fn statements(&mut self) {
        for _ in 0..self.random.pick(&[1, 1, 1, 2, 2, 3]) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        let (features, is_shallow) = (self.features, self.depth < 3);
        self.depth += 1;
        match self.random.below(20) {
            0..3 if is_shallow && features.inner_loops => self.loop_statement(),
            3..6 if is_shallow && features.branches => {
                drop(self.branch(&[], &mut |writer| writer.block_of_statements()))
            }
            6 if is_shallow && features.calls => drop(self.call(&[], &mut |writer| writer.block_of_statements())),
            7 if features.views => self.add_view(),
            8 if is_shallow && features.views => self.with_local_array(),
            9 if features.vectors && self.chance(2) => self.access_at_an_edge(),
            9..13 if features.vectors => self.vector_statement(),
            13..17 if features.tensors && self.trips < 20 => self.tensor_statement(),
            17 => self.store_approximation(),
            18 => self.update(),
            19 if features.vectors => self.expanded_op(),
            _ => self.store(),
        }
        self.depth -= 1;
    }

    fn block_of_statements(&mut self) -> Vec<String> {
        self.statements();
        Vec::new()
    }

    /// A value of type `ty`.
    fn value(&mut self, ty: &Type) -> String {
        if self.depth > 6 || self.random.below(7) < self.depth {
            return self.leaf(ty);
        }
        let (features, types) = (self.features, std::slice::from_ref(ty));
        self.depth += 1;
        let name = match (self.random.below(24), ty.container) {
            (0..3, _) if features.branches => self.branch(types, &mut |writer| vec![writer.value(ty)]).remove(0),
            (3, _) if features.calls => self.call(types, &mut |writer| vec![writer.value(ty)]).remove(0),
            (4..6, _) if features.inner_loops => self.loop_value(ty),
            (6..9, Container::Scalar) if features.vectors => self.scalar_from_vector(ty.element),
            (9..11, Container::Scalar) if features.tensors && self.trips < 20 => self.scalar_from_tensor(ty.element),
            (6..18, Container::Vector) => self.vector(ty),
            (6..21, Container::Tensor) => self.tensor(ty),
            _ => self.arithmetic(ty),
        };
        self.depth -= 1;
        self.scope.values.push((name.clone(), ty.clone()));
        name
    }

    /// A value that needs no other: an earlier one, one from memory, or a constant.
    fn leaf(&mut self, ty: &Type) -> String {
        let known: Vec<_> =
            self.scope.values.iter().filter(|value| value.1 == *ty).map(|value| value.0.clone()).collect();
        match (self.random.below(8), ty.container) {
            (0..3, _) if !known.is_empty() => self.pick_recent(&known),
            (3, _) if self.chance(2) => self.constant(ty),
            (4, Container::Scalar) if self.chance(2) => {
                let index = self.index(MAX_N + 8).name;
                self.convert(&index, &Type::scalar("index"), ty.element)
            }
            (_, Container::Scalar) => self.load(ty.element),
            (_, Container::Vector) => self.load_vector(ty),
            (_, Container::Tensor) => self.load_tensor(ty),
        }
    }

    /// Runs `write` and then forgets what it defined.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (scope, trips) = (self.scope.clone(), self.trips);
        let result = write(self);
        (self.scope, self.trips) = (scope, trips);
        result
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn names(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.name()).collect()
    }

    fn chance(&mut self, one_in: usize) -> bool {
        self.random.below(one_in) == 0
    }

    fn element(&mut self) -> Element {
        self.random.pick(&self.elements)
    }

    /// Mostly one of the last few.
    fn pick_recent<T: Clone>(&mut self, choices: &[T]) -> T {
        let recent = self.random.pick(&[1, 1, 2, 3, usize::MAX]).min(choices.len());
        self.random.pick(&choices[choices.len() - recent..])
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
