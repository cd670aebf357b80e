//! A mesh's faces: its triangles, or the polygons that they were cut from.

use sinew_core::model::{Mesh, Primitive};

/// Per primitive, the vertices of each face.
pub(super) type Faces<'a> = Vec<Vec<&'a [u32]>>;

pub(super) fn of(mesh: &Mesh, keeps_polygons: bool) -> Faces<'_> {
    mesh.primitives.iter().map(|primitive| of_primitive(primitive, keeps_polygons)).collect()
}

/// A polygon stands where its first triangle does.
fn of_primitive(primitive: &Primitive, keeps_polygons: bool) -> Vec<&[u32]> {
    let triangles = primitive.triangles();
    if !keeps_polygons || primitive.polygons.is_empty() {
        return triangles.iter().map(|triangle| &triangle[..]).collect();
    }
    let mut polygons_at = vec![Vec::new(); primitive.positions.len()];
    for (index, outline) in primitive.polygons.iter().enumerate() {
        outline
            .iter()
            .for_each(|&vertex| polygons_at.get_mut(vertex as usize).into_iter().for_each(|own| own.push(index)));
    }
    let mut missing: Vec<_> = primitive.polygons.iter().map(|outline| outline.len() - 2).collect();
    let owners = triangles.iter().map(|triangle| {
        let has_all = |&&polygon: &&usize| {
            missing[polygon] > 0 && triangle.iter().all(|&it| polygons_at[it as usize].contains(&polygon))
        };
        let owner = *polygons_at[triangle[0] as usize].iter().find(has_all)?;
        missing[owner] -= 1;
        Some(owner)
    });
    let (owners, mut is_written): (Vec<_>, _) = (owners.collect(), vec![false; missing.len()]);
    let faces =
        triangles.iter().zip(owners).filter_map(|(triangle, owner)| match owner.filter(|&it| missing[it] == 0) {
            Some(polygon) => {
                (!std::mem::replace(&mut is_written[polygon], true)).then(|| &primitive.polygons[polygon][..])
            }
            None => Some(&triangle[..]),
        });
    faces.collect()
}
