//! Files of format version 1, which must play the same for ever. They hold `scenes::character`, looping, with a
//! socket and a cape.
//!
//! The reader here follows the specs in `formats/`, and shares no code with the runtime.

use sinew_core::glam::{DAffine3, DQuat, DVec3, DVec4};
use sinew_formats::{Clip, Outfit, Pose, Rig, Skin};
use support::packing::{BOUND, character};

pub(super) const RIG: &[u8] = include_bytes!("../../../tests/frozen/version-1/character/rig.rig");
const SKIN: &[u8] = include_bytes!("../../../tests/frozen/version-1/character/Body.skin");
const CAPE: &[u8] = include_bytes!("../../../tests/frozen/version-1/character/Cape.skin");
const CLIP: &[u8] = include_bytes!("../../../tests/frozen/version-1/character/Wave.clip");

/// An offset in a file, in bits.
pub(super) struct Cursor(&'static [u8], usize);

impl Cursor {
    pub(super) fn section(file: &'static [u8], tag: &[u8]) -> Self {
        let mut cursor = Self(file, 8 * 16);
        loop {
            let (found, length) = ((cursor.bits(32) as u32).to_le_bytes(), cursor.bits(32));
            if found == tag {
                return cursor;
            }
            cursor.1 += 8 * length.next_multiple_of(4);
        }
    }

    pub(super) fn bits(&mut self, width: usize) -> usize {
        self.1 += width;
        (self.1 - width..self.1).rev().fold(0, |number, at| number << 1 | usize::from(self.0[at / 8] >> (at % 8) & 1))
    }

    fn signed(&mut self, width: usize) -> f64 {
        let (number, values) = (self.bits(width) as f64, 2_f64.powi(width as i32));
        if number >= values / 2.0 { number - values } else { number }
    }

    pub(super) fn count(&mut self) -> usize {
        self.bits(7) + if self.bits(1) == 1 { 128 * self.count() } else { 0 }
    }

    pub(super) fn skip_text(&mut self) {
        let bytes = self.count();
        self.1 += 8 * bytes;
    }

    pub(super) fn floats<const N: usize>(&mut self) -> [f64; N] {
        [(); N].map(|()| f32::from_bits(self.bits(32) as u32).into())
    }

    fn stream(&mut self) -> Vec<Vec<f64>> {
        let (format, components, bytes) = (self.bits(8), self.bits(8), self.count());
        self.1 = self.1.next_multiple_of(32);
        let size = [4, 2, 2, 1, 2, 4][format];
        let mut number = || match format {
            0 => self.floats::<1>()[0],
            1 => self.bits(16) as f64 / 65535.0,
            2 => self.signed(16) / 32767.0,
            _ => self.bits(8 * size) as f64,
        };
        (0..bytes / size / components).map(|_| (0..components).map(|_| number()).collect()).collect()
    }
}

/// The eigenvectors come from power iteration, largest first.
fn basis(frames: usize) -> Vec<Vec<f64>> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let unit = |v: Vec<f64>| v.iter().map(|x| x * v[0].signum() / dot(&v, &v).sqrt()).collect::<Vec<_>>();
    let mut found =
        vec![unit(vec![1.0; frames]), unit((0..frames).map(|f| (frames - 1) as f64 - 2.0 * f as f64).collect())];
    while found.len() < frames {
        let vector = (0..2000).fold((0..frames).map(|f| 1.0 / (1.0 + f as f64)).collect(), |v: Vec<f64>, _| {
            let mut next = vec![0.0; frames];
            for (i, three) in v.windows(3).enumerate() {
                (0..3).for_each(|n| next[i + n] += [1.0, -2.0, 1.0][n] * dot(three, &[1.0, -2.0, 1.0]));
            }
            for other in &found {
                let along = dot(&next, other);
                next.iter_mut().zip(other).for_each(|(x, other)| *x -= along * other);
            }
            unit(next)
        });
        found.insert(2, vector);
    }
    found
}

/// For each frame, each group's eight values in steps.
fn read_blocks(frames: usize, block_frames: usize, groups: usize) -> Vec<Vec<Vec<f64>>> {
    let (mut keys, mut values) = (Cursor::section(CLIP, b"KEYS"), vec![vec![vec![0.0; 8]; groups]; frames]);
    for block in values.chunks_mut(block_frames) {
        let (code, basis) = (keys.bits(8), basis(block.len()));
        let gain = (1.0 + (code % 32) as f64 / 32.0) * 2_f64.powi(code as i32 / 32 - 6);
        for group in 0..groups {
            let codes: Vec<_> = (0..block.len().next_multiple_of(2)).map(|_| keys.bits(4)).collect();
            for (code, vector) in codes.into_iter().zip(&basis) {
                let width = if code == 15 { keys.bits(8) } else { code };
                for lane in 0..8 {
                    let coefficient = keys.signed(width) * gain;
                    block.iter_mut().zip(vector).for_each(|(frame, weight)| frame[group][lane] += coefficient * weight);
                }
            }
        }
    }
    values
}

