//! Reads and writes the `.pair` file.

use glam::{DVec2, DVec3};

use super::{
    Criterion, Interaction, Movement, Placement, Role, RootPath, Set, Track, Warp, WarpParts, WarpPoint, Window,
};
use crate::FileKind;
use crate::bytes::{Reader, Writer};
use crate::container::{FileWriter, Sections, Tag};
use crate::error::{Error, Result};

const HEAD: Tag = *b"HEAD";
const POINTS: Tag = *b"PNTS";
const SETS: Tag = *b"SETS";

impl Interaction {
    /// Loads a `.pair` file. The bytes are not needed afterwards.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::Interaction, &[HEAD, POINTS, SETS])?;
        let mut head = sections.reader(HEAD)?;
        let primary = head.count()?;
        let roles = head.list(|reader| {
            let (name, rig) = (reader.text()?.to_owned(), reader.text()?.to_owned());
            Ok(Role { name, rig, root_to_actor: read_placement(reader)? })
        })?;
        let points = sections.list(POINTS, |reader| {
            let (name, role) = (reader.text()?.to_owned(), reader.count()?);
            let (other, [fraction]) = (reader.index()?, read_numbers(reader)?);
            Ok(WarpPoint { name, role, towards: other.map(|other| (other, fraction)) })
        })?;
        let sets = sections.list(SETS, |reader| {
            let (name, [weight]) = (reader.text()?.to_owned(), read_numbers(reader)?);
            Ok(Set { name, weight, point_to_root: reader.list(read_placement)?, tracks: reader.list(read_track)? })
        })?;
        Self::new(roles, primary, points, sets)
    }

    /// The interaction as a `.pair` file. Fails if a number is too large for one.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut file = FileWriter::new(FileKind::Interaction);
        file.section(HEAD, |out| {
            out.count(self.primary()).list(self.roles(), |out, role| {
                write_placement(out.text(&role.name).text(&role.rig), &role.root_to_actor)
            })
        });
        file.list(POINTS, self.warp_points(), |out, point| {
            let (other, fraction) = point.towards.unzip();
            write_numbers(out.text(&point.name).count(point.role).index(other), [fraction.unwrap_or(0.0)])
        });
        file.list(SETS, self.sets(), |out, set| {
            write_numbers(out.text(&set.name), [set.weight])
                .list(&set.point_to_root, write_placement)
                .list(&set.tracks, write_track)
        });
        let bytes = file.finish()?;
        Self::parse(&bytes).map(|_| bytes)
    }
}

fn read_numbers<const N: usize>(reader: &mut Reader) -> Result<[f64; N]> {
    Ok(reader.floats()?.map(f64::from))
}

fn write_numbers<const N: usize>(out: &mut Writer, numbers: [f64; N]) -> &mut Writer {
    out.floats(&numbers.map(|number| number as f32))
}

fn read_placement(reader: &mut Reader) -> Result<Placement> {
    read_numbers(reader).map(|[x, y, z, yaw]| Placement { position: DVec3::new(x, y, z), yaw })
}

fn write_placement<'w>(out: &'w mut Writer, placement: &Placement) -> &'w mut Writer {
    write_numbers(out, placement.position.extend(placement.yaw).to_array())
}

fn read_track(reader: &mut Reader) -> Result<Track> {
    let (clip, clip_to_scene, ignores_collisions) =
        (reader.text()?.to_owned(), read_placement(reader)?, reader.flag()?);
    let movement = reader.choice(&[Movement::Unchanged, Movement::Walking, Movement::Flying])?;
    let path = RootPath::new(reader.f64()?, reader.list(read_placement)?)?;
    let criteria = reader.list(read_criterion)?;
    let windows = reader.list(|reader| {
        let (point, window) = (reader.count()?, reader.f64()?..reader.f64()?);
        let parts = WarpParts { ground: reader.flag()?, height: reader.flag()?, facing: reader.flag()? };
        Ok(Window { point, warp: Warp::new(&path, window, parts)? })
    })?;
    Ok(Track { clip, clip_to_scene, path, criteria, windows, ignores_collisions, movement })
}

fn write_track<'w>(out: &'w mut Writer, track: &Track) -> &'w mut Writer {
    write_placement(out.text(&track.clip), &track.clip_to_scene);
    out.u8(track.ignores_collisions.into()).u8(track.movement as u8);
    out.f64(track.path.duration()).list(track.path.keys(), write_placement).list(&track.criteria, write_criterion);
    out.list(&track.windows, |out, Window { point, warp }| {
        let WarpParts { ground, height, facing } = warp.parts();
        out.count(*point).f64(warp.window().start).f64(warp.window().end).raw(&[ground, height, facing].map(u8::from))
    })
}

fn read_criterion(reader: &mut Reader) -> Result<Criterion> {
    let (kind, [first, second]) = (reader.u8()?, read_numbers(reader)?);
    Ok(match kind {
        0 => Criterion::Distance { least: first, most: second },
        1 => Criterion::ConeFromPrimary { offset: first, half_angle: second },
        2 => Criterion::ConeToPrimary { offset: first, half_angle: second },
        3 => Criterion::Facing { angle: first, tolerance: second },
        4 => {
            let corners = reader.list(|reader| read_numbers(reader).map(DVec2::from_array))?;
            Criterion::Area { corners, bottom: first, top: second }
        }
        5 => Criterion::Custom(reader.text()?.to_owned()),
        _ => return Err(Error::Malformed("a code has no meaning")),
    })
}

fn write_criterion<'w>(out: &'w mut Writer, criterion: &Criterion) -> &'w mut Writer {
    match *criterion {
        Criterion::Distance { least, most } => write_numbers(out.u8(0), [least, most]),
        Criterion::ConeFromPrimary { offset, half_angle } => write_numbers(out.u8(1), [offset, half_angle]),
        Criterion::ConeToPrimary { offset, half_angle } => write_numbers(out.u8(2), [offset, half_angle]),
        Criterion::Facing { angle, tolerance } => write_numbers(out.u8(3), [angle, tolerance]),
        Criterion::Area { ref corners, bottom, top } => {
            write_numbers(out.u8(4), [bottom, top]).list(corners, |out, corner| write_numbers(out, corner.to_array()))
        }
        Criterion::Custom(ref name) => write_numbers(out.u8(5), [0.0; 2]).text(name),
    }
}
