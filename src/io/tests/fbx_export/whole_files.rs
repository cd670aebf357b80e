use std::path::Path;

use serde_json::json;
use sinew_core::Scene;
use sinew_io::import::{self, ImportOptions};
use support::flags::flag;
use support::sample;

use super::oracle::{self, largest_error, write};

#[test]
fn the_file_is_binary_7_4_in_centimetres_with_y_up() {
    let fbx = write(&Scene::default()).fbx;
    assert_eq!((fbx.metadata.version, fbx.metadata.ascii, fbx.settings.unit_meters), (7400, false, 0.01));
    let (axes, expected) = (fbx.settings.axes, ufbx::CoordinateAxes::right_handed_y_up());
    assert_eq!([axes.right, axes.up, axes.front], [expected.right, expected.up, expected.front]);
}

#[test]
fn names_stay_text() {
    let mut scene = flag();
    let names = ["Model::\"左手\" {a}\n", "a\0\u{1}Geometry", ""];
    scene.nodes.iter_mut().zip(names).for_each(|(node, name)| node.name = name.to_owned());
    let written = write(&scene);
    let read: Vec<_> = oracle::nodes(&written.fbx).iter().map(|node| &*node.element.name).collect();
    assert_eq!(read, [names[0], "a\u{fffd}\u{1}Geometry", "node_2"]);
    assert_eq!(written.warning_codes, ["fbx-name-changed"]);
}

#[test]
fn plain_user_data_is_kept_and_cannot_move_a_node() {
    let mut scene = flag();
    scene.nodes[1].extras = Some(json!({ "socket": "hand", "mass": 2.5, "Lcl Translation": [9, 9, 9], "nested": {} }));
    scene.nodes[2].camera = Some(json!({ "type": "perspective" }));
    let written = write(&scene);
    let properties = &oracle::nodes(&written.fbx)[1].element.props;
    assert_eq!(&*properties.find_prop("socket").unwrap().value_str, "hand");
    assert_eq!(properties.find_prop("mass").unwrap().value_vec4.x, 2.5);
    assert_eq!(written.warning_codes, ["fbx-camera-or-light-dropped", "fbx-user-data-dropped"]);
    assert!(largest_error(&scene, &written.fbx) < 1e-6);
}

fn error_after_export(path: &Path) -> f64 {
    let scene = import::read(path, &ImportOptions::default()).unwrap().value;
    largest_error(&scene, &write(&scene).fbx)
}

#[test]
fn the_samples_survive() {
    for name in ["body.glb", "jacket.glb", "walk.glb"] {
        assert!(error_after_export(&sample(name)) < 1e-5, "{name}");
    }
}
