//! Records from the jobs of one stage to those of the next, sorted on the way.
//!
//! A job's records for one address are stored in sorted *bundles*, which the reader merges. Their
//! order is by key, then sender, then as they were sent. So it does not depend on which thread or
//! rank ran a job.

use std::io;
use std::sync::Mutex;

use foldhash::HashMap;

use super::bundle::{Address, Bundle, Key, header};
use super::inbox::Inbox;
use super::scratch::{PIECE, Scratch};
use super::wire::{Fields, Room, Wire};
use crate::transport::Transport;

/// What a job may hold back for all addresses together, or a reader hold of all senders.
const BUDGET: usize = 8 << 20;
/// No record is longer, less the list that may follow it.
const LONGEST_RECORD: usize = 112;
/// The upper one leaves room in a piece for the record that passes it.
const BUNDLE_BYTES: (usize, usize) = (2 << 10, PIECE - 4 * LONGEST_RECORD);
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
        Outbox {
            mail: self,
            sender,
            open: Vec::new(),
            positions: HashMap::default(),
            recent: 0,
            held: 0,
            sent: 0,
        }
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
                pack(scratch, &bundle, &mut parcels[owner(bundle.address)]);
                packed += bundle.length as usize;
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

fn pack(scratch: &Scratch, bundle: &Bundle, parcel: &mut Vec<u8>) {
    bundle.write(parcel);
    let start = parcel.len();
    parcel.resize(start + bundle.length as usize, 0);
    scratch.read(bundle.place, &mut parcel[start..]);
    bundle.release(scratch);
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

/// The records for one address that are not stored yet.
struct OpenBundle {
    address: Address,
    bytes: Vec<u8>,
    last: Key,
    is_sorted: bool,
}

impl OpenBundle {
    fn sort(&mut self) {
        if std::mem::replace(&mut self.is_sorted, true) {
            return;
        }
        let mut records = Vec::new();
        let mut rest = self.bytes.as_slice();
        while !rest.is_empty() {
            let (length, key) = header(rest);
            records.push((key, &rest[..length]));
            rest = &rest[length..];
        }
        records.sort_by_key(|record| record.0);
        let mut sorted = Vec::with_capacity(self.bytes.capacity());
        for (_, bytes) in records {
            sorted.extend_from_slice(bytes);
        }
        self.bytes = sorted;
    }
}

/// One job's way into the mail. Dropping it sends the rest.
pub struct Outbox<'a> {
    mail: &'a Mail<'a>,
    sender: Address,
    open: Vec<OpenBundle>,
    positions: HashMap<Address, usize>,
    /// The bundle that was used last.
    recent: usize,
    held: usize,
    sent: u32,
}

impl Outbox<'_> {
    #[inline]
    pub fn send(&mut self, address: Address, key: Key, record: &impl Wire) {
        self.send_with(address, key, record, |_| {});
    }

    /// `list` writes what follows the record.
    #[inline]
    pub fn send_with(
        &mut self,
        address: Address,
        key: Key,
        record: &impl Wire,
        list: impl FnOnce(&mut Vec<u8>),
    ) {
        let recent = self.open.get(self.recent);
        if recent.is_none_or(|bundle| bundle.address != address) {
            self.turn_to(address);
        }
        let bundle = &mut self.open[self.recent];
        let start = bundle.bytes.len();
        bundle.is_sorted &= start == 0 || key >= bundle.last;
        bundle.last = key;
        bundle.bytes.extend_from_slice(&[0; LONGEST_RECORD]);
        let mut room = Room {
            bytes: &mut bundle.bytes[start..start + LONGEST_RECORD],
            used: 0,
        };
        (0_u32, key).write(&mut room);
        record.write(&mut room);
        let end = start + room.used;
        bundle.bytes.truncate(end);
        list(&mut bundle.bytes);
        let length = bundle.bytes.len() - start;
        bundle.bytes[start..start + 4].copy_from_slice(&(length as u32).to_le_bytes());
        self.held += length;
        if bundle.bytes.len() >= self.mail.bundle_bytes {
            self.store_recent();
        } else if self.held > BUDGET {
            self.store_all();
        }
    }

    fn turn_to(&mut self, address: Address) {
        self.recent = *self.positions.entry(address).or_insert_with(|| {
            self.open.push(OpenBundle {
                address,
                bytes: Vec::new(),
                last: (0, 0),
                is_sorted: true,
            });
            self.open.len() - 1
        });
    }

    /// Sorts a bundle, and describes it as if it lay at `place`.
    fn bundle(&mut self, position: usize, place: u64) -> Bundle {
        let bundle = &mut self.open[position];
        bundle.sort();
        self.sent += 1;
        self.held -= bundle.bytes.len();
        Bundle {
            address: bundle.address,
            sender: self.sender,
            number: self.sent,
            first: header(&bundle.bytes).1,
            place,
            length: bundle.bytes.len() as u32,
            is_piece: false,
        }
    }

    #[cold]
    fn store_recent(&mut self) {
        let bundle = self.bundle(self.recent, 0);
        let bytes = &mut self.open[self.recent].bytes;
        let bundle = bundle.stored_alone(self.mail.scratch, bytes);
        bytes.clear();
        let mut all = self.mail.bundles.lock().expect("no holder panics");
        all.push(bundle);
    }

    /// Stores all open in one write.
    #[cold]
    fn store_all(&mut self) {
        let (mut bytes, mut bundles) = (Vec::with_capacity(self.held), Vec::new());
        for position in 0..self.open.len() {
            if !self.open[position].bytes.is_empty() {
                bundles.push(self.bundle(position, bytes.len() as u64));
                bytes.extend(std::mem::take(&mut self.open[position].bytes));
            }
        }
        self.open.clear();
        self.positions.clear();
        let start = self.mail.scratch.append(self.sender, &bytes, false);
        for bundle in &mut bundles {
            bundle.place += start;
        }
        let mut all = self.mail.bundles.lock().expect("no holder panics");
        all.append(&mut bundles);
    }
}

impl Drop for Outbox<'_> {
    fn drop(&mut self) {
        if self.held > 0 {
            self.store_all();
        }
    }
}
