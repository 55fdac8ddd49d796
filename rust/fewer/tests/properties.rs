//! Any input gives a valid result or an error. `PROPTEST_CASES` sets the length of the run.

mod jobs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn filters_select_or_refuse(bytes in vec(any::<u8>(), 256)) {
        let _may_refuse = jobs::filter(&bytes);
    }

    #[test]
    fn measures_are_bits_or_refused(bytes in vec(any::<u8>(), 256)) {
        let _may_refuse = jobs::measure(&bytes);
    }

    #[test]
    fn searches_select_or_refuse(bytes in vec(any::<u8>(), 256)) {
        let _may_refuse = jobs::search(&bytes);
    }

    #[test]
    fn a_damaged_checkpoint_resumes_or_is_refused(kept: u8, tail in vec(any::<u8>(), 0..80)) {
        let _may_refuse = jobs::resume(&[&[kept], &tail[..]].concat());
    }
}
