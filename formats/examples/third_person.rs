//! A character that idles, walks and runs up a slope, looks at a bird, and puts on a jacket whose cords swing.
//!
//! ```sh
//! sinew build samples/game/sinew.toml
//! cargo run -p sinew-formats --features compressed-skins --example third_person -- samples/game/out/hero
//! ```

use std::error::Error;
use std::path::Path;

use sinew_formats::glam::{Affine3A, Vec2, Vec3};
use sinew_formats::locomotion::{BlendSpace, Gait, Playhead, Stride};
use sinew_formats::posing::{Aim, Feet, Ground, Poser};
use sinew_formats::{OwnedClip, OwnedOutfit, OwnedSkin, Pose, Rig, Travel};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// In seconds.
pub(crate) const FRAME: f32 = 1.0 / 60.0;
pub(crate) const BIRD: Vec3 = Vec3::new(9.0, 5.0, 22.0);

/// A hillside that rises towards +z, and a little towards +x.
pub(crate) fn ground_at(at: Vec3) -> Ground {
    Ground { height: 0.2 * at.z + 0.08 * at.x, normal: Vec3::new(-0.08, 1.0, -0.2).normalize() }
}

/// What a player's stick asks for at a time: metres a second, and radians a second to the left.
pub(crate) fn stick(clock: f32) -> (f32, f32) {
    let keys = [(1.0, 0.0), (2.0, 1.2), (4.0, 1.2), (6.0, 2.6), (8.0, 2.6), (11.0, 0.0)];
    let ramps =
        keys.windows(2).map(|it| (it[1].1 - it[0].1) * ((clock - it[0].0) / (it[1].0 - it[0].0)).clamp(0.0, 1.0));
    (ramps.sum(), if (3.0..5.0).contains(&clock) { 0.25 } else { 0.0 })
}

pub(crate) struct Hero {
    pub(crate) rig: Rig,
    clips: Vec<OwnedClip>,
    pub(crate) jacket: OwnedSkin,
    space: BlendSpace,
    look: Aim,
    // Each character has its own of the rest.
    playhead: Playhead,
    feet: Feet,
    pose: Pose,
    joint_to_model: Vec<Affine3A>,
    pub(crate) outfit: OwnedOutfit,
    pub(crate) model_to_world: Affine3A,
}

impl Hero {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let read = |name: &str| std::fs::read(folder.join(name)).map_err(|cause| format!("{name}: {cause}"));
        let rig = Rig::parse(&read("hero.rig")?)?;
        let skin = |name: &str| Result::Ok(OwnedSkin::parse(read(name)?, &rig)?);
        let mut outfit = OwnedOutfit::new(&rig);
        outfit.put_on(&skin("Body.skin")?)?;
        outfit.put_on(&skin("Trousers.skin")?)?;

        let clips = ["idle.clip", "walk.clip", "run.clip"].map(|name| Ok(OwnedClip::parse(read(name)?, &rig)?));
        let clips = clips.into_iter().collect::<Result<Vec<_>>>()?;
        let hips = rig.joint_with_role("hips").ok_or("the rig is no humanoid")?;
        // Each clip stands at its measured speed, so the space's parameter is the character's.
        let gaits = clips.iter().map(|clip| Gait::new(&rig, clip.get(), hips, Travel::Ground));
        let space = BlendSpace::new(gaits.map(|gait| (Vec2::X * gait.speed(), gait)))?;
        Ok(Self {
            jacket: skin("top.jacket.Jacket.skin")?,
            look: Aim::look(&rig).ok_or("the rig has no head")?,
            feet: Feet::new(&rig).ok_or("the rig has no legs")?,
            playhead: Playhead::new(&rig, &space),
            pose: Pose::new(&rig),
            joint_to_model: vec![Affine3A::IDENTITY; rig.joints().len()],
            model_to_world: Affine3A::IDENTITY,
            rig,
            clips,
            space,
            outfit,
        })
    }

    /// `interest` is how much it looks at the bird, from 0 to 1.
    pub(crate) fn advance(&mut self, (speed, turning): (f32, f32), interest: f32) -> Stride {
        let Self { rig, clips, pose, joint_to_model, model_to_world, .. } = self;
        let stride = self.space.advance(&mut self.playhead, Vec2::X * speed, FRAME, |clip| clips[clip].get(), pose);
        *model_to_world *= Affine3A::from_rotation_y(turning * FRAME) * stride.moved.to_affine();
        model_to_world.translation.y = ground_at(model_to_world.translation.into()).height;

        rig.local_to_model(pose, joint_to_model);
        let mut poser = Poser::new(rig, pose, joint_to_model);
        self.feet.update(&mut poser, *model_to_world, stride.planted, FRAME, |at| Some(ground_at(at)));
        self.look.at(&mut poser, model_to_world.inverse().transform_point3(BIRD), interest);
        self.outfit.with_mut(|outfit| outfit.update_with_springs(joint_to_model, *model_to_world, FRAME));
        stride
    }
}

fn main() -> Result<()> {
    let mut hero = Hero::load(std::env::args_os().nth(1).ok_or("usage: third_person FOLDER")?.as_ref())?;
    for frame in 0..12 * 60_u16 {
        let clock = f32::from(frame) * FRAME;
        if frame == 3 * 60 {
            hero.outfit.put_on(&hero.jacket)?;
        }
        let stride = hero.advance(stick(clock), clock - 8.0);
        // A game would draw each of `hero.outfit.get().parts()` here.
        for event in hero.playhead.spans().get(stride.leader).into_iter().flat_map(|&[from, to]| {
            hero.clips[stride.leader].get().events_crossed(from, to).filter(|event| event.name.ends_with("down"))
        }) {
            println!("{clock:5.2} s  at {:.2}  {}", hero.model_to_world.translation, event.name);
        }
    }
    Ok(())
}
