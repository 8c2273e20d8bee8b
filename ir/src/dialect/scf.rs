//! The `scf` dialect: structured control flow.

use super::{Mixed, VERIFIED};
use crate::{Block, Module, NewOp, Op, Rewriter, Type, Value};

ops! { 6 "scf";
    FOR = "for", [RECURSIVE_EFFECTS];
    WHILE = "while", [RECURSIVE_EFFECTS];
    CONDITION = "condition", [TERMINATOR, PURE];
    IF = "if", [RECURSIVE_EFFECTS];
    YIELD = "yield", [TERMINATOR, PURE];
    INDEX_SWITCH = "index_switch", [RECURSIVE_EFFECTS];
    EXECUTE_REGION = "execute_region", [RECURSIVE_EFFECTS];
    PARALLEL = "parallel", [RECURSIVE_EFFECTS, PARALLEL_REGION];
    REDUCE = "reduce", [TERMINATOR, RECURSIVE_EFFECTS];
    REDUCE_RETURN = "reduce.return", [TERMINATOR, PURE];
    FORALL = "forall", [RECURSIVE_EFFECTS, PARALLEL_REGION];
    IN_PARALLEL = "forall.in_parallel", [TERMINATOR, RECURSIVE_EFFECTS, NO_TERMINATOR];
}

/// Makes an `scf.yield`.
#[doc(hidden)]
pub fn yield_values(rewriter: &mut Rewriter<'_>, values: &[Value]) -> Op {
    rewriter.create(NewOp::new(YIELD).operands(values))
}

/// Makes an `scf.condition`.
#[doc(hidden)]
pub fn condition(rewriter: &mut Rewriter<'_>, go_on: Value, forwarded: &[Value]) -> Op {
    rewriter.create(NewOp::new(CONDITION).operands(&[go_on]).operands(forwarded))
}

/// Appends what `emit` makes to `block`, and then a yield of what it returns.
#[doc(hidden)]
pub fn fill(rewriter: &mut Rewriter<'_>, block: Block, emit: impl FnOnce(&mut Rewriter<'_>) -> Vec<Value>) {
    rewriter.within(block, |rewriter| {
        let yielded = emit(rewriter);
        yield_values(rewriter, &yielded);
    });
}

/// The value that leads an `scf.index_switch` to each region after the first.
#[doc(hidden)]
pub fn switch_cases(module: &Module, op: Op) -> &[i64] {
    module.property(op, "cases").and_then(|cases| module.as_integers(cases)).expect(VERIFIED)
}

view! {
    /// An `scf.for`.
    For, FOR
}

impl For {
    /// Makes a loop whose body is an empty block, without even a yield.
    #[doc(hidden)]
    pub fn create(rewriter: &mut Rewriter<'_>, [lower, upper, step]: [Value; 3], inits: &[Value]) -> Self {
        let mut types = rewriter.types_of(inits);
        let op =
            rewriter.create(NewOp::new(FOR).operands(&[lower, upper, step]).operands(inits).results(&types).regions(1));
        types.insert(0, rewriter.ty(lower));
        rewriter.create_block(rewriter.regions(op)[0], &types);
        Self(op)
    }

    /// Makes a whole loop. `body` gets the induction variable and the carried values, and returns the next ones.
    #[doc(hidden)]
    pub fn build(
        rewriter: &mut Rewriter<'_>,
        bounds: [Value; 3],
        inits: &[Value],
        body: impl FnOnce(&mut Rewriter<'_>, Value, &[Value]) -> Vec<Value>,
    ) -> Self {
        let looped = Self::create(rewriter, bounds, inits);
        let arguments = rewriter.arguments(looped.body(rewriter)).to_vec();
        fill(rewriter, looped.body(rewriter), |rewriter| body(rewriter, arguments[0], &arguments[1..]));
        looped
    }

    /// The lower bound, the upper bound and the step.
    pub fn bounds(self, module: &Module) -> [Value; 3] {
        [0, 1, 2].map(|position| module.operand(self.0, position))
    }

    /// Whether the bounds are compared as unsigned numbers.
    pub fn is_unsigned(self, module: &Module) -> bool {
        module.property(self.0, "unsignedCmp").is_some()
    }

    /// The first values of the carried variables.
    pub fn inits(self, module: &Module) -> &[Value] {
        &module.operands(self.0)[3..]
    }

    /// The one block.
    pub fn body(self, module: &Module) -> Block {
        module.body(self.0, 0)
    }

    /// The induction variable.
    pub fn induction_var(self, module: &Module) -> Value {
        module.arguments(self.body(module))[0]
    }

    /// The carried variables, as the body sees them.
    pub fn iter_args(self, module: &Module) -> &[Value] {
        &module.arguments(self.body(module))[1..]
    }

    /// The next values of the carried variables.
    pub fn yielded(self, module: &Module) -> &[Value] {
        module.operands(module.terminator(self.body(module)))
    }
}

view! {
    /// An `scf.if`.
    If, IF
}

const UNLIKELY: &str = "tightloop.unlikely";

impl If {
    /// Makes a conditional whose branches are empty blocks, without even a yield.
    #[doc(hidden)]
    pub fn create(rewriter: &mut Rewriter<'_>, condition: Value, results: &[Type], with_else: bool) -> Self {
        let op = rewriter.create(NewOp::new(IF).operands(&[condition]).results(results).regions(2));
        for branch in 0..=usize::from(with_else) {
            rewriter.create_block(rewriter.regions(op)[branch], &[]);
        }
        Self(op)
    }

