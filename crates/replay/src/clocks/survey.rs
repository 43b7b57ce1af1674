//! Spreads the sampling of clocks over the ranks of an analysis. The first rank fits the lines.

use std::io;

use rsinst_model::trace::Time;

use super::correction::Line;
use super::hosts::Hosts;
use super::sample::Sampled;
use super::{network, sample};
use crate::transport::Transport;

/// What is known of one clock.
#[derive(Clone, Copy)]
pub struct Survey {
    pub line: Option<Line>,
    /// Its first and last recorded time.
    pub span: Option<[Time; 2]>,
}

/// Stands for `None` in a parcel.
const ABSENT: i64 = i64::MIN;

fn pack<const N: usize>(rows: impl Iterator<Item = [i64; N]>) -> Vec<u8> {
    rows.flatten().flat_map(i64::to_le_bytes).collect()
}

fn unpack<const N: usize>(parcel: &[u8]) -> impl Iterator<Item = [i64; N]> {
    let rows = parcel.as_chunks::<8>().0.as_chunks::<N>().0;
    rows.iter().map(|row| row.map(i64::from_le_bytes))
}

/// Every rank gets all ranks' parcels, in their order.
fn share(transport: &mut dyn Transport, parcel: Vec<u8>) -> io::Result<Vec<u8>> {
    Ok(transport.exchange(vec![parcel; transport.size()])?.concat())
}

pub fn survey(hosts: &Hosts, transport: &mut dyn Transport) -> io::Result<Vec<Survey>> {
    let count = hosts.clocks.len();
    let bound = |rank| count * rank / transport.size();
    let own = Vec::from_iter(bound(transport.rank())..bound(transport.rank() + 1));
    let kept = sample::draw(hosts, &own).into_iter().map(|kept| {
        let entered = kept.entered.unwrap_or(ABSENT);
        [
            kept.name.cast_signed(),
            kept.clock as i64,
            kept.time,
            entered,
        ]
    });
    let all = transport.gather(pack(kept))?.concat();
    let all = unpack(&all).map(|[name, clock, time, entered]| Sampled {
        name: name.cast_unsigned(),
        clock: clock as usize,
        time,
        entered: (entered != ABSENT).then_some(entered),
    });
    let lines = match transport.rank() {
        0 => network::lines(&sample::pair(all.collect()), count),
        _ => Vec::new(),
    };
    let lines = lines.into_iter().map(|line| {
        let numbers = line.map_or([f64::NAN; 2], |line| [line.offset, line.slope]);
        numbers.map(|number| number.to_bits().cast_signed())
    });
    let lines = share(transport, pack(lines))?;
    let spans = hosts.spans();
    let spans = own.iter().map(|&clock| spans[clock].unwrap_or([ABSENT; 2]));
    let spans = share(transport, pack(spans))?;
    let surveys = unpack(&lines).zip(unpack(&spans)).map(|(line, span)| {
        let [offset, slope] = line.map(|bits| f64::from_bits(bits.cast_unsigned()));
        Survey {
            line: (!offset.is_nan()).then_some(Line { offset, slope }),
            span: (span != [ABSENT; 2]).then_some(span),
        }
    });
    Ok(surveys.collect())
}
