//! Turns the inclusive times of nodes, some of them estimates, into exclusive times that add up.

/// The time of one node, in any unit.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The index of its parent, if that is on the same thread; lower than its own.
    pub caller: Option<usize>,
    pub inclusive: f64,
    pub estimated: bool,
}

/// The exclusive time of each node, never negative.
///
/// A measured time is never reduced. An estimate is raised to cover what was measured below it, and
/// siblings' estimates are scaled down alike until they fit into their caller.
pub fn exclusive_times(nodes: &[Timing]) -> Vec<f64> {
    // What a node's children certainly took, and how much more their estimates ask for.
    let mut certain_below = vec![0.0; nodes.len()];
    let mut asked_below = vec![0.0; nodes.len()];
    let bounds = |node: &Timing, below: f64| {
        let most = node.inclusive.max(below);
        let least = if node.estimated { below } else { most };
        (least, most - least)
    };
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(caller) = node.caller {
            let (least, more) = bounds(node, certain_below[index]);
            certain_below[caller] += least;
            asked_below[caller] += more;
        }
    }

    let mut granted_share = vec![1.0; nodes.len()];
    let mut exclusive = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let (least, more) = bounds(node, certain_below[index]);
        let share = node.caller.map_or(1.0, |caller| granted_share[caller]);
        let room = least + more * share - certain_below[index];
        if asked_below[index] > room {
            granted_share[index] = room / asked_below[index];
        }
        exclusive.push((room - asked_below[index]).max(0.0));
    }
    exclusive
}

/// As [`exclusive_times`], where the nodes with a weight are frames of stacks.
///
/// A frame has no time but its samples' weight, an estimate that shares the room in the region above.
pub fn exclusive_times_with_frames(nodes: &[Timing], weights: &[Option<f64>]) -> Vec<f64> {
    let mut all = nodes.to_vec();
    for (index, weight) in weights.iter().enumerate().rev() {
        if let Some(weight) = *weight {
            all[index].estimated = true;
            all[index].inclusive += weight;
            // As a callee, it shrinks no more than the other callees do.
            all.push(Timing {
                caller: Some(index),
                inclusive: weight,
                estimated: true,
            });
        }
        if let Some(frame) = all[index].caller.filter(|&at| weights[at].is_some()) {
            all[frame].inclusive += all[index].inclusive;
        }
    }
    let mut times = exclusive_times(&all);
    let granted = times.split_off(nodes.len());
    for (sample, time) in all[nodes.len()..].iter().zip(granted) {
        if let Some(frame) = sample.caller {
            times[frame] = time;
        }
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exclusive(nodes: &[(Option<usize>, f64, bool)]) -> Vec<f64> {
        let timings = nodes.iter().map(|&(caller, inclusive, estimated)| Timing {
            caller,
            inclusive,
            estimated,
        });
        exclusive_times(&timings.collect::<Vec<_>>())
    }

    #[test]
    fn estimates_share_the_room_that_measured_times_leave() {
        let nodes = [
            (None, 10.0, false),
            (Some(0), 4.0, false),
            (Some(0), 8.0, true),
            (Some(0), 4.0, true),
        ];
        assert_eq!(exclusive(&nodes), [0.0, 4.0, 4.0, 2.0]);
    }

    #[test]
    fn samples_fill_what_timed_calls_leave_of_a_region() {
        // A region, two frames, and a timed call below the second.
        let times = |region, weights: [f64; 2]| {
            let nodes = [
                (None, region),
                (Some(0), 0.0),
                (Some(1), 0.0),
                (Some(2), 4.0),
            ];
            let nodes = nodes.map(|(caller, inclusive)| Timing {
                caller,
                inclusive,
                estimated: false,
            });
            exclusive_times_with_frames(&nodes, &[None, Some(weights[0]), Some(weights[1]), None])
        };
        assert_eq!(times(10.0, [1.0, 2.0]), [3.0, 1.0, 2.0, 4.0]);
        assert_eq!(times(10.0, [4.0, 8.0]), [0.0, 2.0, 4.0, 4.0]);
    }

    #[test]
    fn an_estimate_covers_what_was_measured_below_it() {
        let nodes = [
            (None, 10.0, false),
            (Some(0), 1.0, true),
            (Some(1), 6.0, false),
        ];
        assert_eq!(exclusive(&nodes), [4.0, 0.0, 6.0]);
    }
}
