//! `--tile-contractions`: gives matrix products and their kin packed panels and a tile of sums in registers.
//!
//! ```text
//! for %i { for %j {                  for a block of columns {
//!   %s = start(%i, %j)                 pack b(%k, %j) into panels
//!   for %k {                           for a block of rows {
//!     %s = f(%s, a(%i, %k),      =>      sums[%i, %j] = start(%i, %j)
//!                b(%k, %j))              for 6 rows { for a panel { for %k { 6 vectors = f(..) } } }
//!   }                                    finish(%i, %j, sums[%i, %j])
//!   finish(%i, %j, %s)                 }
//! } }                                }
//! ```
//!
//! `a` and `b` are any code that only reads, so transposed, strided, converted and padded operands are all the same to
//! it, and so is a convolution. Each sum takes its terms in their own order, so results keep their bits. Only the
//! innermost loop is made of vectors here: the others are plain nests, which `--vectorize-loops` then takes.

mod band;
mod constants;
mod emit;
mod plan;
mod sizes;

use tightloop_ir::{Diagnostic, Op};

use self::band::Band;
use self::constants::Constants;
use self::emit::Setting;
use self::plan::Contraction;
use crate::analysis::counted::{Counted, is_innermost};
use crate::{Pass, PassContext, Target};

/// Gives matrix products, convolutions and other contractions packed panels and a tile of sums in registers.
#[derive(Clone, Copy, Debug)]
pub struct TileContractions {
    target: Target,
}

impl TileContractions {
    /// The pass, for the registers of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }
}

impl Pass for TileContractions {
    fn name(&self) -> &str {
        "tile-contractions"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let (mut pending, mut constants) = (vec![(cx.root(), Setting::Alone)], Constants::default());
        while let Some((scope, setting)) = pending.pop() {
            let loops = cx.walk(scope).filter(|&op| Counted::new(cx, op).is_some() && is_innermost(cx, op));
            for op in loops.collect::<Vec<Op>>() {
                let Some(band) = (!cx.is_erased(op)).then(|| Band::around(cx, op)).flatten() else { continue };
                match Contraction::plan(cx, &band, self.target) {
                    Ok(contraction) => {
                        let packed = constants.panels(cx, &contraction);
                        let when = if packed.is_some() { " while compiling" } else { "" };
                        cx.remark(contraction.band.root().op(), format_args!("{contraction}{when}"));
                        // What stood beside the contraction may hold another.
                        pending.extend(emit::rewrite(cx, &contraction, packed, setting));
                    }
                    Err(Some(reason)) => cx.remark(op, format_args!("this contraction is not tiled: {reason}")),
                    Err(None) => {}
                }
            }
        }
        Ok(())
    }
}
