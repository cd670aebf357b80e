//! Springs as a section of a `.skin` file.

use super::{Collider, Link, Settings, Shape, Spring, SpringJoint, Springs};
use crate::bytes::{Reader, Writer};
use crate::error::{Error, Result, require};

impl Springs {
    pub(crate) fn read(mut reader: Reader) -> Result<Self> {
        let colliders = reader.list(read_collider)?;
        Ok(Self { colliders, springs: reader.list(read_spring)? })
    }

    pub(crate) fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        out.list(&self.colliders, write_collider).list(&self.springs, write_spring)
    }

    pub(crate) fn check(&self, joint_count: usize) -> Result<()> {
        require(self.colliders.iter().all(|it| it.joint < joint_count), "a collider's joint does not exist")?;
        self.springs.iter().try_for_each(|spring| {
            let linked = spring.links.iter().flat_map(|link| link.joints);
            let mut joints = spring.joints.iter().map(|it| it.joint).chain(spring.center).chain(linked);
            require(joints.all(|joint| joint < joint_count), "a spring's joint does not exist")?;
            require(spring.colliders.iter().all(|&it| it < self.colliders.len()), "a collider does not exist")
        })
    }
}

fn read_collider(reader: &mut Reader) -> Result<Collider> {
    let joint = reader.count()?;
    let shape = match reader.u8()? {
        0 => Shape::Sphere { center: reader.vec3()?, radius: reader.f32()?, inside: reader.flag()? },
        1 => Shape::Capsule { ends: [reader.vec3()?, reader.vec3()?], radius: reader.f32()?, inside: reader.flag()? },
        2 => Shape::Plane { point: reader.vec3()?, normal: reader.vec3()? },
        _ => return Err(Error::Malformed("a collider's shape is unknown")),
    };
    Ok(Collider { joint, shape })
}

fn write_collider<'w>(out: &'w mut Writer, collider: &Collider) -> &'w mut Writer {
    out.count(collider.joint);
    match collider.shape {
        Shape::Sphere { center, radius, inside } => out.u8(0).floats(center.extend(radius).as_ref()).u8(inside.into()),
        Shape::Capsule { ends: [start, end], radius, inside } => {
            out.u8(1).floats(start.as_ref()).floats(end.extend(radius).as_ref()).u8(inside.into())
        }
        Shape::Plane { point, normal } => out.u8(2).floats(point.as_ref()).floats(normal.as_ref()),
    }
}

fn read_spring(reader: &mut Reader) -> Result<Spring> {
    Ok(Spring {
        name: reader.text()?.to_owned(),
        center: reader.index()?,
        air_drag: reader.f32()?,
        colliders: reader.list(Reader::count)?,
        joints: reader.list(|reader| {
            let (joint, tail, [stiffness, drag, radius, gravity]) = (reader.count()?, reader.vec3()?, reader.floats()?);
            let settings = Settings { stiffness, drag, radius, gravity, gravity_direction: reader.vec3()? };
            Ok(SpringJoint { joint, tail, settings })
        })?,
        links: reader.list(|reader| {
            Ok(Link { joints: [reader.count()?, reader.count()?], radius: reader.f32()?, max_stretch: reader.f32()? })
        })?,
    })
}

fn write_spring<'w>(out: &'w mut Writer, spring: &Spring) -> &'w mut Writer {
    out.text(&spring.name).index(spring.center).floats(&[spring.air_drag]);
    out.list(&spring.colliders, |out, &collider| out.count(collider));
    out.list(&spring.joints, |out, SpringJoint { joint, tail, settings }| {
        let Settings { stiffness, drag, radius, gravity, gravity_direction } = *settings;
        out.count(*joint).floats(tail.as_ref()).floats(&[stiffness, drag, radius, gravity]);
        out.floats(gravity_direction.as_ref())
    });
    out.list(&spring.links, |out, it| out.count(it.joints[0]).count(it.joints[1]).floats(&[it.radius, it.max_stretch]))
}
