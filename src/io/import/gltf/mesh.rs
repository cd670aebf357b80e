//! Meshes, their primitives and their morph targets.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3, Vec4};
use sinew_core::diagnostic::{Diagnostic, Result, listed};
use sinew_core::geometry::weights::{is_invalid, is_unnormalised};
use sinew_core::model::{Influence, Influences, Json, Mesh, Morph, MorphDeltas, Primitive, Topology, name_or_number};
use sinew_core::numbering::distinct;

use super::accessor::{Number, grouped};
use super::buffers::LoadedDocument;
use super::draco::Draco;
use super::extensions::VARIANTS;
use super::schema::{self, item, malformed, name_of};

/// The accessors that give several primitives their positions.
pub(super) fn shared_positions(document: &schema::Document) -> BTreeSet<usize> {
    let mut seen = BTreeSet::new();
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    primitives
        .filter_map(|it| it.attributes.get("POSITION").copied())
        .filter(|&accessor| !seen.insert(accessor))
        .collect()
}

pub(super) fn has_same_vertices(a: &schema::Primitive, b: &schema::Primitive) -> bool {
    let is_plain = |it: &schema::Primitive| it.indices.is_some() && !super::draco::will_decode(it);
    is_plain(a) && is_plain(b) && a.attributes == b.attributes && a.targets == b.targets
}

pub(super) fn variant_names(document: &schema::Document) -> Vec<String> {
    let variants = document.extensions.get(VARIANTS).and_then(|it| it["variants"].as_array()).into_iter().flatten();
    distinct(
        variants
            .enumerate()
            .map(|(index, it)| name_or_number(it["name"].as_str().unwrap_or_default(), "variant", index)),
    )
}

fn read_variants(document: &schema::Document, source: &schema::Primitive) -> Result<Vec<(String, usize)>> {
    let Some(mappings) = source.extensions.get(VARIANTS).and_then(|it| it["mappings"].as_array()) else {
        return Ok(Vec::new());
    };
    let (names, mut variants) = (variant_names(document), Vec::new());
    let index = |value: &Json| value.as_u64().map_or(usize::MAX, |index| index as usize);
    for mapping in mappings {
        item(&document.materials, index(&mapping["material"]), "material")?;
        for variant in mapping["variants"].as_array().into_iter().flatten() {
            variants.push((item(&names, index(variant), "variant")?.clone(), index(&mapping["material"])));
        }
    }
    Ok(variants)
}

/// `None` for a mesh with nothing to draw. A primitive whose positions are `shared` gets only the vertices that it uses.
pub(super) fn read(
    data: &LoadedDocument,
    source: &schema::Mesh,
    shared: &BTreeSet<usize>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Mesh>> {
    let mut mesh = Mesh::default().with_name(name_of(&source.name)).with_extras(source.extras.clone());
    let (mut unread, mut faults) = (BTreeSet::new(), WeightFaults::default());
    for run in source.primitives.chunk_by(has_same_vertices) {
        let mut vertices = read_primitive(data, &run[0], &mut unread, &mut faults)?;
        for source in run {
            let is_shared = source.attributes.get("POSITION").is_some_and(|accessor| shared.contains(accessor));
            let own = match &vertices {
                Some(all) if is_shared => own_part(data, all, source, run.len() > 1)?,
                _ => vertices.take(),
            };
            let Some(mut primitive) = own.filter(|it| !it.indices.is_empty()) else {
                warnings.push(Diagnostic::new("empty-primitive", "a primitive with no faces is left out"));
                continue;
            };
            source.material.map(|material| item(&data.document.materials, material, "material")).transpose()?;
            (primitive.material, primitive.extras) = (source.material, source.extras.clone());
            primitive.variants = read_variants(data.document, source)?;
            mesh.primitives.push(primitive);
        }
    }
    warnings.extend(faults.warnings());
    if !unread.is_empty() {
        warnings.push(Diagnostic::new("dropped-attribute", format!("vertex data is left out: {}", listed(unread))));
    }

    let count = mesh.primitives.iter().map(|primitive| primitive.morph_deltas.len()).max().unwrap_or(0);
    let mut names = take_target_names(&mut mesh.extras);
    for primitive in &mut mesh.primitives {
        primitive.morph_deltas.resize_with(count, MorphDeltas::default);
        // VRM 0.x keeps the names on each primitive.
        names = names.or(take_target_names(&mut primitive.extras));
    }
    let names = names.unwrap_or_default();
    let morph = |n| Morph::new(names[n].as_str().unwrap_or_default(), source.weights.get(n).copied().unwrap_or(0.0));
    mesh.morphs = (0..count).map(morph).collect();
    Ok((!mesh.primitives.is_empty()).then_some(mesh))
}

/// `all` has the faces of the first primitive of a run, so those of the others are read here.
fn own_part(
    data: &LoadedDocument,
    all: &Primitive,
    source: &schema::Primitive,
    is_in_run: bool,
) -> Result<Option<Primitive>> {
    let (topology, indices) = match source.indices.filter(|_| is_in_run) {
        Some(accessor) => as_list(source.mode.unwrap_or(4), data.numbers(accessor, 1)?)?,
        None => (all.topology, all.indices.clone()),
    };
    let own = (!indices.is_empty())
        .then(|| all.with_only_faces(&indices).ok_or_else(|| malformed("an index is beyond the vertices")));
    let mut own = own.transpose()?;
    own.iter_mut().for_each(|it| it.topology = topology);
    Ok(own)
}

/// How many vertices of a mesh have weights that need each repair.
#[derive(Default)]
struct WeightFaults {
    invalid: usize,
    unnormalised: usize,
}

impl WeightFaults {
    fn add_vertex(&mut self, weights: impl Iterator<Item = f32> + Clone) {
        if weights.clone().any(is_invalid) {
            self.invalid += 1;
        } else if is_unnormalised(weights.sum()) {
            self.unnormalised += 1;
        }
    }

    fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let faults = [
            ("bad-weights", self.invalid, "that are negative or not numbers, and those are left out"),
            ("unnormalised-weights", self.unnormalised, "that do not sum to 1, and are scaled so that they do"),
        ];
        faults.into_iter().filter(|&(_, count, _)| count > 0).map(|(code, count, fault)| {
            Diagnostic::new(code, format!("{count} vertices have weights {fault}"))
                .help("normalise the weights where the file was made")
        })
    }
}

