//! FBX files as scenes that Bevy's own player moves.

use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use sinew::export::{ExportOptions, Format};
use sinew::import;

use crate::game::{Game, samples};

#[test]
fn bevys_player_puts_the_joints_of_an_fbx_where_the_runtime_does() {
    let body = import::read(samples().join("body.fbx"), &default()).unwrap().value;
    let walk = import::read(samples().join("walk.fbx"), &default()).unwrap().value;
    let mut walking = body.clone();
    walking.clips = sinew::retarget::retarget(&walk, &body, &default()).unwrap().value.clips;
    let mut options = ExportOptions::default();
    options.format = Some(Format::Fbx);
    let mut game = Game::new();
    game.write("hero.fbx", &sinew::export::to_bytes(&walking, "hero.fbx", &options).unwrap().value[0].bytes);

    let file = game.load::<Gltf>("hero.fbx");
    let file = game.app.world().resource::<Assets<Gltf>>().get(&file).unwrap();
    let (scene, (graph, node)) =
        (file.scenes[0].clone(), AnimationGraph::from_clip(file.named_animations["walk"].clone()));
    game.app.world_mut().spawn(WorldAssetRoot(scene));
    game.wait(|world| world.query::<&AnimationPlayer>().iter(world).count() > 0);
    let world = game.app.world_mut();
    let (graph, player) =
        (world.add_asset(graph), world.query_filtered::<Entity, With<AnimationPlayer>>().single(world));
    let mut player = world.entity_mut(player.unwrap());
    player.insert(AnimationGraphHandle(graph)).get_mut::<AnimationPlayer>().unwrap().play(node);
    game.app.update();
    game.play(32);

    let packed = sinew::compress::pack(&walking, "hero", &default()).unwrap().value;
    let bytes = |ending: &str| &packed.files.iter().find(|file| file.name.ends_with(ending)).unwrap().bytes;
    let rig = sinew_bevy::runtime::Rig::parse(bytes(".rig")).unwrap();
    let mut pose = sinew_bevy::runtime::Pose::new(&rig);
    sinew_bevy::runtime::Clip::parse(bytes(".clip"), &rig).unwrap().sample(0.5, &mut pose);
    let mut joint_to_model = vec![default(); rig.joints().len()];
    rig.local_to_model(&pose, &mut joint_to_model);

    let world = game.app.world_mut();
    let meshes = Vec::from_iter(world.query_filtered::<Entity, With<SkinnedMesh>>().iter(world));
    let joints = game.get::<SkinnedMesh>(meshes[0]).joints.clone();
    assert_eq!(joints.len(), 53);
    for joint in joints {
        let expected = joint_to_model[rig.joint_named(game.get::<Name>(joint)).unwrap()].translation.to_array();
        assert!(game.get::<GlobalTransform>(joint).translation().distance(expected.into()) < 1e-3);
    }
    let top = meshes.into_iter().flat_map(|mesh| game.drawn(mesh)).max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    assert!((1.5..1.75).contains(&top.y) && top.z > 0.3, "{top}");
}

#[test]
fn a_texture_beside_an_fbx_is_found_and_a_bad_file_fails_with_the_importers_message() {
    let mut game = Game::new();
    game.write("art/tile.fbx", include_bytes!("tile.fbx"));
    let body = import::read(samples().join("body.glb"), &default()).unwrap().value;
    game.write("art/textures/eye.png", &body.images[0].bytes);
    let _kept = game.load::<Gltf>("art/tile.fbx");
    assert!(game.server().get_handle::<Image>("art/tile.fbx#Texture0").is_some());

    let cut = &std::fs::read(samples().join("body.fbx")).unwrap()[..5000];
    game.write("cut.fbx", cut);
    let expected = import::from_bytes(cut, "cut.fbx", &import::MemoryFiles::default(), &default()).unwrap_err();
    assert!(game.try_load::<Gltf>("cut.fbx").unwrap_err().contains(&expected.diagnostic().message));
}
