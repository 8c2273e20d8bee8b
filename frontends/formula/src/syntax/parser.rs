//! A parser by precedence climbing. Only nesting recurses, so a long sum needs no stack.

use hashbrown::HashMap;
use smallvec::smallvec;
use unicode_normalization::UnicodeNormalization;

use super::lexer::{Sort, Token, tokens};
use super::{MAX_BYTES, MAX_DEPTH, Node, Tree, Variable};
use crate::error::{Error, ErrorKind, Place};
use crate::number::Number;
use crate::operation::{Operation, Reduction};

/// The binary operators but `**`, from the loosest to the tightest.
const LEVELS: [&[&str]; 7] =
    [&["<", "<=", ">", ">=", "==", "!="], &["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "//", "%"]];

/// What people write that a formula does not have, and what to write instead.
const ADVICE: [(&[&str], &str); 10] = [
    (&["and", "&&"], "write `&`, with parentheses around comparisons"),
    (&["or", "||"], "write `|`, with parentheses around comparisons"),
    (&["not", "!"], "write `~`"),
    (&["if", "?"], "write `where(condition, yes, no)`"),
    (&["="], "a formula is one expression; to compare, write `==`"),
    (&["."], "a formula has no attributes; write a function without its module, as in `sin(x)`"),
    (&["["], "a formula has no subscripts or lists; pass the slice as a variable"),
    (&["@"], "a formula has no matrix product"),
    (&["\u{2212}", "\u{2013}", "\u{2014}"], "write the minus sign as `-`"),
    (&["\u{d7}", "\u{b7}"], "write `*`"),
];

/// Python's keywords that can stand in an expression, but for `True` and `False`.
const KEYWORDS: [&str; 12] = ["None", "and", "await", "else", "for", "if", "in", "is", "lambda", "not", "or", "yield"];

struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    next: usize,
    depth: usize,
    tree: Tree,
    nodes: HashMap<Node, usize>,
    variables: HashMap<String, usize>,
    literals: HashMap<&'t str, usize>,
}

/// An argument of a call.
enum Argument {
    Node(usize),
    None,
    Tuple(Vec<usize>),
}

pub(crate) fn parse(text: &str) -> Result<Tree, Error> {
    if text.len() > MAX_BYTES {
        let message = format!("expected a formula of at most {MAX_BYTES} bytes, found {}", text.len());
        return Err(Error::new(ErrorKind::Limit, Place::START, message));
    }
    let (tree, nodes, variables, literals) = Default::default();
    let mut parser = Parser { tokens: tokens(text), next: 0, depth: 0, tree, nodes, variables, literals };
    parser.expression()?;
    if parser.peek().sort == Sort::End { Ok(parser.tree) } else { Err(parser.expected("an operator")) }
}

impl<'t> Parser<'t> {
    fn peek(&self) -> Token<'t> {
        self.tokens[self.next]
    }

    fn advance(&mut self) -> Token<'t> {
        self.next += 1;
        self.tokens[self.next - 1]
    }

    fn take(&mut self, text: &str) -> Option<Token<'t>> {
        (self.peek().text == text).then(|| self.advance())
    }

    fn expected(&self, what: &str) -> Error {
        let found = self.peek();
        let error = Error::new(ErrorKind::Syntax, found.place, format!("expected {what}, found {}", found.describe()));
        ADVICE.iter().filter(|advice| advice.0.contains(&found.text)).fold(error, |error, it| error.with_note(it.1))
    }

    fn add(&mut self, node: Node, place: Place) -> usize {
        *self.nodes.entry(node).or_insert_with_key(|node| {
            self.tree.nodes.push((node.clone(), place));
            self.tree.nodes.len() - 1
        })
    }

    fn operator(&mut self, token: Token<'_>, operands: &[usize]) -> usize {
        let operation = Operation::operator(token.text, operands.len()).expect("each operator has a row");
        self.add(Node::Apply(operation, operands.into()), token.place)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            let message = format!("expected a formula that is nested at most {MAX_DEPTH} deep");
            return Err(Error::new(ErrorKind::Limit, self.peek().place, message));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn expression(&mut self) -> Result<usize, Error> {
        let first = self.factor()?;
        self.operators_after(first)
    }

    /// The operators that wait for their right operand are on a stack of their own, with their levels and left operands.
    fn operators_after(&mut self, mut right: usize) -> Result<usize, Error> {
        let mut waiting: Vec<(usize, Token<'_>, usize)> = Vec::new();
        loop {
            let level = LEVELS.iter().position(|symbols| symbols.contains(&self.peek().text));
            while let Some((earlier, token, left)) = waiting.pop_if(|(earlier, ..)| Some(*earlier) >= level) {
                if (earlier, level) == (0, Some(0)) {
                    let error = Error::new(ErrorKind::Syntax, self.peek().place, "comparisons cannot be chained");
                    return Err(error.with_note("put each in parentheses, as in `(a < b) & (b < c)`"));
                }
                right = self.operator(token, &[left, right]);
            }
            let Some(level) = level else { return Ok(right) };
            waiting.push((level, self.advance(), right));
            right = self.factor()?;
        }
    }

    fn factor(&mut self) -> Result<usize, Error> {
        if ["-", "+", "~"].contains(&self.peek().text) {
            let (sign, operand) = (self.advance(), self.nested(Self::factor)?);
            return Ok(self.operator(sign, &[operand]));
        }
        let base = self.atom()?;
        self.power_of(base)
    }

    fn power_of(&mut self, base: usize) -> Result<usize, Error> {
        let Some(token) = self.take("**") else { return Ok(base) };
        let exponent = self.nested(Self::factor)?;
        Ok(self.operator(token, &[base, exponent]))
    }

    fn atom(&mut self) -> Result<usize, Error> {
        let token = self.peek();
        match token.sort {
            _ if self.take("(").is_some() => {
                let inner = self.nested(Self::expression)?;
                self.take(")").map(|_| inner).ok_or_else(|| self.expected("an operator or `)`"))
            }
            _ if token.sort == Sort::Number || matches!(token.text, "True" | "False") => self.literal(),
            Sort::Name if !KEYWORDS.contains(&token.text) => {
                self.advance();
                if self.take("(").is_some() { self.nested(|it| it.call(token)) } else { Ok(self.variable(token)) }
            }
            _ => Err(self.expected("a number, a name or `(`")),
        }
    }

    fn literal(&mut self) -> Result<usize, Error> {
        let token = self.advance();
        let position = *self.literals.entry(token.text).or_insert(self.tree.literals.len());
        if position == self.tree.literals.len() {
            let number = if token.sort == Sort::Number { token.number()? } else { Number::Bool(token.text == "True") };
            self.tree.literals.push(number);
        }
        Ok(self.add(Node::Literal(position), token.place))
    }

    fn variable(&mut self, token: Token<'_>) -> usize {
        // As Python does, so that `µ` finds the variable that is spelled the same in the caller's source.
        let position = *self.variables.entry(token.text.nfkc().collect()).or_insert_with_key(|name| {
            self.tree.variables.push(Variable { name: name.clone(), place: token.place });
            self.tree.variables.len() - 1
        });
        self.add(Node::Variable(position), token.place)
    }

    fn call(&mut self, name: Token<'_>) -> Result<usize, Error> {
        let node = if let Some(reduction) = Reduction::ALL.into_iter().find(|it| it.name() == name.text) {
            let [operand, axes, keeps_dims] = self.arguments(name, 1..=2, ["", "axis", "keepdims"])?;
            let axes = match axes {
                Some(Argument::Node(axis)) => Some(vec![axis]),
                Some(Argument::Tuple(axes)) => Some(axes),
                _ => None,
            };
            let keeps_dims = keeps_dims.map(|it| number(name, Some(it))).transpose()?;
            Node::Reduce { reduction, operand: number(name, operand)?, axes, keeps_dims }
        } else if name.text == Operation::Round.name() {
            match self.arguments(name, 1..=2, ["", "decimals"])? {
                [operand, None] => Node::Apply(Operation::Round, smallvec![number(name, operand)?]),
                [operand, decimals] => Node::RoundTo(number(name, operand)?, number(name, decimals)?),
            }
        } else {
            let function = Operation::functions().find(|it| it.name() == name.text).ok_or_else(|| unknown(name))?;
            let arguments = self.arguments(name, function.arity()..=function.arity(), [""; 3])?;
            let operands = arguments.into_iter().take(function.arity()).map(|it| number(name, it));
            Node::Apply(function, operands.collect::<Result<_, _>>()?)
        };
        Ok(self.add(node, name.place))
    }

    /// Reads the rest of a call, and puts each argument at the position of its parameter.
    fn arguments<const N: usize>(
        &mut self,
        function: Token<'_>,
        positional: std::ops::RangeInclusive<usize>,
        keywords: [&str; N],
    ) -> Result<[Option<Argument>; N], Error> {
        let refuse = |place, what: String| Error::new(ErrorKind::Type, place, format!("`{}` {what}", function.text));
        let (mut arguments, mut count, mut has_keyword) = ([const { None }; N], 0, false);
        while self.take(")").is_none() {
            let first = self.peek();
            let position = if first.sort == Sort::Name && self.tokens[self.next + 1].text == "=" {
                (self.next, has_keyword) = (self.next + 2, true);
                let unknown = || refuse(first.place, format!("has no parameter {}", first.describe()));
                let position = keywords.iter().position(|&keyword| keyword == first.text);
                position.ok_or_else(|| unknown().suggesting(first.text, keywords))?
            } else if has_keyword {
                return Err(self.expected("a keyword, as before"));
            } else {
                count += 1;
                count - 1
            };
            let argument = self.argument()?;
            if arguments.get_mut(position).is_some_and(|slot| slot.replace(argument).is_some()) {
                return Err(refuse(first.place, format!("has two values for {}", first.describe())));
            } else if self.take(",").is_none() && self.peek().text != ")" {
                return Err(self.expected("an operator, `,` or `)`"));
            }
        }
        let wanted = count.clamp(*positional.start(), *positional.end());
        if count != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(refuse(function.place, format!("takes {wanted} argument{plural} by position, found {count}")));
        }
        Ok(arguments)
    }

    fn argument(&mut self) -> Result<Argument, Error> {
        if self.take("None").is_some() {
            return Ok(Argument::None);
        } else if self.take("(").is_none() {
            return self.expression().map(Argument::Node);
        }
        let mut members = Vec::new();
        while self.take(")").is_none() {
            members.push(self.nested(Self::expression)?);
            match (self.take(","), &members[..]) {
                (Some(_), _) => {}
                // No tuple, but an expression that starts with a parenthesis.
                (None, &[inner]) if self.take(")").is_some() => {
                    let first = self.power_of(inner)?;
                    return self.operators_after(first).map(Argument::Node);
                }
                _ if self.peek().text == ")" => {}
                _ => return Err(self.expected("an operator or `)`")),
            }
        }
        Ok(Argument::Tuple(members))
    }
}

/// An argument that has to be an array or a number.
fn number(function: Token<'_>, argument: Option<Argument>) -> Result<usize, Error> {
    let found = match argument {
        Some(Argument::Node(node)) => return Ok(node),
        Some(Argument::Tuple(_)) => "a tuple",
        _ => "None",
    };
    Err(Error::new(ErrorKind::Type, function.place, format!("`{}` takes numbers, found {found}", function.text)))
}

fn unknown(name: Token<'_>) -> Error {
    let known = || Operation::functions().map(Operation::name).chain(Reduction::ALL.map(Reduction::name));
    let error = Error::new(ErrorKind::Name, name.place, format!("there is no function {}", name.describe()));
    // C's names for the inverse functions are nearer to the functions themselves than to NumPy's.
    let inverse = name.text.strip_prefix('a').map(|rest| format!("arc{rest}"));
    error.suggesting(inverse.as_deref().filter(|it| known().any(|name| name == *it)).unwrap_or(name.text), known())
}
