//! The year, month and day of a date.

use tightloop::Type;

use super::exact::{Checked, Exact};
use crate::program::DatePart;
use crate::types::Range;

/// The days since 1970 that Arrow has a calendar for: from the year -262143 to 262142.
const DATES: Range = Range { min: -96_465_292, max: 95_026_236 };
const DAYS_IN_400_YEARS: i32 = 146_097;
const DAYS_IN_4_YEARS: i32 = 1_461;
/// From 1 March of the year 0 to 1970. A year that starts in March ends with its leap day.
const EPOCH: i32 = 719_468;
/// Moving all dates by this many cycles of 400 years makes them positive.
const CYCLES: i32 = 700;

/// It fails for a date that has no calendar.
pub(super) fn part(date: Exact<'_>, part: DatePart) -> Checked<'_> {
    let (date, is_outside) = date.checked(DATES);
    // Counting in quarters of a day gives every century, and then every year, the same length.
    let quarters = 4 * (date.bits(Type::I32) + (EPOCH + CYCLES * DAYS_IN_400_YEARS)) + 3;
    let (century, quarters) = (quarters.udiv(DAYS_IN_400_YEARS), quarters.urem(DAYS_IN_400_YEARS) | 3);
    let (year, day) = (quarters.udiv(DAYS_IN_4_YEARS), quarters.urem(DAYS_IN_4_YEARS).lshr(2));
    // From March on, five months have 153 days.
    let (fifths, is_next_year) = (5 * day + 2, day.uge(306));
    let (value, max) = match part {
        DatePart::Year => (100 * century + year + is_next_year.ucast(Type::I32) - 400 * CYCLES, 262_143),
        DatePart::Month => (fifths.udiv(153) + is_next_year.select(-9, 3), 12),
        DatePart::Day => (fifths.urem(153).udiv(5) + 1, 31),
    };
    (Exact::new(value, Range { min: -max, max }), is_outside)
}
