//! Made-up traces, whose waits are known to the nanosecond.

mod causes;
mod damage;
mod formulas;
mod scale;
mod script;
