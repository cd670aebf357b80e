//! What packing does in a build without the `meshopt` feature.

use sinew_core::model::Cover;
use sinew_formats::skin::Attribute;
use sinew_formats::{Outfit, Skin};
use support::packing::*;

#[test]
fn triangles_keep_their_order_and_covers_hide_the_right_ones() {
    let mut scene = character();
    let torso = add_mesh(&mut scene, "Torso", vec![sheet(4)]);
    scene.nodes[5].covers = vec![Cover { node: torso, triangles: (0..10).collect() }];
    let packed = pack(&scene);
    let rig = rig_of(&packed);
    let mut outfit = Outfit::new(&rig);
    for name in ["Torso.skin", "Body.skin"] {
        outfit.put_on(&Skin::parse(file(&packed, name), &rig).unwrap()).unwrap();
    }
    let visible: Vec<_> = outfit.parts()[0].visible_indices(0, 0).integers().collect();
    assert_eq!(visible, sheet(4).indices[3 * 10..]);
}

#[test]
fn levels_of_detail_are_refused() {
    let error = pack_with(&character(), "lods = 1").unwrap_err();
    assert_eq!(error.diagnostic().code, "missing-feature");
    support::assert_mentions(&error.diagnostic().message, &["levels of detail", "`meshopt`"]);
}

#[test]
fn a_normal_map_without_tangents_is_packed_with_one_warning() {
    let (mut scene, mut mapped) = (character(), sheet(2));
    mapped.material = Some(0);
    add_mesh(&mut scene, "Sheet", vec![mapped.clone(), mapped]);
    let packed = pack_with(&scene, "").unwrap();
    let warnings: Vec<_> = packed.warnings.iter().map(|warning| (warning.code, warning.place.as_deref())).collect();
    assert_eq!(warnings, [("missing-feature", Some("mesh `Sheet`"))]);
    let skin = Skin::parse(file(&packed.value, "Sheet.skin"), &rig_of(&packed.value)).unwrap();
    assert_eq!(skin.primitives[0].sets(Attribute::Tangent).count(), 0);
}
