//! Filters and projections that stand on each other, as one condition and one list of expressions.

use std::sync::Arc;

use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use tightloop_arrow::{Expr, Projector};

use crate::translate::{Translator, columns_of};

/// Each link checks all of the chain below it.
const MAX_LINKS: usize = 16;

pub(crate) struct Chain {
    /// What feeds the lowest link. The expressions are on its columns.
    pub(crate) source: Arc<dyn ExecutionPlan>,
    pub(crate) filter: Option<Expr>,
    pub(crate) columns: Vec<Expr>,
    pub(crate) has_guarded_division: bool,
    /// The chain as a whole, if it has a link.
    pub(crate) projector: Option<Projector>,
}

impl Chain {
    /// The longest that can be compiled and gives the rows of `plan`. It may have no link.
    pub(crate) fn ending_in(plan: &Arc<dyn ExecutionPlan>) -> Self {
        let (mut links, mut source) = (Vec::new(), plan);
        while links.len() < MAX_LINKS && (source.is::<FilterExec>() || source.is::<ProjectionExec>()) {
            links.push(source);
            source = source.children()[0];
        }
        links.into_iter().rev().fold(Self::on(source), |chain, link| chain.with(link).unwrap_or_else(|| Self::on(link)))
    }

    fn on(source: &Arc<dyn ExecutionPlan>) -> Self {
        Self {
            source: source.clone(),
            filter: None,
            columns: columns_of(&source.schema()),
            has_guarded_division: false,
            projector: None,
        }
    }

    fn with(self, link: &Arc<dyn ExecutionPlan>) -> Option<Self> {
        let schema = link.children()[0].schema();
        let mut translator = Translator::new(&schema, &self.columns);
        let (filter, columns) = match link.downcast_ref::<FilterExec>() {
            // A filter that stops after a few rows is done before a compile would be.
            Some(filter) if filter.fetch().is_some() => return None,
            Some(filter) => {
                let kept =
                    filter.projection().as_ref().map(|kept| kept.iter().map(|&at| self.columns[at].clone()).collect());
                let condition = translator.expr(filter.predicate())?;
                (
                    self.filter.into_iter().chain([condition]).reduce(Expr::and),
                    kept.unwrap_or_else(|| self.columns.clone()),
                )
            }
            None => {
                let outputs =
                    link.downcast_ref::<ProjectionExec>()?.expr().iter().map(|output| translator.expr(&output.expr));
                (self.filter, outputs.collect::<Option<Vec<Expr>>>()?)
            }
        };
        let has_guarded_division = self.has_guarded_division || translator.has_guarded_division;
        let projector = Projector::new(&self.source.schema(), filter.clone(), columns.clone()).ok()?;
        let fields = link.schema().fields().clone();
        let has_its_types =
            projector.schema().fields().iter().zip(&fields).all(|(ours, its)| ours.data_type() == its.data_type());
        has_its_types.then_some(Self {
            source: self.source,
            filter,
            columns,
            has_guarded_division,
            projector: Some(projector),
        })
    }
}
