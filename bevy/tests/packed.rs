//! Packed characters, against the runtime used directly.

use bevy::camera::primitives::Aabb;
use bevy::prelude::*;
use sinew_bevy::runtime::shape::{Controls, Shape};
use sinew_bevy::runtime::skin::{Skinner, Skinning};
use sinew_bevy::runtime::{Clip, Pose, Rig, Skin, glam};
use sinew_bevy::{Character, ClipEvent, Figure, PackedClip, PackedRig, PackedSkin, Playback, Sliders, Travel};

use crate::game::{FRAME, Game};

const JACKET: &str = "hero/top.jacket.Jacket.skin";

fn spawn(game: &mut Game, parts: &[&str], clip: &str) -> Entity {
    let parts = Vec::from_iter(parts.iter().map(|part| game.load(part)));
    let hero = (Character::new(game.load("hero/hero.rig"), parts), Playback::of(game.load(clip)));
    let hero = game.app.world_mut().spawn(hero).id();
    game.app.update();
    hero
}

fn rig(game: &Game) -> Rig {
    Rig::parse(&game.read("hero/hero.rig")).unwrap()
}

fn sampled(game: &Game, clip: &str, seconds: f32) -> Pose {
    let (rig, bytes) = (rig(game), game.read(clip));
    let mut pose = Pose::new(&rig);
    Clip::parse(&bytes, &rig).unwrap().sample(seconds.into(), &mut pose);
    pose
}

/// The largest difference between any element of a joint's matrix in Bevy and in the runtime.
fn gap(game: &Game, hero: Entity, pose: &Pose) -> f32 {
    let rig = rig(game);
    let mut joint_to_model = vec![glam::Affine3A::IDENTITY; rig.joints().len()];
    rig.local_to_model(pose, &mut joint_to_model);
    let gaps = rig.joints().iter().zip(joint_to_model).flat_map(|(joint, joint_to_model)| {
        let found = game.get::<GlobalTransform>(game.get::<Figure>(hero).joint(&joint.name).unwrap()).affine();
        let found = (game.get::<GlobalTransform>(hero).affine().inverse() * found).to_cols_array();
        found.into_iter().zip(joint_to_model.to_cols_array()).map(|(found, expected)| (found - expected).abs())
    });
    gaps.max_by(f32::total_cmp).unwrap()
}

fn triangles(game: &Game, hero: Entity, part: &str) -> usize {
    let own = game.get::<Figure>(hero).meshes().filter(|&mesh| game.get::<Name>(mesh).as_str() == part);
    own.map(|mesh| game.mesh(mesh).indices().unwrap().len() / 3).sum()
}

#[test]
fn joints_are_the_runtimes_through_a_clip_and_a_fade() {
    let mut game = Game::with_hero();
    let hero = spawn(&mut game, &["hero/Body.skin"], "hero/walk.clip");
    *game.change::<Transform>(hero) = Transform::from_xyz(3.0, 1.0, -2.0).with_rotation(Quat::from_rotation_y(1.0));
    game.play(96);
    assert!(gap(&game, hero, &sampled(&game, "hero/walk.clip", 1.5)) < 1e-5);
    assert!(gap(&game, hero, &sampled(&game, "hero/walk.clip", 1.5 + FRAME)) > 1e-2);

    let run = game.load("hero/run.clip");
    game.change::<Playback>(hero).play(run, 0.5);
    game.play(16);
    let mut halfway = sampled(&game, "hero/walk.clip", 1.75);
    halfway.blend(&sampled(&game, "hero/run.clip", 0.25), 0.5, None);
    assert!(gap(&game, hero, &halfway) < 1e-4);
    game.play(32);
    assert!(gap(&game, hero, &sampled(&game, "hero/run.clip", 0.75)) < 1e-5);
}