/// Reads the tracks, evaluating them on one frame.
struct Tracks {
    bits: Cursor,
    step: i32,
    unassigned: Vec<Vec<f64>>,
}

impl Tracks {
    fn constants(&mut self, count: usize) -> DVec3 {
        let (width, mut value) = (self.bits.bits(5), DVec3::ZERO);
        if width > 0 {
            let unit = 2_f64.powi(self.bits.bits(6) as i32 - 40);
            (0..count).for_each(|axis| value[axis] = self.bits.signed(width) * unit);
        }
        value
    }

    fn channel(&mut self) -> f64 {
        let group = self.bits.bits((self.unassigned.len() as f64).log2().ceil() as usize);
        let ones = (0..).take_while(|_| self.bits.bits(1) == 1).count();
        let folded = (self.bits.bits(ones + 2) + (4 << ones) - 4) as i32;
        self.step += if folded % 2 == 0 { folded / 2 } else { -(folded + 1) / 2 };
        self.unassigned[group].remove(0) * (1.0 + f64::from(self.step % 4) / 4.0) * 2_f64.powi(self.step / 4 - 48)
    }

    fn channels(&mut self, count: usize) -> DVec3 {
        let values = [0, 1, 2].map(|axis| (axis < count && self.bits.bits(1) == 1).then(|| self.channel()));
        self.bits.bits(usize::from(values != [None; 3]));
        values.map(Option::unwrap_or_default).into()
    }

    fn rotation(&mut self, rest: DQuat) -> DQuat {
        let q = |p: DVec3| DQuat::from_vec4((2.0 * p).extend(1.0 - p.dot(p)) / (1.0 + p.dot(p)));
        match self.bits.bits(2) {
            0 => rest,
            3 => (DQuat::from_vec4(DVec4::from([(); 4].map(|()| self.channel()))).normalize(), self.bits.bits(1)).0,
            kind => {
                let (centre, axes) = (self.constants(3), if kind == 2 { self.constants(3) } else { DVec3::ZERO });
                rest * q(centre) * q(axes) * q(self.channels(3)) * q(axes).inverse()
            }
        }
    }

    fn vector(&mut self, count: usize) -> DVec3 {
        if self.bits.bits(1) == 0 {
            return DVec3::ZERO;
        }
        let (constants, uniform) = (self.constants(count), count == 3 && self.bits.bits(1) == 1);
        constants + if uniform { DVec3::splat(self.channels(1).x) } else { self.channels(count) }
    }
}

/// For each frame, every joint's model matrix, and how far the one morph weight is from rest.
fn read_poses() -> Vec<(Vec<DAffine3>, f64)> {
    let mut head = Cursor::section(CLIP, b"HEAD");
    head.1 += 64;
    head.skip_text();
    head.1 += 3 * 64;
    let frames = read_blocks(head.count(), head.bits(8), head.count());
    let pose = |unassigned| {
        let (mut tracks, mut rig) =
            (Tracks { bits: Cursor(CLIP, head.1), step: 140, unassigned }, Cursor::section(RIG, b"JNTS"));
        let mut joint_to_model = Vec::<DAffine3>::new();
        for _ in 0..rig.count() {
            rig.skip_text();
            let parent = rig.count().checked_sub(1).map_or(DAffine3::IDENTITY, |parent| joint_to_model[parent]);
            let (translation, rotation, scale, _kind) = (rig.floats(), rig.floats(), rig.floats(), rig.bits(8));
            rig.skip_text();
            let rotation = tracks.rotation(DQuat::from_array(rotation));
            let (translation, scale) =
                (DVec3::from(translation) + tracks.vector(3), DVec3::from(scale) + tracks.vector(3));
            joint_to_model.push(parent * DAffine3::from_scale_rotation_translation(scale, rotation, translation));
        }
        (joint_to_model, tracks.vector(1).x)
    };
    frames.into_iter().map(pose).collect()
}