fn take_target_names(extras: &mut Option<Json>) -> Option<Json> {
    super::take_extra(extras, "targetNames")
}

/// Reads a primitive's vertex attributes, and tracks those that were not read.
struct Attributes<'a> {
    data: &'a LoadedDocument<'a>,
    draco: Option<Draco>,
    unread: BTreeMap<&'a str, usize>,
    vertex_count: Option<usize>,
}

impl Attributes<'_> {
    fn take<T: Number>(&mut self, name: &str, width: usize) -> Result<Option<Vec<T>>> {
        let Some(accessor) = self.unread.remove(name) else { return Ok(None) };
        let decoded = self.draco.as_ref().map(|draco| draco.numbers(name, self.data.accessor(accessor)?, width));
        let numbers = decoded.transpose()?.flatten().map_or_else(|| self.data.numbers(accessor, width), Ok)?;
        self.require_count(name, numbers.len() / width)?;
        Ok(Some(numbers))
    }

    fn require_count(&mut self, name: &str, found: usize) -> Result<()> {
        let expected = *self.vertex_count.get_or_insert(found);
        if found != expected {
            return Err(malformed(format!("`{name}` has {found} values for {expected} vertices")));
        }
        Ok(())
    }

    /// The offsets that are not zero, in the order of their vertices. A sparse accessor is never filled out.
    fn take_offsets(&mut self, name: &str) -> Result<Option<Vec<(u32, Vec3)>>> {
        let Some(&index) = self.unread.get(name) else { return Ok(None) };
        let (accessor, moves) = (self.data.accessor(index)?, |offset: &(u32, Vec3)| offset.1 != Vec3::ZERO);
        if accessor.buffer_view.is_some() {
            return Ok(Some((0..).zip(self.take_vec3(name)?).filter(moves).collect()));
        }
        self.unread.remove(name);
        self.require_count(name, accessor.count)?;
        let (rows, values) = self.data.substitutions(index, 3)?;
        // The rows ought to rise. Where one repeats, the last counts.
        let mut offsets: Vec<_> = rows.into_iter().zip(grouped(&values, Vec3::from)).rev().collect();
        offsets.sort_by_key(|offset| offset.0);
        offsets.dedup_by_key(|offset| offset.0);
        offsets.retain(moves);
        Ok(Some(offsets))
    }

    fn take_vec3(&mut self, name: &str) -> Result<Vec<Vec3>> {
        Ok(grouped(&self.take(name, 3)?.unwrap_or_default(), Vec3::from))
    }

    /// `PREFIX_0`, `PREFIX_1` and so on, for as long as they last.
    fn take_sets<T>(&mut self, prefix: &str, take: impl Fn(&mut Self, &str) -> Result<Option<T>>) -> Result<Vec<T>> {
        (0..).map_while(|set| take(self, &format!("{prefix}_{set}")).transpose()).collect()
    }

    fn take_colors(&mut self, name: &str) -> Result<Option<Vec<Vec4>>> {
        let Some(&accessor) = self.unread.get(name) else { return Ok(None) };
        Ok(if self.data.accessor(accessor)?.width()? == 3 {
            self.take(name, 3)?.map(|rgb| grouped(&rgb, |rgb| Vec3::from(rgb).extend(1.0)))
        } else {
            self.take(name, 4)?.map(|rgba| grouped(&rgba, Vec4::from))
        })
    }

    fn take_influences(&mut self, faults: &mut WeightFaults) -> Result<Influences> {
        let joints: Vec<Vec<u32>> = self.take_sets("JOINTS", |all, name| all.take(name, 4))?;
        let weights: Vec<Vec<f32>> = self.take_sets("WEIGHTS", |all, name| all.take(name, 4))?;
        if joints.is_empty() || weights.is_empty() {
            return Ok(Influences::default());
        }
        Ok(Influences::from_vertices((0..joints[0].len() / 4).map(|vertex| {
            faults.add_vertex(weights.iter().flat_map(|set| &set[4 * vertex..][..4]).copied());
            joints.iter().zip(&weights).flat_map(move |(joints, weights)| {
                (4 * vertex..4 * vertex + 4).map(|at| Influence { joint: joints[at], weight: weights[at] })
            })
        })))
    }
}

