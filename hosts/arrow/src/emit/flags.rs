//! One bit for each row: whether it is null, whether a condition holds, whether it fails.
//!
//! Bitmaps come as words, and comparisons as lanes. Logic on a word serves 64 rows and crossing over costs a few
//! instructions for each vector, so a flag stays a formula until it is known which form is wanted, and then crosses
//! only where it has to.

use std::collections::HashMap;

use tightloop::{Expr, Type};

use super::loops::Loops;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Flag(usize);

impl Flag {
    pub(super) const FALSE: Self = Self(0);
    pub(super) const TRUE: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Formula {
    Given,
    Not(Flag),
    Both(Join, Flag, Flag),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Join {
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Word,
    Lane,
}

struct Entry<'k> {
    formula: Formula,
    /// The form of all that it is made of, if that is one.
    home: Option<Form>,
    emitted: [Option<Expr<'k>>; 2],
}

pub(super) struct Flags<'k> {
    loops: Loops<'k>,
    entries: Vec<Entry<'k>>,
    known: HashMap<Formula, Flag>,
}

impl<'k> Flags<'k> {
    pub(super) fn new(loops: Loops<'k>) -> Self {
        let constant = |holds: bool| {
            let (word, lane) = (loops.integer(Type::I64, -i64::from(holds)), loops.integer(Type::I1, holds.into()));
            Entry { formula: Formula::Given, home: Some(Form::Word), emitted: [Some(word), Some(lane)] }
        };
        Self { loops, entries: vec![constant(false), constant(true)], known: HashMap::new() }
    }

    /// `word` has to be there before the loop over the rows.
    pub(super) fn of_word(&mut self, word: Expr<'k>) -> Flag {
        self.push(Entry { formula: Formula::Given, home: Some(Form::Word), emitted: [Some(word), None] })
    }

    /// A condition that is `None` never holds.
    pub(super) fn of_lane(&mut self, condition: impl Into<Option<Expr<'k>>>) -> Flag {
        let Some(lane) = condition.into() else { return Flag::FALSE };
        self.push(Entry { formula: Formula::Given, home: Some(Form::Lane), emitted: [None, Some(lane)] })
    }

    pub(super) fn not(&mut self, flag: Flag) -> Flag {
        match (flag, self.entries[flag.0].formula) {
            (Flag::FALSE, _) => Flag::TRUE,
            (Flag::TRUE, _) => Flag::FALSE,
            (_, Formula::Not(opposite)) => opposite,
            _ => self.intern(Formula::Not(flag), self.entries[flag.0].home),
        }
    }

    pub(super) fn and(&mut self, a: Flag, b: Flag) -> Flag {
        self.join(Join::And, a, b)
    }

    pub(super) fn or(&mut self, a: Flag, b: Flag) -> Flag {
        self.join(Join::Or, a, b)
    }

    pub(super) fn and_not(&mut self, a: Flag, b: Flag) -> Flag {
        let b = self.not(b);
        self.and(a, b)
    }

    pub(super) fn choose(&mut self, condition: Flag, yes: Flag, no: Flag) -> Flag {
        if yes == no {
            return yes;
        }
        let (yes, no) = (self.and(condition, yes), self.and_not(no, condition));
        self.or(yes, no)
    }

    /// The flag of all rows of a word, for the code after their loop.
    pub(super) fn word(&mut self, flag: Flag) -> Expr<'k> {
        self.emit(flag, Form::Word)
    }

    pub(super) fn lane(&mut self, flag: Flag) -> Expr<'k> {
        self.emit(flag, Form::Lane)
    }

    fn join(&mut self, join: Join, a: Flag, b: Flag) -> Flag {
        let (neutral, deciding) = if join == Join::And { (Flag::TRUE, Flag::FALSE) } else { (Flag::FALSE, Flag::TRUE) };
        // Only the later one can be made of the other.
        let (first, last) = (a.min(b), a.max(b));
        match self.entries[last.0].formula {
            _ if first == deciding || last == deciding => deciding,
            _ if last == neutral => first,
            _ if first == neutral || first == last => last,
            Formula::Not(opposite) if opposite == first => deciding,
            Formula::Both(inner, x, y) if x == first || y == first => [first, last][usize::from(inner == join)],
            _ => {
                let [home, other] = [first, last].map(|flag| self.entries[flag.0].home);
                self.intern(Formula::Both(join, first, last), home.filter(|_| home == other))
            }
        }
    }

    fn intern(&mut self, formula: Formula, home: Option<Form>) -> Flag {
        if let Some(&flag) = self.known.get(&formula) {
            return flag;
        }
        let flag = self.push(Entry { formula, home, emitted: [None; 2] });
        self.known.insert(formula, flag);
        flag
    }

    fn push(&mut self, entry: Entry<'k>) -> Flag {
        self.entries.push(entry);
        Flag(self.entries.len() - 1)
    }

    /// A formula can be as deep as its program is long, so this keeps a stack of its own.
    fn emit(&mut self, flag: Flag, form: Form) -> Expr<'k> {
        let mut pending = vec![(flag, form)];
        loop {
            let (flag, form) = pending[pending.len() - 1];
            match self.try_emit(flag, form) {
                Err(needed) => pending.push(needed),
                Ok(emitted) if pending.len() == 1 => return emitted,
                Ok(_) => _ = pending.pop(),
            }
        }
    }

    /// Fails with what has to be emitted first.
    fn try_emit(&mut self, flag: Flag, form: Form) -> Result<Expr<'k>, (Flag, Form)> {
        let get = |flag: Flag, form: Form| self.entries[flag.0].emitted[form as usize].ok_or((flag, form));
        if let Ok(emitted) = get(flag, form) {
            return Ok(emitted);
        }
        let (loops, Entry { formula, home, .. }) = (self.loops, &self.entries[flag.0]);
        let place = |emit: &dyn Fn() -> Expr<'k>| match (form, home) {
            (Form::Lane, _) => loops.inside(emit),
            (Form::Word, Some(Form::Word)) => loops.before(emit),
            (Form::Word, _) => loops.after(emit),
        };
        let emitted = match *formula {
            // A negation stays outside, so that a flag and its opposite cross over only once.
            Formula::Not(opposite) => get(opposite, form).map(|opposite| place(&|| !opposite))?,
            Formula::Both(join, a, b) if home.is_none_or(|home| home == form) => {
                let (a, b) = (get(a, form)?, get(b, form)?);
                place(&|| if join == Join::And { a & b } else { a | b })
            }
            _ if form == Form::Word => loops.pack(get(flag, Form::Lane)?),
            _ => loops.unpack(get(flag, Form::Word)?),
        };
        self.entries[flag.0].emitted[form as usize] = Some(emitted);
        Ok(emitted)
    }
}
