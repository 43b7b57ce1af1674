//! Records from the jobs of one stage to those of the next, sorted on the way.
//!
//! A job's records for one address are stored in sorted *bundles*, which the reader merges. Their
//! order is by key, then sender, then as they were sent. So it does not depend on which thread or
//! rank ran a job.

use std::io;
use std::sync::Mutex;

use super::bundle::{Address, Bundle};
use super::inbox::Inbox;
use super::outbox::Outbox;
use super::scratch::{PIECE, Scratch};
use super::wire::{Fields, Source, Window, Wire};
use crate::transport::Transport;

/// What a reader may hold of all senders.
const BUDGET: usize = 8 << 20;
/// The upper one leaves room in a piece for the record that passes it.
const BUNDLE_BYTES: (usize, usize) = (2 << 10, PIECE - 4 * size_of::<Window>());
/// What one rank may receive in one exchange.
const ROUND_BYTES: usize = 4 << 20;

pub struct Mail<'a> {
    scratch: &'a Scratch,
    bundles: Mutex<Vec<Bundle>>,
    bundle_bytes: usize,
}

impl<'a> Mail<'a> {
    /// For jobs that may write to, or hear from, so many others.
    pub fn new(scratch: &'a Scratch, correspondents: usize) -> Self {
        Self {
            scratch,
            bundles: Mutex::default(),
            bundle_bytes: (BUDGET / correspondents.max(1)).clamp(BUNDLE_BYTES.0, BUNDLE_BYTES.1),
        }
    }

    /// No two outboxes that write to one address may have the same sender.
    pub fn outbox(&self, sender: Address) -> Outbox<'_> {
        Outbox::new(self.scratch, &self.bundles, sender, self.bundle_bytes)
    }

    /// Brings each bundle to the rank that `owner` names for its address. All ranks call this.
    pub fn deliver(
        self,
        transport: &mut dyn Transport,
        owner: impl Fn(Address) -> usize,
    ) -> io::Result<Delivered<'a>> {
        let scratch = self.scratch;
        let mut bundles = self.bundles.into_inner().expect("no holder panics");
        let foreign = |bundle: &mut Bundle| owner(bundle.address) != transport.rank();
        let mut leaving: Vec<_> = bundles.extract_if(.., foreign).collect();
        let mut more = transport.size() > 1;
        while more {
            let mut parcels = vec![vec![0]; transport.size()];
            let mut packed = 0;
            while let Some(bundle) = leaving.pop_if(|_| packed < ROUND_BYTES / parcels.len()) {
                packed += bundle.length as usize;
                pack(scratch, bundle, &mut parcels[owner(bundle.address)]);
            }
            scratch.check()?;
            for parcel in &mut parcels {
                parcel[0] = u8::from(!leaving.is_empty());
            }
            more = false;
            for parcel in transport.exchange(parcels)? {
                more |= unpack(scratch, &parcel, &mut bundles);
            }
        }
        scratch.check()?;
        bundles.sort_unstable_by_key(|bundle| (bundle.address, bundle.sender, bundle.number));
        Ok(Delivered { scratch, bundles })
    }
}

fn pack(scratch: &Scratch, bundle: Bundle, parcel: &mut Vec<u8>) {
    bundle.write(parcel);
    parcel.extend_from_slice(&bundle.read(scratch).unwrap_or_default());
    // SAFETY: the bundle has been copied, and has left the mail.
    unsafe { bundle.release(scratch) };
}

/// Returns whether the parcel's sender has more.
fn unpack(scratch: &Scratch, parcel: &[u8], bundles: &mut Vec<Bundle>) -> bool {
    let mut fields = Fields(parcel);
    let more = fields.take();
    while !fields.is_empty() {
        let bundle: Bundle = fields.take();
        let (bytes, rest) = fields.0.split_at(bundle.length as usize);
        bundles.push(bundle.stored_alone(scratch, bytes));
        fields.0 = rest;
    }
    more
}

/// The mail for this rank's jobs.
pub struct Delivered<'a> {
    scratch: &'a Scratch,
    bundles: Vec<Bundle>,
}

impl Delivered<'_> {
    /// Those that have mail.
    pub fn addresses(&self) -> impl Iterator<Item = Address> + Send {
        let alike = self.bundles.chunk_by(|a, b| a.address == b.address);
        alike.map(|bundles| bundles[0].address)
    }

    /// Each address may be read once.
    pub fn inbox(&self, address: Address) -> Inbox<'_> {
        let start = self.bundles.partition_point(|b| b.address < address);
        let end = self.bundles.partition_point(|b| b.address <= address);
        Inbox::new(self.scratch, &self.bundles[start..end])
    }

    /// Says whether all could be read.
    pub fn close(self) -> io::Result<()> {
        self.scratch.check()
    }
}
