//! One rank's side of a message or collective operation.

use rsinst_model::trace::Time;

use crate::store::Slot;
use crate::store::wire::record;
use crate::waits::shared::layout::LocationId;

record! {
    /// A visit of an MPI function.
    pub struct Call {
        pub location: LocationId,
        pub slot: Slot,
        pub enter: Time,
        pub leave: Time,
        pub may_wait: bool,
    }
}
