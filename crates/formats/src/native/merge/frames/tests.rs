//! Stacks that a run gives only by chance.

use super::*;

#[test]
fn a_sample_in_a_start_up_frame_does_not_make_it_a_caller() {
    let (mut frames, mut profile) = (Frames::default(), Profile::default());
    let mut above = TreePlace::default();
    for (name, is_start_up) in [("start_thread", true), ("work", false)] {
        let call = Call {
            name: name.into(),
            identity: name.into(),
            ..Call::default()
        };
        frames.frames.push(ResolvedFrame {
            address: None,
            calls: vec![(call, None)],
            own_call: None,
            library: None,
            is_of_script: false,
            is_start_up,
            is_incomplete: false,
            is_of_cuda: false,
            owner: Owner::Program,
        });
        let id = FrameId(frames.frames.len() - 1);
        let place = frames.hang(&mut profile, above, id, false, true);
        let path = place.path.unwrap();
        assert_eq!(profile.region_at(path).name, name);
        assert_eq!(profile.tree[path].parent, None);
        above = place.for_callees();
    }
}
