use sinew_core::{Result, Scene, Warned};
use sinew_io::import::{self, MemoryFiles};
use support::document::codes_of;
use support::{assert_mentions, assert_near, position_of};

const ARM: &str = "HIERARCHY
ROOT Upper Arm
{
  OFFSET 5 5 5
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Forearm
  {
    OFFSET 0 1 0
    CHANNELS 4 Xrotation Zrotation Yposition Yrotation
    End Site
    {
      OFFSET 0 1 0
    }
  }
}
MOTION
Frames: 3
Frame Time: .0083333
0 0 0 0 0 0 0 0 1 0
1 2 3 90 90 0 0 0 1 0
0 0 0 0 0 0 90 90 2.5 0
";

fn try_read(text: &str) -> Result<Warned<Scene>> {
    import::from_bytes(text.as_bytes(), "wave.bvh", &MemoryFiles::default(), &Default::default())
}

fn read(text: &str) -> Scene {
    try_read(text).unwrap().value
}

#[test]
fn channels_apply_in_their_listed_order_and_replace_offsets() {
    let scene = read(ARM);
    let clip = &scene.clips[0];
    assert_eq!((clip.name.as_str(), clip.frame_rate, clip.frame_times().len()), ("wave", 120.0, 3));
    // Rz(90)·Rx(90) takes +y to +z, and Rx(90)·Rz(90) takes it to −x.
    assert_near(position_of(&scene, "Forearm", &scene.pose_at(clip, 1.0 / 120.0)), [1.0, 2.0, 4.0]);
    assert_near(position_of(&scene, "Forearm_end", &scene.pose_at(clip, 2.0 / 120.0)), [-1.0, 2.5, 0.0]);
    assert_near(position_of(&scene, "Upper Arm", &scene.rest_pose()), [5.0, 5.0, 5.0]);
}

#[test]
fn files_as_libraries_write_them_read_the_same() {
    let clean = read(ARM);
    for variant in [
        ARM.replace('\n', "\r\n"),
        ARM.replace('\n', "\r"),
        format!("\u{feff}# exported\n\n{ARM}\n\n\u{1a}"),
        ARM.replace(" 0", "\t0").replace("  ", "\t"),
        ARM.replace("OFFSET", "offset").replace("Frame Time: ", "frame time:").replace("rotation", "ROTATION"),
        ARM.replace("Arm\n{", "Arm {").replace("Site\n    {\n", "Site{"),
        ARM.replace('.', ","),
        ARM.replace("  ", "\u{a0}\u{a0}"),
        ARM.replace("0 0 0 0 0 0 ", "0 0 0\n0 0 0\n"),
    ] {
        let scene = read(&variant);
        assert_eq!((&scene.nodes, &scene.clips), (&clean.nodes, &clean.clips), "{variant}");
    }
}

#[test]
fn a_wrong_frame_count_and_a_cut_row_are_warnings() {
    let scene = try_read(&format!("{}1 2 -", ARM.replace("Frames: 3", "Frames: 4000000000"))).unwrap();
    assert_eq!(codes_of(&scene), ["partial-frame", "wrong-frame-count"]);
    assert_eq!(scene.value.clips[0].duration, 2.0 / 120.0);
}

#[test]
fn mistakes_are_placed_by_line() {
    for (text, expected) in [
        (ARM.replace("Yposition Yrotation", "Wposition Yrotation"), ["`Wposition`", "line 9"]),
        (ARM.replace("2.5", "nan"), ["`nan`", "line 21"]),
        (ARM.replace(".0083333", "0"), ["a frame lasts", "line 18"]),
        (ARM.replace("1 2 3 90", "1 2 90"), ["10 numbers", "line 21"]),
        (ARM[..ARM.find("End").unwrap()].to_owned(), ["truncated", "line 10"]),
    ] {
        assert_mentions(&try_read(&text).unwrap_err().to_string(), &expected);
    }
}

#[test]
fn rows_where_tracking_was_lost_are_filled_from_their_neighbours() {
    let (hierarchy, row) = (ARM.split_once("Frames").unwrap().0, |x: i32| format!("{x} 2 3 0 0 0 0 0 1 0\n"));
    for lost in ["0 0 0 0 0 0 0 0 0 0\n".to_owned(), row(9000)] {
        let read = try_read(&format!("{hierarchy}Frames: 4\nFrame Time: 1\n{}{lost}{lost}{}", row(4), row(7))).unwrap();
        assert_eq!(read.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["lost-frames"]);
        let scene = read.value;
        assert_near(position_of(&scene, "Forearm", &scene.pose_at(&scene.clips[0], 1.0)), [5.0, 3.0, 3.0]);
    }
}
