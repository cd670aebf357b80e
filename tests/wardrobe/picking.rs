use support::assert_mentions;

use super::{built, manifest, materials_of};

#[test]
fn a_body_with_an_empty_list_of_meshes_gives_its_skeleton_alone() {
    let scratch = manifest("");
    let body = "body = { file = \"body.glb\", meshes = [] }";
    scratch
        .write("sinew.toml", format!("[characters.hero]\n{body}\noutfits = [\"jacket.glb\"]\nclips = [\"walk.glb\"]"));
    scratch.succeeds(&["build"]);
    let hero = scratch.import("out/hero.glb");
    assert_eq!(Vec::from_iter(hero.mesh_instances().map(|(node, ..)| hero.nodes[node].name.as_str())), ["Jacket"]);
    assert!(hero.node_named("foot_l").is_some() && hero.clips.len() == 1);
}

#[test]
fn a_part_with_an_empty_list_of_meshes_is_an_error() {
    let scratch = manifest("slots.top.jacket = { file = \"jacket.glb\", meshes = [] }");
    assert_mentions(&scratch.build_fails(), &["jacket.glb", "no mesh"]);
}

#[test]
fn a_part_is_picked_by_its_material() {
    let scratch = built("outfits = [{ file = \"jacket.glb\", with-materials = [\"Jack*\"] }]");
    let (hero, whole) = (scratch.import("out/hero.glb"), scratch.import("jacket.glb"));
    assert!(materials_of(&whole, "Jacket").len() > 1);
    assert_eq!(materials_of(&hero, "Jacket"), materials_of(&whole, "Jacket")[..1]);

    let scratch = manifest("outfits = [{ file = \"jacket.glb\", with-materials = [\"Jackit\"] }]");
    assert_mentions(&scratch.build_fails(), &["Jackit", "line 3", "`Jacket`"]);
}

#[test]
fn a_part_may_be_called_layer() {
    let scratch = built("slots.top.layer = \"jacket.glb\"\nlooks.warm = { top = \"layer\" }");
    assert!(scratch.import("out/hero.warm.glb").node_named("Jacket").is_some());
    assert_mentions(&manifest("slots.top.layer = 1.5").build_fails(), &["line 3", "whole number"]);
}
