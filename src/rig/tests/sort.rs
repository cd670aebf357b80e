//! The shared sort, against the standard library's.

use proptest::prelude::*;
use sinew_rig::sort::sort_by_number;

proptest! {
    #![proptest_config(support::seeded(64))]

    #[test]
    fn it_gives_the_order_of_a_stable_sort(keys in prop::collection::vec(-5..5, 0..40)) {
        let mut found: Vec<(i32, usize)> = keys.into_iter().zip(0..).collect();
        let mut expected = found.clone();
        expected.sort();
        sort_by_number(&mut found, |&(key, _)| key.into());
        prop_assert_eq!(found, expected);
    }
}
