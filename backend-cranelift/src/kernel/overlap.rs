//! Whether two strided arrays have a byte in common. The columns of one matrix do not, though their ranges meet.
//!
//! Count the steps of one array up from its lowest byte, and those of the other down from its highest. They meet if
//! some counts of steps add up to the distance between these two bytes, which is a bounded knapsack problem. For the
//! views that people make, each stride leaves only one or two counts to try.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::runtime::Record;

/// After this many tries, the arrays are taken to overlap.
const MAX_TRIES: usize = 1 << 16;

/// The bytes of an array that has an element.
pub(super) struct Bytes {
    pub(super) range: RangeInclusive<i128>,
    steps: SmallVec<[Step; 4]>,
}

/// Up to `most` steps of `length` bytes.
#[derive(Clone, Copy)]
struct Step {
    length: i128,
    most: i128,
}

impl Bytes {
    pub(super) fn of(record: &Record, element_bytes: usize) -> Option<Bytes> {
        let width = element_bytes as i128;
        let step =
            |(&size, &stride): (&i64, &i64)| Step { length: i128::from(stride).abs() * width, most: (size - 1).into() };
        let steps = record.sizes.iter().zip(&record.strides).map(step).chain([Step { length: 1, most: width - 1 }]);
        (!record.is_empty()).then(|| {
            // The base has moved by the offset that the parameter's type states, and may have wrapped.
            let first = record.base.wrapping_add((record.offset as usize).wrapping_mul(element_bytes)) as i128;
            let [low, high] = record.span().map(|position| first + (position - i128::from(record.offset)) * width);
            Bytes { range: low..=high + width - 1, steps: steps.filter(|step| step.length * step.most > 0).collect() }
        })
    }

    pub(super) fn may_meet(&self, other: &Bytes) -> bool {
        let mut steps: SmallVec<[Step; 8]> = self.steps.iter().chain(&other.steps).copied().collect();
        steps.sort_unstable_by_key(|step| Reverse(step.length));
        steps.dedup_by(|step, kept| {
            let is_same = step.length == kept.length;
            kept.most += if is_same { step.most } else { 0 };
            is_same
        });
        may_add_up(&steps, other.range.end() - self.range.start(), &mut { MAX_TRIES })
    }
}

/// `steps` are in order of falling length.
fn may_add_up(steps: &[Step], distance: i128, tries: &mut usize) -> bool {
    let Some((step, shorter)) = steps.split_first() else { return distance == 0 };
    if *tries == 0 {
        return true;
    }
    *tries -= 1;
    if distance < 0 || !is_congruent(steps, distance) {
        return false;
    }
    let reach: i128 = shorter.iter().map(|step| step.length * step.most).sum();
    let least = ((distance - reach).max(0) + step.length - 1) / step.length;
    (least..=step.most.min(distance / step.length))
        .any(|count| may_add_up(shorter, distance - count * step.length, tries))
}

/// Whether, at each split of the steps, the shorter ones can make up what the longer ones cannot divide.
fn is_congruent(steps: &[Step], distance: i128) -> bool {
    let (mut divisor, mut reach) = (0, steps.iter().map(|step| step.length * step.most).sum::<i128>());
    steps.iter().all(|step| {
        let mut other = step.length;
        while other != 0 {
            (divisor, other) = (other, divisor % other);
        }
        reach -= step.length * step.most;
        distance % divisor <= reach
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each array of two dimensions with small sizes and strides, with the set of its bytes.
    fn small_arrays(base: usize, width: usize) -> Vec<(Bytes, u128)> {
        let dimensions = || [1, 2, 3].into_iter().flat_map(|size| [-3, 0, 1, 2, 5].map(|stride| (size, stride)));
        let array = |[(rows, down), (columns, across)]: [(i64, i64); 2]| {
            let record =
                Record { base, offset: 12, sizes: [rows, columns][..].into(), strides: [down, across][..].into() };
            let positions = (0..rows).flat_map(|i| (0..columns).map(move |j| (12 + i * down + j * across) as usize));
            let set = positions.fold(0, |set, position| set | ((1 << width) - 1) << (base + position * width));
            (Bytes::of(&record, width).unwrap(), set)
        };
        dimensions().flat_map(|outer| dimensions().map(move |inner| array([outer, inner]))).collect()
    }

    #[test]
    fn small_arrays_meet_exactly_when_they_share_a_byte() {
        for (base, width) in [(2, 2), (13, 1)] {
            let (left, right) = (small_arrays(0, 2), small_arrays(base, width));
            for ((a, of_a), (b, of_b)) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                assert_eq!(a.may_meet(b), of_a & of_b != 0, "{of_a:b} and {of_b:b}");
            }
        }
    }

    #[test]
    fn large_interleaved_views_are_told_apart() {
        let view = |base, sizes: &[i64], strides: &[i64]| {
            Bytes::of(&Record { base, offset: 0, sizes: sizes.into(), strides: strides.into() }, 4).unwrap()
        };
        let n = 1 << 20;
        assert!(!view(0, &[n], &[2]).may_meet(&view(4, &[n], &[4])));
        assert!(!view(0, &[n, 100], &[300, 1]).may_meet(&view(400, &[200, n], &[1, 300])));
        assert!(view(0, &[n, 101], &[300, 1]).may_meet(&view(400, &[200, n], &[1, 300])));
    }
}