#[test]
fn vertices_are_the_runtimes_under_sliders_and_stay_in_their_bounds() {
    let mut game = Game::with_hero();
    let hero = spawn(&mut game, &["hero/Body.skin"], "hero/walk.clip");
    let mut sliders = Sliders::of(game.load("hero/hero.shape"));
    sliders.values.extend([("stout".into(), 0.7), ("arm".into(), 1.0)]);
    game.app.world_mut().entity_mut(hero).insert(sliders);
    game.play(16);

    let (rig, body) = (rig(&game), game.read("hero/Body.skin"));
    let (body, shape) = (Skin::parse(&body, &rig).unwrap(), Shape::parse(&game.read("hero/hero.shape"), &rig).unwrap());
    let (mut controls, mut joint_to_model) = (Controls::new(&rig), vec![glam::Affine3A::IDENTITY; rig.joints().len()]);
    let values = Vec::from_iter(shape.sliders().iter().map(|slider| if slider.name == "arm" { 1.0 } else { 0.7 }));
    shape.set_controls(&values, &mut controls);
    controls.local_to_model(&sampled(&game, "hero/walk.clip", 0.25), &mut joint_to_model);
    let mut mesh_to_model = vec![glam::Affine3A::IDENTITY; body.bindings.len()];
    body.skinning_matrices(&joint_to_model, &mut mesh_to_model);
    let mut skinner = Skinner::new(&body);
    let weights = body.morphs.iter().map(|morph| if morph.name == "stout" { 0.7 } else { 0.0 });
    skinner.pose(Skinning::Linear, &mesh_to_model, weights);

    let meshes = Vec::from_iter(game.get::<Figure>(hero).meshes());
    assert_eq!(meshes.len(), skinner.vertices().len());
    for (mesh, expected) in meshes.into_iter().zip(skinner.vertices()) {
        let (drawn, bounds) = (game.drawn(mesh), game.get::<Aabb>(mesh));
        assert_eq!(drawn.len(), expected.positions.len());
        for (drawn, expected) in drawn.into_iter().zip(&expected.positions) {
            assert!(drawn.distance(expected.to_array().into()) < 1e-4, "{drawn} against {expected}");
            assert!((Vec3A::from(drawn) - bounds.center).abs().cmple(bounds.half_extents + 1e-4).all());
        }
    }
}

#[test]
fn root_motion_moves_the_entity_at_the_speed_asked_for_and_each_step_sounds_once() {
    let mut game = Game::with_hero();
    let hero = spawn(&mut game, &[], "hero/idle.clip");
    let clips = ["idle", "walk", "run"].map(|name| game.load(&format!("hero/{name}.clip")));
    game.change::<Transform>(hero).rotate_y(std::f32::consts::FRAC_PI_2);
    let mut playback = game.change::<Playback>(hero);
    playback.blend_by_speed(clips, 0.0);
    (playback.position.x, playback.root_motion) = (1.8, Some(Travel::Ground));
    let mut landings = Vec::new();
    for _ in 0..10 * 64 {
        game.play(1);
        let mut events = game.app.world_mut().resource_mut::<Messages<ClipEvent>>();
        landings.extend(events.drain().filter(|event| event.entity == hero && event.name.ends_with("down")));
    }
    let at = game.get::<Transform>(hero).translation;
    assert!(at.distance(Vec3::X * 18.0) < 0.1, "{at}");
    assert!(landings.len() > 15 && landings.windows(2).all(|two| two[0].name != two[1].name), "{landings:?}");

    game.change::<Playback>(hero).moves_entity = false;
    game.play(1);
    assert_eq!(game.get::<Transform>(hero).translation, at);
    assert!(game.get::<Playback>(hero).moved().translation.z > FRAME);
}