fn read_primitive(
    data: &LoadedDocument,
    source: &schema::Primitive,
    unread: &mut BTreeSet<String>,
    faults: &mut WeightFaults,
) -> Result<Option<Primitive>> {
    let all = source.attributes.iter().map(|(name, &accessor)| (&**name, accessor));
    let mut attributes =
        Attributes { data, draco: Draco::decode(data, source)?, unread: all.collect(), vertex_count: None };
    let positions = attributes.take_vec3("POSITION")?;
    let mode = source.mode.unwrap_or(4);
    let (topology, indices) = match (&attributes.draco, source.indices) {
        (Some(draco), _) => (Topology::Triangles, draco.indices()),
        (None, Some(accessor)) => as_list(mode, data.numbers(accessor, 1)?)?,
        (None, None) => as_list(mode, (0..positions.len() as u32).collect())?,
    };
    if positions.is_empty() {
        return Ok(None);
    }

    let tangent = |[x, y, z, w]: [f32; 4]| unit(Vec3::new(x, y, z), Vec3::X).extend(if w < 0.0 { -1.0 } else { 1.0 });
    let mut primitive = Primitive::default();
    (primitive.topology, primitive.indices, primitive.positions) = (topology, indices, positions);
    primitive.normals = attributes.take_vec3("NORMAL")?.into_iter().map(|normal| unit(normal, Vec3::Y)).collect();
    primitive.tangents = grouped(&attributes.take("TANGENT", 4)?.unwrap_or_default(), tangent);
    primitive.uv_sets =
        attributes.take_sets("TEXCOORD", |all, name| Ok(all.take(name, 2)?.map(|uv| grouped(&uv, Vec2::from))))?;
    primitive.color_sets = attributes.take_sets("COLOR", Attributes::take_colors)?;
    primitive.influences = attributes.take_influences(faults)?;
    unread.extend(attributes.unread.keys().map(|name| (*name).to_owned()));
    // Morph targets are never compressed with the mesh.
    attributes.draco = None;
    for target in &source.targets {
        // Some VRM exporters write −1 for an attribute that a target lacks.
        let present = target.iter().filter_map(|(name, &accessor)| Some((&**name, usize::try_from(accessor).ok()?)));
        attributes.unread = present.collect();
        primitive.morph_deltas.push(read_deltas(&mut attributes)?);
        unread.extend(attributes.unread.keys().map(|name| format!("morphed {name}")));
    }
    Ok(Some(primitive))
}

/// Leaves a vector that is already of unit length untouched, so that round trips are exact.
fn unit(vector: Vec3, fallback: Vec3) -> Vec3 {
    if vector.is_normalized() { vector } else { vector.normalize_or(fallback) }
}

fn read_deltas(target: &mut Attributes) -> Result<MorphDeltas> {
    let sparse = [target.take_offsets("POSITION")?, target.take_offsets("NORMAL")?, target.take_offsets("TANGENT")?];
    let mut vertices: Vec<_> = sparse.iter().flatten().flatten().map(|offset| offset.0).collect();
    // Stable, since that sort merges runs that are in order already.
    vertices.sort();
    vertices.dedup();
    let per_vertex = |offsets: Vec<(u32, Vec3)>| {
        let mut offsets = offsets.into_iter().peekable();
        vertices.iter().map(|&vertex| offsets.next_if(|it| it.0 == vertex).map_or(Vec3::ZERO, |it| it.1)).collect()
    };
    let [mut positions, normals, tangents]: [Vec<_>; 3] = sparse.map(|it| it.map(per_vertex).unwrap_or_default());
    positions.resize(vertices.len(), Vec3::ZERO);
    Ok(MorphDeltas::new(vertices, positions, normals, tangents))
}

/// Unrolls strips, fans and loops.
fn as_list(mode: u32, mut corners: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    let whole = |mut corners: Vec<u32>, group: usize| {
        corners.truncate(corners.len() / group * group);
        corners
    };
    Ok(match mode {
        0 => (Topology::Points, corners),
        1 => (Topology::Lines, whole(corners, 2)),
        2 | 3 => {
            corners.extend(corners.first().copied().filter(|_| mode == 2));
            (Topology::Lines, corners.windows(2).flatten().copied().collect())
        }
        4 => (Topology::Triangles, whole(corners, 3)),
        5 => {
            let triangles = corners.windows(3).enumerate().flat_map(|(n, c)| [c[0], c[1 + n % 2], c[2 - n % 2]]);
            (Topology::Triangles, triangles.collect())
        }
        6 => (Topology::Triangles, corners.windows(2).skip(1).flat_map(|c| [c[0], c[1], corners[0]]).collect()),
        _ => return Err(malformed(format!("{mode} is not a primitive mode"))),
    })
}
