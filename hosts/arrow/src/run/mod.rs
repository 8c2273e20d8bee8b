//! Running one program on batches. Its kernel is compiled for the nulls and the sizes of the values in the first batch,
//! and again if a later one has more.

mod call;
mod compact;
mod room;
pub(crate) mod selection;
mod sizes;
mod strings;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

pub(crate) use self::call::can_pack;
use self::call::{Compiled, Rows};
use self::selection::Selection;
use crate::emit::Purpose;
use crate::emit::interface::{Goal, Results};
use crate::error::{Error, ErrorKind, Result};
use crate::program::{Operation, Program};

/// After this many kernels, the next assumes nothing.
const MAX_GUESSES: usize = 8;

pub(crate) struct Step {
    pub(crate) program: Program,
    pub(crate) goal: Goal,
    time_per_row: f32,
    /// The latest kernel, and how many there have been.
    latest: Mutex<(Option<Arc<Compiled>>, usize)>,
}

/// What a kernel has left.
pub(crate) struct Ran {
    pub(crate) compiled: Arc<Compiled>,
    pub(crate) buffers: Vec<Buffer>,
    /// The rows that it has run on: their number, and which of the batch they are.
    pub(crate) rows: usize,
    pub(crate) selection: Selection,
}

impl Step {
    pub(crate) fn new(program: Program, goal: Goal) -> Self {
        Self { time_per_row: program.time_per_row(), program, goal, latest: Mutex::default() }
    }

    pub(crate) fn run(&self, batch: &RecordBatch, selection: Selection) -> Result<Ran> {
        /// The nanoseconds to find a selected row, and to copy it from one column.
        const TO_FIND: f32 = 1.5;
        const TO_COPY: f32 = 3.0;
        let selection = selection.for_times(self.time_per_row, TO_FIND + TO_COPY * self.program.columns.len() as f32);
        let columns = self.columns(batch, &selection)?;
        let live_count = selection.count(batch.num_rows());
        let rows = match &selection {
            Selection::Mask(mask, _) => Rows { columns: &columns, count: mask.len(), live: Some(mask), live_count },
            Selection::All | Selection::Few(_) => Rows { columns: &columns, count: live_count, live: None, live_count },
        };
        let mut void = None;
        loop {
            let compiled = self.kernel(&columns, void.as_ref())?;
            match compiled.run(&rows)? {
                outcome if outcome.is_void => void = Some(compiled),
                outcome if outcome.has_failed => return Err(self.diagnose(&compiled, &rows, &selection)?),
                outcome => return Ok(Ran { compiled, buffers: outcome.buffers, rows: rows.count, selection }),
            }
        }
    }

    fn columns(&self, batch: &RecordBatch, selection: &Selection) -> Result<Vec<ArrayRef>> {
        let read = self.program.nodes.iter().filter(|node| matches!(node.operation, Operation::Column(_)));
        let column =
            |(node, &position): (&crate::program::Node, _)| selection.input(column(batch, position, &node.ty)?);
        read.zip(&self.program.columns).map(column).collect()
    }

    /// A kernel that may suit `columns`, and is not `void`. Other threads wait for it, rather than compile their own.
    fn kernel(&self, columns: &[ArrayRef], void: Option<&Arc<Compiled>>) -> Result<Arc<Compiled>> {
        let (latest, guesses) = &mut *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let may_suit = |latest: &&Arc<Compiled>| {
            let mut columns = columns.iter().zip(&latest.assumed);
            !void.is_some_and(|void| Arc::ptr_eq(void, latest))
                && columns.all(|(it, assumed)| assumed.has_nulls || !sizes::has_nulls(it))
        };
        if let Some(latest) = latest.as_ref().filter(may_suit) {
            return Ok(latest.clone());
        }
        let assumed = match *guesses {
            ..MAX_GUESSES => sizes::assume(&self.program, columns, latest.as_ref().map(|latest| &latest.assumed[..])),
            _ => sizes::assume_nothing(columns.len()),
        };
        *guesses += 1;
        Ok(latest.insert(Arc::new(Compiled::new(&self.program, &self.goal, assumed, Purpose::Evaluate)?)).clone())
    }

    /// The error of the first row that fails.
    fn diagnose(&self, failed: &Compiled, rows: &Rows<'_>, selection: &Selection) -> Result<Error> {
        let compiled = Compiled::new(&self.program, &self.goal, failed.assumed.clone(), Purpose::Diagnose)?;
        let buffers = compiled.run(rows)?.buffers;
        let Results::Culprits(culprits, checks) = &compiled.results else { unreachable!("that is its purpose") };
        let mut culprits = buffers[*culprits].typed_data::<i32>().iter().enumerate();
        let first = culprits.find_map(|(row, &culprit)| Some((row, checks.get(usize::try_from(culprit).ok()?)?)));
        Ok(first.map_or_else(
            || Error::new(ErrorKind::Compiler, "a row has failed, but no check tells why"),
            |(row, &(id, kind))| Error::at_row(kind, &self.program.sources[id], selection.origin(row)),
        ))
    }
}

/// The column at `position`, which the schema said to be a `ty`.
pub(crate) fn column<'b>(batch: &'b RecordBatch, position: usize, ty: &DataType) -> Result<&'b ArrayRef> {
    let found = batch.columns().get(position);
    found.filter(|column| column.data_type().equals_datatype(ty)).ok_or_else(|| {
        let found = found.map_or("none".into(), |column| column.data_type().to_string());
        Error::new(ErrorKind::Invalid, format!("in column {position} of the batch: expected {ty}, found {found}"))
    })
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        (&self.program, &self.goal) == (&other.program, &other.goal)
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.program, &self.goal).hash(state);
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("columns", &self.program.columns).field("goal", &self.goal).finish_non_exhaustive()
    }
}
