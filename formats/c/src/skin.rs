use std::ffi::c_void;

use sinew_formats::Skin;
use sinew_formats::skin::{
    AlphaMode, Attribute, Format, MIN_TEXTURE_TONE, Material, Primitive, Stream, Topology, Wrap,
};

use crate::boundary::{self, Result, fills, guarded, item, makes, non_null, succeeds};
use crate::rig::{SinewJoint, SinewRig};
use crate::values::{SinewMatrix, SinewText, axes_of, index_or_none};

/// One mesh with its materials.
pub struct SinewSkin(pub(crate) Skin<'static>);

/// What a skin has.
#[repr(C)]
pub struct SinewSkinInfo {
    name: SinewText,
    primitive_count: usize,
    material_count: usize,
    morph_count: usize,
    /// The matrices that its vertices index. A rigid mesh has one, and no weights.
    binding_count: usize,
}

/// One draw call.
#[repr(C)]
pub struct SinewPrimitive {
    vertex_count: usize,
    stream_count: usize,
    /// Besides the full detail.
    lod_count: usize,
    /// 3 for triangles, 2 for lines and 1 for points.
    corners_per_face: u32,
    /// Or SINEW_NONE.
    material: u32,
    /// A position is the stored one times this, plus the offset.
    position_scale: [f32; 3],
    position_offset: [f32; 3],
}

/// How a stream stores each number.
#[repr(C)]
pub enum SinewFormat {
    Float32,
    Unorm16,
    Snorm16,
    Uint8,
    Uint16,
    Uint32,
}

/// What a stream holds. Repeats of a kind are its sets, in order.
#[repr(C)]
pub enum SinewAttribute {
    Position,
    Normal,
    Tangent,
    Uv,
    Color,
    Joints,
    Weights,
    /// Vertex numbers.
    Index,
}

/// A vertex or index buffer: `count` elements of `components` little-endian numbers, with no gaps.
#[repr(C)]
pub struct SinewStream {
    data: *const c_void,
    count: usize,
    components: usize,
    format: SinewFormat,
    attribute: SinewAttribute,
}

impl SinewStream {
    pub(crate) fn new(attribute: Option<Attribute>, stream: &Stream) -> Result<Self> {
        let format = match stream.format() {
            Format::Float32 => SinewFormat::Float32,
            Format::Unorm16 => SinewFormat::Unorm16,
            Format::Snorm16 => SinewFormat::Snorm16,
            Format::Uint8 => SinewFormat::Uint8,
            Format::Uint16 => SinewFormat::Uint16,
            Format::Uint32 => SinewFormat::Uint32,
            other => return Err(format!("the format {other:?} has no name in C").into()),
        };
        let attribute = match attribute {
            None => SinewAttribute::Index,
            Some(Attribute::Position) => SinewAttribute::Position,
            Some(Attribute::Normal) => SinewAttribute::Normal,
            Some(Attribute::Tangent) => SinewAttribute::Tangent,
            Some(Attribute::Uv) => SinewAttribute::Uv,
            Some(Attribute::Color) => SinewAttribute::Color,
            Some(Attribute::Joints) => SinewAttribute::Joints,
            Some(Attribute::Weights) => SinewAttribute::Weights,
            Some(other) => return Err(format!("the attribute {other:?} has no name in C").into()),
        };
        let (count, components) = (stream.count(), stream.components());
        Ok(Self { data: stream.bytes().as_ptr().cast(), count, components, format, attribute })
    }
}

/// A morph target.
#[repr(C)]
pub struct SinewMorph {
    name: SinewText,
    /// The entry of a pose's morph weights that drives it, or SINEW_NONE.
    slot: u32,
    /// Its weight when none does.
    rest: f32,
}

/// Each field means what it does in glTF.
#[repr(C)]
pub struct SinewMaterial {
    name: SinewText,
    base_color: [f32; 4],
    emissive: [f32; 3],
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    /// 0 unless it is masked.
    alpha_cutoff: f32,
    is_blended: bool,
    double_sided: bool,
    /// Whether the character's skin tone, over `texture_tone`, replaces the red, green and blue of its base colour.
    is_skin: bool,
    texture_tone: [f32; 3],
    /// JSON, or empty.
    extensions: SinewText,
    texture_count: usize,
}

/// One use of an image by a material.
#[repr(C)]
pub struct SinewTexture {
    /// Its key in glTF, such as baseColorTexture.
    usage: SinewText,
    /// A file beside the skin.
    file: SinewText,
    uv_set: usize,
    /// OpenGL's constants, along u and v.
    wrap: [u32; 2],
    /// OpenGL's constants for magnifying and minifying, or 0.
    filters: [u32; 2],
    /// The offset in u and v, the rotation, and the scale in u and v.
    transform: [f32; 5],
}

fn primitive_of(skin: Option<&SinewSkin>, primitive: usize) -> Result<&Primitive<'static>> {
    item(&non_null(skin)?.0.primitives, primitive, "primitive")
}

fn material_of(skin: Option<&SinewSkin>, material: usize) -> Result<&Material<'static>> {
    item(&non_null(skin)?.0.materials, material, "material")
}

