//! Seeded fuzzing of the directive reader.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Dialect, Directive};

const STARTS: &str =
    "parallel|parallel for|PARALLELDO|parallel do simd|masked taskloop|end |critical|target |";
const PIECES: &str = " | |,|:|::|(|)|[|]|'|\"|\\|é|a|1|+|simd|nowait| if(a)| private(a,b)| firstprivate(a)\
    | lastprivate(A)| reduction(+:a[0:1])| linear(val(a):2)| allocate(h:a)| default(none)| linear(| reduction(";

fn text() -> impl Strategy<Value = String> {
    let one_of = |list: &'static str| prop::sample::select(list.split('|').collect::<Vec<_>>());
    (one_of(STARTS), prop::collection::vec(one_of(PIECES), 0..8))
        .prop_map(|(start, rest)| start.to_owned() + &rest.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printing_is_stable_and_splitting_keeps_the_leaves(text in text()) {
        for dialect in [Dialect::C, Dialect::FreeFortran, Dialect::FixedFortran] {
            let Some(directive) = Directive::parse(&text, dialect) else { continue };
            let letters = |text: &str| text.to_ascii_lowercase().replace([' ', ','], "");
            prop_assert_eq!(letters(&directive.to_string()), letters(&text));
            if let Some((outer, inner)) = directive.split() {
                prop_assert_eq!([outer.leaves, inner.leaves].concat(), directive.leaves);
            }
        }
    }
}
