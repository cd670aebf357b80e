//! Mistakes in an interaction file, and in the options.

use support::assert_mentions;
use support::interactions::{OPPOSITE, plain, scratch};

#[test]
fn a_mistake_is_pointed_at_by_its_line() {
    let scratch = scratch();
    // The guest's further keys start on line 8.
    for (keys, line, words) in [
        ("warps = [{ during = '1..9', point = 'primary' }]", 8, &["outside its clip", "3.600 s"][..]),
        ("warps = [{ during = '2..1', point = 'primary' }]", 8, &["is empty"]),
        (
            "warps = [\n{ during = '0..2', point = 'primary' },\n{ during = '1..3', point = 'primary' }]",
            10,
            &["overlap"],
        ),
        ("warps = [{ during = '0..1', point = 'primry' }]", 8, &["no warp point `primry`", "did you mean `primary`"]),
        ("reference-bone = 'Hipz'", 8, &["no bone `Hipz`", "did you mean `Hips`"]),
        ("reference-bone = 'Hips'\nreference-time = 7", 9, &["`reference-time` cannot be 7"]),
        ("reference-bone = 'Hips'\nmesh-to-scene = {}", 8, &["both say"]),
        ("reference-time = 1", 8, &["no `reference-bone`"]),
        ("[roles.third]\ncharacter = 'body.glb'\nprop = true\nscale = 2", 11, &["no `file` to scale"]),
        ("add-reference-bone = 'Hips'", 8, &["has a `Hips` already"]),
        ("contacts = [{ hand = 'left', role = 'hots', bone = 'Head', during = '..' }]", 8, &["no role `hots`"]),
        ("contacts = [{ hand = 'left', role = 'host', bone = 'Hed', during = '..' }]", 8, &["no bone `Hed`"]),
        ("criteria = [{ distance = { min = '2m', max = '1m' } }]", 8, &["`min` is more than `max`"]),
        ("criteria = [{ distanse = {} }]", 8, &["did you mean `distance`"]),
        ("criteria = [{ area = { corners = [['0m', '0m']] } }]", 8, &["three corners"]),
        ("start = { x = 2 }", 8, &["with its unit"]),
        ("start = { yaw = nan }", 8, &["not an angle"]),
        ("start = { x = '1e300m' }", 8, &["cannot be over"]),
        ("character = 'bodi.glb'", 8, &["does not exist", "did you mean `body.glb`"]),
        ("scale = -1", 8, &["`scale` cannot be -1"]),
        ("[sets.a]\nweight = -1", 9, &["`weight` cannot be -1"]),
        ("[sets.a.roles.gest]", 8, &["no role `gest`", "did you mean `guest`"]),
        ("[sets.a]\nroles.guest.clip = 'shake-gest'", 9, &["no clip `shake-gest`", "did you mean `shake-guest`"]),
        ("[sets.a.roles.guest]\ncharacter = 'body.glb'", 9, &["the same in every set"]),
        ("[sets.a.roles.host]\ncriteria = [{ distance = {} }]", 9, &["is the primary"]),
        ("[roles.third]", 8, &["`third` has no clip"]),
        ("[roles.third]\nfile = 'greetings.glb'", 9, &["several clips", "`shake-host`"]),
        ("[roles.third]\nfile = 'body.glb'", 9, &["no clips", "prop = true"]),
        ("[warp-points.a]\nbone = 'handle'", 9, &["no bone `handle`"]),
        ("[warp-points.a]\ntowards = 'guest'\nratio = 2", 10, &["`ratio` cannot be 2"]),
    ] {
        scratch.write("bad.toml", plain("", keys));
        let message = scratch.fails(&["pair", "bad.toml", "-o", "out.glb"]);
        assert_mentions(&message, &[&[&*format!("bad.toml, line {line}:")], words].concat());
    }
    scratch.write("bad.toml", format!("primary = 'door'\n{}", plain("", "")));
    assert_mentions(&scratch.fails(&["pair", "bad.toml", "-o", "out"]), &["line 1:", "no role `door`"]);
}

#[test]
fn wrong_options_and_outputs_write_nothing() {
    let scratch = scratch();
    scratch.write("shake.toml", plain("", OPPOSITE));
    for (options, words) in [
        (&["-o", "out.glb", "--set", "shak"][..], "did you mean `shake`"),
        (&["-o", "out.glb", "--role", "gust"], "did you mean `guest`"),
        (&["-o", "out", "--seed", "1"], "packed files hold every role"),
        (&["-o", "out.v2/", "--seed", "1"], "packed files hold every role"),
        (&["-o", "out.glb", "--max-contact-error=-1cm"], "cannot be negative"),
        (&["-o", "out.gbl"], "names no format"),
        (&["-o", "greetings.glb"], "would replace one of the inputs"),
    ] {
        assert_mentions(&scratch.fails(&[&["pair", "shake.toml"], options].concat()), &[words]);
    }
}

#[test]
fn travel_that_no_steps_could_make_is_blamed_on_the_files_keys() {
    let scratch = scratch();
    scratch.write("far.toml", format!("travel-scale = 20\n{}", plain("", OPPOSITE)));
    assert_mentions(&scratch.fails(&["pair", "far.toml", "-o", "out.glb"]), &["`host`", "`travel-scale`"]);
}
