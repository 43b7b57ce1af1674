//! Third, each wait is booked, and charged to the delays that caused it.

pub mod backward;
pub mod blame;
pub mod settle;