fn read_vertices(joint_to_model: &[DAffine3], morph_weight: f64) -> Vec<DVec3> {
    let mut bind = Cursor::section(SKIN, b"BIND");
    let mut matrices = Vec::new();
    for _ in 0..bind.count() {
        matrices.push(joint_to_model[bind.count()] * DAffine3::from_cols_array(&bind.floats()));
        let _bounds = (bind.bits(8) == 1).then(|| bind.floats::<6>());
    }
    let mut prim = Cursor::section(SKIN, b"PRIM");
    let (_primitives, _topology, _material) = (prim.count(), prim.bits(8), prim.count());
    let (scale, offset, _indices) = (DVec3::from(prim.floats()), DVec3::from(prim.floats()), prim.stream());
    let _lods: Vec<_> = (0..prim.count()).map(|_| (prim.floats::<1>(), prim.stream())).collect();
    let attributes: Vec<_> = (0..prim.count()).map(|_| (prim.bits(8), prim.stream())).collect();
    let mut positions: Vec<_> = attributes[0].1.iter().map(|it| DVec3::from_slice(it) * scale + offset).collect();
    let (_targets, moved, _attributes, _position) = (prim.count(), prim.stream(), prim.count(), prim.bits(8));
    for (vertex, delta) in moved.iter().zip(prim.stream()) {
        positions[vertex[0] as usize] += DVec3::from_slice(&delta) * morph_weight;
    }
    let all = |kind, vertex: usize| attributes.iter().filter(move |it| it.0 == kind).flat_map(move |it| &it.1[vertex]);
    let skinned = |(vertex, position)| {
        all(5, vertex)
            .zip(all(6, vertex))
            .map(|(&joint, &weight)| matrices[joint as usize].transform_point3(position) * weight)
            .sum::<DVec3>()
    };
    positions.into_iter().enumerate().map(skinned).collect()
}

#[test]
fn a_reader_written_from_the_specs_agrees_with_the_source_and_the_runtime() {
    let (scene, rig, poses) = (character(), Rig::parse(RIG).unwrap(), read_poses());
    let (clip, mut pose) = (Clip::parse(CLIP, &rig).unwrap(), Pose::new(&rig));
    assert_eq!((poses.len(), Skin::parse(SKIN, &rig).unwrap().materials[0].name), (40, "Cloth"));
    for ((joint_to_model, morph), seconds) in poses.iter().zip(scene.clips[0].frame_times()) {
        let mut played = [sinew_core::glam::Affine3A::IDENTITY; 6];
        clip.sample(seconds, &mut pose);
        rig.local_to_model(&pose, &mut played);
        assert!(played.iter().zip(joint_to_model).all(|(played, &read)| played.as_daffine3().abs_diff_eq(read, 1e-5)));

        let source = scene.pose_at(&scene.clips[0], seconds);
        let wanted = scene.posed_vertices(5, &source, &scene.node_to_world(&source));
        let found = read_vertices(joint_to_model, f64::from(rig.morph_slots()[0].rest) + morph);
        assert!(
            found.len() == 12 && wanted.iter().zip(found).all(|(a, b)| a.distance(b) < 2.0 * BOUND),
            "at {seconds} s"
        );
    }
}

#[test]
fn and_on_the_sockets_the_loop_the_covers_and_the_levels_of_detail() {
    let rig = Rig::parse(RIG).unwrap();
    let mut sock = Cursor::section(RIG, b"sock");
    let (sockets, (), joint, translation) = (sock.count(), sock.skip_text(), sock.count(), sock.floats());
    assert_eq!((sockets, joint, translation), (1, 3, [0.0, 0.5, 0.25]));
    assert_eq!(rig.socket_named("grip").unwrap().socket_to_joint.translation.as_dvec3(), translation.into());
    assert!(Cursor::section(CLIP, b"loop").1 <= 8 * CLIP.len() && Clip::parse(CLIP, &rig).unwrap().loops());

    let levels = |file| {
        let mut prim = Cursor::section(file, b"PRIM");
        let _before = (prim.count(), prim.bits(8), prim.count(), prim.floats::<6>());
        let mut levels = vec![prim.stream()];
        (0..prim.count()).for_each(|_| levels.push((prim.floats::<1>(), prim.stream()).1));
        levels.into_iter().map(|level| level.iter().map(|it| it[0] as u32).collect()).collect::<Vec<Vec<_>>>()
    };
    let mut covr = Cursor::section(CAPE, b"covr");
    let _before = (covr.count(), covr.skip_text(), covr.bits(32));
    let is_hidden: Vec<_> =
        (0..covr.count()).flat_map(|_| [vec![false; covr.count()], vec![true; covr.count()]].concat()).collect();
    let body = levels(SKIN).remove(0);
    let left = body.chunks(3).enumerate().filter(|&(triangle, _)| is_hidden.get(triangle) != Some(&true));
    let left: Vec<_> = left.flat_map(|(_, corners)| corners.to_vec()).collect();
    assert!(left.len() == 3 * 6 && left.iter().all(|&vertex| vertex < 8), "the cape hides the top four triangles");

    let mut outfit = Outfit::new(&rig);
    [SKIN, CAPE].into_iter().for_each(|file| outfit.put_on(&Skin::parse(file, &rig).unwrap()).unwrap());
    let shown = |part: usize, level| outfit.parts()[part].visible_indices(0, level).integers().collect::<Vec<_>>();
    assert_eq!((shown(0, 0), vec![shown(1, 0), shown(1, 1)]), (left, levels(CAPE)));
}
