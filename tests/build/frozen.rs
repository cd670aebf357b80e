//! A manifest that one release took must mean the same to every later one.

use super::*;

#[test]
fn every_key_of_release_0_1_still_opens_and_plans_the_same_jobs() {
    let scratch = project();
    add_handshake(&scratch);
    scratch.write("print.png", png([1, 2, 3]));
    scratch.write("map.toml", "[bones]");
    scratch.write("sinew.toml", include_str!("../frozen/version-1/manifest.toml"));
    let listed = scratch.succeeds(&["jobs"]).replace('\\', "/");
    // A texture is named after its checksum, which another encoder may change.
    let is_frozen = |line: &&str| !line.starts_with(' ') || line.starts_with("  writes") && !line.ends_with(".png");
    assert_eq!(
        listed.lines().filter(is_frozen).collect::<Vec<_>>(),
        include_str!("../frozen/version-1/manifest.jobs").lines().collect::<Vec<_>>()
    );
}
