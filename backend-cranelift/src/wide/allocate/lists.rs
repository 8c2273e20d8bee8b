//! A list for each of some numbers, all in one allocation.

use std::ops::Index;

pub(super) struct Lists<T> {
    /// Where each list starts, and where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Puts each item into the list of its number, which is below `count`. The items keep their order.
    pub(super) fn new(count: usize, numbered: &[(u32, T)]) -> Self {
        let (mut starts, mut items) = (vec![0; count + 1], Vec::from_iter(numbered.iter().map(|&(_, item)| item)));
        numbered.iter().for_each(|&(number, _)| starts[number as usize] += 1);
        (0..count).for_each(|number| starts[number + 1] += starts[number]);
        for &(number, item) in numbered.iter().rev() {
            starts[number as usize] -= 1;
            items[starts[number as usize] as usize] = item;
        }
        Self { starts, items }
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, number: usize) -> &[T] {
        &self.items[self.starts[number] as usize..self.starts[number + 1] as usize]
    }
}
