//! Gives values their places in the frame. Those that are never live together share one, which keeps it small.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regalloc2::{Allocation, Function};

use super::edges::SPARE_SLOTS;
use super::file::CLASSES;
use super::{Allocator, slot};
use crate::object::{Failure, Limit};
use crate::wide::registers::SLOT_BYTES;

impl Allocator<'_> {
    pub(super) fn share_slots(&mut self) -> Result<(), Failure> {
        let describe = |number: usize| match self.liveness.lives.get(number) {
            Some(life) => (life.hull, number, life.value.class()),
            None => ([0, usize::MAX], number, CLASSES[(number - self.program.vregs) / SPARE_SLOTS]),
        };
        let mut stored = Vec::from_iter((0..self.values.len()).filter(|&it| self.values[it].has_slot).map(describe));
        stored.sort_unstable_by_key(|&(hull, number, _)| (hull, number));
        // For each class, the slots so far by the last instruction that needs them.
        let mut made = CLASSES.map(|_| BinaryHeap::new());
        let (mut offsets, mut end) = (vec![0; self.values.len()], 0_usize);
        for ([first, last], number, class) in stored {
            let (made, size) = (&mut made[class as usize], self.program.spillslot_size(class));
            offsets[number] = match made.peek() {
                Some(&Reverse((until, offset))) if until < first => {
                    made.pop();
                    offset
                }
                _ => {
                    end = end.next_multiple_of(size) + size;
                    end - size
                }
            };
            made.push(Reverse((last, offsets[number])));
        }
        Limit::SPILLS.check(end as u64 * u64::from(SLOT_BYTES))?;
        self.output.num_spillslots = end;
        let moved = self.moves.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]);
        let rename = |place: &mut Allocation| *place = place.as_stack().map_or(*place, |it| slot(offsets[it.index()]));
        moved.chain(&mut self.output.allocs).for_each(rename);
        Ok(())
    }
}