    /// Makes a whole conditional. Each closure returns what its branch yields.
    #[doc(hidden)]
    pub fn build(
        rewriter: &mut Rewriter<'_>,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Rewriter<'_>) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Rewriter<'_>) -> Vec<Value>,
    ) -> Self {
        let conditional = Self::create(rewriter, condition, results, true);
        fill(rewriter, rewriter.body(conditional.0, 0), then);
        fill(rewriter, rewriter.body(conditional.0, 1), otherwise);
        conditional
    }

    /// Whether the condition is said to hold so seldom that its branch is kept out of the way.
    #[doc(hidden)]
    pub fn is_unlikely(self, module: &Module) -> bool {
        module.attribute(self.0, UNLIKELY).is_some()
    }

    /// See [`Self::is_unlikely`].
    #[doc(hidden)]
    pub fn set_unlikely(self, rewriter: &mut Rewriter<'_>) {
        let unit = rewriter.unit_attr();
        rewriter.set_attribute(self.0, UNLIKELY, unit);
    }

    /// The `i1` that picks the branch.
    pub fn condition(self, module: &Module) -> Value {
        module.operand(self.0, 0)
    }

    /// What runs if the condition holds.
    pub fn then_block(self, module: &Module) -> Block {
        module.body(self.0, 0)
    }

    /// What runs otherwise.
    pub fn else_block(self, module: &Module) -> Option<Block> {
        module.entry(module.regions(self.0)[1])
    }
}

view! {
    /// An `scf.while`. Its operands are the first arguments of the `before` block.
    While, WHILE
}

impl While {
    /// Makes a loop whose two blocks are empty. `results` are also the types that `after` takes.
    #[doc(hidden)]
    pub fn create(rewriter: &mut Rewriter<'_>, inits: &[Value], results: &[Type]) -> Self {
        let op = rewriter.create(NewOp::new(WHILE).operands(inits).results(results).regions(2));
        rewriter.create_block(rewriter.regions(op)[0], &rewriter.types_of(inits));
        rewriter.create_block(rewriter.regions(op)[1], results);
        Self(op)
    }

    /// The block that ends in `scf.condition`.
    pub fn before(self, module: &Module) -> Block {
        module.body(self.0, 0)
    }

    /// The block that ends in `scf.yield`.
    pub fn after(self, module: &Module) -> Block {
        module.body(self.0, 1)
    }
}

view! {
    /// An `scf.parallel`. Its body takes the induction variables and ends in an `scf.reduce`.
    Parallel, PARALLEL
}

impl Parallel {
    /// Makes a loop whose body is an empty block, without even an `scf.reduce`.
    #[doc(hidden)]
    pub fn create(rewriter: &mut Rewriter<'_>, [lower, upper, steps]: [&[Value]; 3], inits: &[Value]) -> Self {
        let new = NewOp::new(PARALLEL).segment(lower).segment(upper).segment(steps).segment(inits);
        let op = rewriter.create(new.results(&rewriter.types_of(inits)).regions(1));
        rewriter.create_block(rewriter.regions(op)[0], &vec![Type::INDEX; lower.len()]);
        Self(op)
    }

    /// The lower bounds, the upper bounds and the steps.
    pub fn bounds(self, module: &Module) -> [&[Value]; 3] {
        [0, 1, 2].map(|group| module.segment(self.0, group))
    }

    /// The first values of the reductions.
    pub fn inits(self, module: &Module) -> &[Value] {
        module.segment(self.0, 3)
    }

    /// The one block.
    pub fn body(self, module: &Module) -> Block {
        module.body(self.0, 0)
    }
}

view! {
    /// An `scf.forall`. Its body takes the induction variables, then the shared outputs.
    Forall, FORALL
}

impl Forall {
    /// The properties that hold the constants of the bounds and steps.
    pub(crate) const PROPERTIES: [&str; 3] = ["staticLowerBound", "staticUpperBound", "staticStep"];

    /// The lower bounds, the upper bounds and the steps.
    pub fn bounds(self, module: &Module) -> [Vec<Mixed>; 3] {
        [0, 1, 2].map(|group| Mixed::list(module, self.0, Self::PROPERTIES[group], module.segment(self.0, group)))
    }

    /// The tensors that the shared outputs start as.
    pub fn outputs(self, module: &Module) -> &[Value] {
        module.segment(self.0, 3)
    }

    /// The one block.
    pub fn body(self, module: &Module) -> Block {
        module.body(self.0, 0)
    }

    /// The induction variables, and the shared outputs as the body sees them.
    pub fn arguments(self, module: &Module) -> (&[Value], &[Value]) {
        let arguments = module.arguments(self.body(module));
        arguments.split_at(arguments.len() - self.outputs(module).len())
    }
}