/// Loads a .skin file. The bytes are read in place, and must stay unchanged until the skin is freed and no outfit wears it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_skin_load(
    bytes: *const c_void,
    length: usize,
    rig: Option<&SinewRig>,
) -> Option<Box<SinewSkin>> {
    // SAFETY: the caller passes that many bytes, and keeps them for as long as the skin is used.
    makes(|| Ok(SinewSkin(Skin::parse(unsafe { boundary::slice(bytes.cast(), length) }?, &non_null(rig)?.0)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_free(skin: Option<Box<SinewSkin>>) {
    drop(skin);
}

/// Describes it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_info(skin: Option<&SinewSkin>, out: Option<&mut SinewSkinInfo>) -> bool {
    fills(out, || {
        let skin = &non_null(skin)?.0;
        Ok(SinewSkinInfo {
            name: skin.name.into(),
            primitive_count: skin.primitives.len(),
            material_count: skin.materials.len(),
            morph_count: skin.morphs.len(),
            binding_count: skin.bindings.len(),
        })
    })
}

/// A joint that a skin's vertices index.
#[repr(C)]
pub struct SinewBinding {
    /// One of the rig's joints or, counting on from those, one of the skin's own.
    joint: usize,
    /// The inverse bind matrix.
    mesh_to_joint: SinewMatrix,
}

/// Writes the skin's table of joints, with their inverse bind matrices. `axes` is a SinewAxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_skin_bindings(
    skin: Option<&SinewSkin>,
    axes: u32,
    out: *mut SinewBinding,
    capacity: usize,
) -> bool {
    succeeds(|| {
        let (bindings, axes) = (non_null(skin)?.0.bindings.iter(), axes_of(axes)?);
        let bindings =
            bindings.map(|it| SinewBinding { joint: it.joint, mesh_to_joint: axes.matrix(it.mesh_to_joint).into() });
        // SAFETY: the caller has room for `capacity` bindings.
        unsafe { boundary::write_all(bindings, out, capacity, "bindings") }
    })
}

/// The number of joints that the skin appends to the rig.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_own_joint_count(skin: Option<&SinewSkin>) -> usize {
    guarded(|| Ok(non_null(skin)?.0.extra_joints.len()))
}

/// Describes one of those, counted from 0. Its parent is numbered as a binding's joint is.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_own_joint(skin: Option<&SinewSkin>, index: usize, out: Option<&mut SinewJoint>) -> bool {
    fills(out, || Ok(item(&non_null(skin)?.0.extra_joints, index, "joint of the skin")?.into()))
}

/// Describes one primitive.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_primitive(
    skin: Option<&SinewSkin>,
    primitive: usize,
    out: Option<&mut SinewPrimitive>,
) -> bool {
    fills(out, || {
        let primitive = primitive_of(skin, primitive)?;
        Ok(SinewPrimitive {
            vertex_count: primitive.vertex_count(),
            stream_count: primitive.streams.len(),
            lod_count: primitive.lods.len(),
            corners_per_face: match primitive.topology {
                Topology::Triangles => 3,
                Topology::Lines => 2,
                Topology::Points => 1,
            },
            material: index_or_none(primitive.material),
            position_scale: primitive.position_scale.into(),
            position_offset: primitive.position_offset.into(),
        })
    })
}

/// One of a primitive's vertex buffers. The positions come first.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_stream(
    skin: Option<&SinewSkin>,
    primitive: usize,
    stream: usize,
    out: Option<&mut SinewStream>,
) -> bool {
    fills(out, || {
        let (attribute, stream) = item(&primitive_of(skin, primitive)?.streams, stream, "stream")?;
        SinewStream::new(Some(*attribute), stream)
    })
}

/// Describes one morph target.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_morph(skin: Option<&SinewSkin>, morph: usize, out: Option<&mut SinewMorph>) -> bool {
    fills(out, || {
        let morph = item(&non_null(skin)?.0.morphs, morph, "morph target")?;
        Ok(SinewMorph { name: morph.name.into(), slot: index_or_none(morph.slot), rest: morph.rest })
    })
}

/// What a morph target adds at weight 1. Stream 0 lists the vertices that move, and each later one holds their
/// deltas of one attribute. It fails after the last.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_morph_stream(
    skin: Option<&SinewSkin>,
    primitive: usize,
    morph: usize,
    stream: usize,
    out: Option<&mut SinewStream>,
) -> bool {
    fills(out, || {
        let deltas = item(&primitive_of(skin, primitive)?.morph_deltas, morph, "morph target")?;
        let Some(later) = stream.checked_sub(1) else { return SinewStream::new(None, &deltas.vertices) };
        let (attribute, stream) = item(&deltas.streams, later, "stream of deltas")?;
        SinewStream::new(Some(*attribute), stream)
    })
}

/// Describes one material.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_material(
    skin: Option<&SinewSkin>,
    material: usize,
    out: Option<&mut SinewMaterial>,
) -> bool {
    fills(out, || {
        let material = material_of(skin, material)?;
        Ok(SinewMaterial {
            name: material.name.into(),
            base_color: material.base_color.into(),
            emissive: material.emissive.into(),
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            alpha_cutoff: material.alpha_cutoff,
            is_blended: material.alpha_mode == AlphaMode::Blend,
            double_sided: material.double_sided,
            is_skin: material.is_skin,
            texture_tone: material
                .texture_tone
                .map_or([1.0; 3], |tone| tone.to_array().map(|it| it.max(MIN_TEXTURE_TONE))),
            extensions: material.extensions.into(),
            texture_count: material.textures.len(),
        })
    })
}

/// Describes one of a material's textures.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skin_texture(
    skin: Option<&SinewSkin>,
    material: usize,
    texture: usize,
    out: Option<&mut SinewTexture>,
) -> bool {
    fills(out, || {
        let texture = item(&material_of(skin, material)?.textures, texture, "texture")?;
        Ok(SinewTexture {
            usage: texture.usage.into(),
            file: texture.file.into(),
            uv_set: texture.uv_set,
            wrap: texture.wrap.map(|wrap| match wrap {
                Wrap::Repeat => 0x2901,
                Wrap::Clamp => 0x812f,
                Wrap::Mirror => 0x8370,
            }),
            filters: texture.filters,
            transform: texture.transform.unwrap_or([0.0, 0.0, 0.0, 1.0, 1.0]),
        })
    })
}