#[test]
fn a_part_hides_the_body_while_it_is_worn_and_leaves_nothing_behind() {
    let mut game = Game::with_hero();
    let [hero, twin] = [(); 2].map(|()| spawn(&mut game, &["hero/Body.skin"], "hero/walk.clip"));
    let (bare, children) = (triangles(&game, hero, "Body"), game.get::<Children>(hero).len());
    let handles =
        |game: &Game, of| Vec::from_iter(game.get::<Figure>(of).meshes().map(|it| game.get::<Mesh3d>(it).id()));
    assert_eq!(handles(&game, hero), handles(&game, twin));
    let grip = game.get::<Figure>(hero).socket("grip").unwrap();
    let sword = game.app.world_mut().spawn((Transform::IDENTITY, ChildOf(grip))).id();

    let jacket = game.load(JACKET);
    game.change::<Character>(hero).parts.push(jacket);
    game.play(30);
    assert!(triangles(&game, hero, "Jacket") > 0 && triangles(&game, hero, "Body") < bare);
    assert_eq!(triangles(&game, twin, "Body"), bare);
    let place = |game: &Game, entity| game.get::<GlobalTransform>(entity).translation();
    let joint = |game: &Game, name| place(game, game.get::<Figure>(hero).joint(name).unwrap());
    assert!(joint(&game, "hood").distance(joint(&game, "neck")) < 0.2);

    game.change::<Character>(hero).parts.pop();
    game.play(1);
    assert_eq!((triangles(&game, hero, "Body"), game.get::<Children>(hero).len()), (bare, children));
    assert!(place(&game, sword).distance(joint(&game, "rightHand")) < 1e-5);
}

#[test]
fn a_character_takes_up_files_that_were_reloaded() {
    let mut game = Game::with_hero();
    let hero = spawn(&mut game, &["hero/Body.skin", "hero/Trousers.skin"], "hero/walk.clip");
    let hand = game.get::<Figure>(hero).joint("hand_l").unwrap();
    game.play(16);
    game.write("hero/walk.clip", &game.read("hero/run.clip"));
    game.write("hero/Trousers.skin", &game.read(JACKET));
    let old_rig: *const Rig = game.get::<Figure>(hero).rig();
    ["hero/walk.clip", "hero/Trousers.skin", "hero/hero.rig"].into_iter().for_each(|name| game.server().reload(name));
    game.wait(|world| {
        let figure = world.get::<Figure>(hero).unwrap();
        world.resource::<Assets<PackedClip>>().iter().any(|(_, clip)| clip.get().name() == "run")
            && figure.outfit().parts().iter().any(|part| part.skin().name == "Jacket")
            && !std::ptr::eq(figure.rig(), old_rig)
    });
    assert!(gap(&game, hero, &sampled(&game, "hero/run.clip", 0.25)) < 1e-5);
    assert!(triangles(&game, hero, "Jacket") > 0 && triangles(&game, hero, "Trousers") == 0);
    assert_eq!(game.get::<Figure>(hero).joint("hand_l"), Some(hand));
}

#[test]
fn a_bad_file_fails_its_asset_with_the_cause_and_the_rest_plays_on() {
    let mut game = Game::with_hero();
    let mut flipped = game.read(JACKET);
    flipped[1000] ^= 1;
    game.write("hero/flipped.skin", &flipped);
    game.write("hero/cut.rig", &game.read("hero/hero.rig")[..100]);
    game.write("alone/walk.clip", &game.read("hero/walk.clip"));
    let expected = Skin::parse(&flipped, &rig(&game)).unwrap_err().to_string();
    assert!(game.try_load::<PackedSkin>("hero/flipped.skin").unwrap_err().contains(&expected));
    assert!(game.try_load::<PackedRig>("hero/cut.rig").unwrap_err().contains("100"));
    assert!(game.try_load::<PackedClip>("alone/walk.clip").unwrap_err().contains("`.rig` file"));

    // As `sinew pack` names it: after the input, and not the folder.
    game.write("other/body #2.rig", &game.read("hero/hero.rig"));
    game.write("other/walk.clip", &game.read("hero/walk.clip"));
    let hero = spawn(&mut game, &["hero/Body.skin"], "other/walk.clip");
    let (part, clip) = (game.server().load("hero/flipped.skin"), game.server().load("alone/walk.clip"));
    game.change::<Character>(hero).parts.push(part);
    game.change::<Playback>(hero).play(clip, 0.1);
    game.play(16);
    assert!(gap(&game, hero, &sampled(&game, "hero/walk.clip", 0.25)) < 1e-5);
    assert!(triangles(&game, hero, "Body") > 0);
}
