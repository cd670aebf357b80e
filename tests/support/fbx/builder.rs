//! Builds small FBX 7.x scenes, by default in centimetres, Y up and at 30 frames a second.

use sinew_core::Scene;
use sinew_core::Warned;
use sinew_core::glam::{DAffine3, DMat4};
use sinew_io::import::{self, ImportOptions, MemoryFiles};

use crate::fbx::encoding::{Record, Value, ascii, block, field};

pub type Id = i64;
pub type Properties<'a> = &'a [(&'a str, &'a [f64])];

pub const ROOT: Id = 0;
pub const TICKS_PER_FRAME: i64 = 46_186_158_000 / 30;
pub const T: &str = "Lcl Translation";
pub const R: &str = "Lcl Rotation";
pub const S: &str = "Lcl Scaling";

pub const STEP: i32 = 0x2;
pub const LINEAR: i32 = 0x4;
pub const AUTO: i32 = 0x108;
pub const USER: i32 = 0x408;

pub struct Fbx {
    settings: Vec<Record>,
    objects: Vec<Record>,
    connections: Vec<Record>,
}

pub fn property(name: &str, kind: &str, flags: &str, values: impl IntoIterator<Item = Value>) -> Record {
    block("P", [name, kind, "", flags].map(Value::from).into_iter().chain(values).collect::<Vec<_>>(), [])
}

fn numeric(properties: Properties) -> Vec<Record> {
    properties.iter().map(|(name, numbers)| property(name, "", "", numbers.iter().copied().map(Value::Real))).collect()
}

pub fn matrix(name: &'static str, matrix: DAffine3) -> Record {
    field(name, Value::Reals(DMat4::from(matrix).to_cols_array().into()))
}

impl Default for Fbx {
    fn default() -> Self {
        Self::new()
    }
}

impl Fbx {
    pub fn new() -> Self {
        let mut fbx = Self { settings: Vec::new(), objects: Vec::new(), connections: Vec::new() };
        fbx.set_axes([(0, 1), (1, 1), (2, 1)]);
        fbx.set(&[("UnitScaleFactor", &[1.0]), ("TimeMode", &[6.0])]);
        fbx
    }

    pub fn set(&mut self, settings: Properties) {
        for setting in numeric(settings) {
            self.settings.retain(|old| format!("{:?}", old.values[0]) != format!("{:?}", setting.values[0]));
            self.settings.push(setting);
        }
    }

    /// The axis and its sign for right, up and front.
    pub fn set_axes(&mut self, axes: [(u8, i8); 3]) {
        for (name, (axis, sign)) in ["CoordAxis", "UpAxis", "FrontAxis"].into_iter().zip(axes) {
            self.set(&[(name, &[axis.into()]), (&format!("{name}Sign"), &[sign.into()])]);
        }
    }

    /// Adds an object and connects it to its owner.
    pub fn object(
        &mut self,
        [kind, name, subclass]: [&'static str; 3],
        owner: Option<Id>,
        properties: Properties,
    ) -> Id {
        let id = self.objects.len() as Id + 1;
        let header = [Value::Integer(id), Value::Name(kind, name.to_owned()), subclass.into()];
        self.objects.push(block(kind, header, [block("Properties70", [], numeric(properties))]));
        owner.into_iter().for_each(|owner| self.connect(id, owner, None));
        id
    }

    pub fn extend(&mut self, object: Id, children: impl IntoIterator<Item = Record>) {
        self.objects[object as usize - 1].children.extend(children);
    }

    pub fn add_property(&mut self, object: Id, property: Record) {
        self.objects[object as usize - 1].children[0].children.push(property);
    }

    pub fn connect(&mut self, source: Id, destination: Id, property: Option<&str>) {
        let kind = if property.is_some() { "OP" } else { "OO" };
        let values = [kind.into(), Value::Integer(source), Value::Integer(destination)];
        self.connections.push(block("C", values.into_iter().chain(property.map(Value::from)).collect::<Vec<_>>(), []));
    }

    pub fn null(&mut self, name: &'static str, parent: Id, properties: Properties) -> Id {
        self.object(["Model", name, "Null"], Some(parent), properties)
    }

    pub fn bone(&mut self, name: &'static str, parent: Id, properties: Properties) -> Id {
        let bone = self.object(["Model", name, "LimbNode"], Some(parent), properties);
        self.object(["NodeAttribute", "", "LimbNode"], Some(bone), &[]);
        bone
    }

    pub fn geometry(&mut self, model: Id, points: &[[f64; 3]], faces: &[&[i32]]) -> Id {
        let geometry = self.object(["Geometry", "", "Mesh"], Some(model), &[]);
        let closed = |face: &&[i32]| face.split_last().map(|(last, rest)| [rest, &[!last]].concat()).unwrap();
        let corners = Value::Integers(faces.iter().flat_map(closed).collect());
        self.extend(geometry, [field("Vertices", Value::Reals(points.concat())), field("PolygonVertexIndex", corners)]);
        geometry
    }

    /// A quad of 10 by 20 units that faces +Z.
    pub fn quad(&mut self, model: Id) -> Id {
        self.geometry(model, &[[0.0; 3], [10.0, 0.0, 0.0], [10.0, 20.0, 0.0], [0.0, 20.0, 0.0]], &[&[0, 1, 2, 3]])
    }

    pub fn skin(&mut self, geometry: Id) -> Id {
        self.object(["Deformer", "", "Skin"], Some(geometry), &[])
    }

    /// For a mesh that was at the origin when it was bound.
    pub fn cluster(&mut self, skin: Id, bone: Id, bone_to_world: DAffine3, weights: &[(i32, f64)]) -> Id {
        let cluster = self.bare_cluster(skin, bone, weights);
        self.extend(cluster, [matrix("Transform", bone_to_world.inverse()), matrix("TransformLink", bone_to_world)]);
        cluster
    }

    pub fn bare_cluster(&mut self, skin: Id, bone: Id, weights: &[(i32, f64)]) -> Id {
        let cluster = self.object(["Deformer", "", "Cluster"], Some(skin), &[]);
        let (points, weights) = weights.iter().copied().unzip();
        self.extend(cluster, [field("Indexes", Value::Integers(points)), field("Weights", Value::Reals(weights))]);
        self.connect(bone, cluster, None);
        cluster
    }

    /// Returns the stack and its first layer.
    pub fn take(&mut self, name: &'static str, [first, last]: [i64; 2]) -> (Id, Id) {
        let stack = self.object(["AnimationStack", name, ""], None, &[]);
        for (name, frame) in [("LocalStart", first), ("LocalStop", last)] {
            self.add_property(stack, property(name, "KTime", "", [Value::Integer(frame * TICKS_PER_FRAME)]));
        }
        (stack, self.object(["AnimationLayer", "base", ""], Some(stack), &[]))
    }

    pub fn curve_node(&mut self, layer: Id, target: Id, property: &str, [x, y, z]: [f64; 3]) -> Id {
        let defaults: Properties = &[("d|X", &[x]), ("d|Y", &[y]), ("d|Z", &[z])];
        let node = self.object(["AnimationCurveNode", "", ""], Some(layer), defaults);
        self.connect(node, target, Some(property));
        node
    }

    /// Keys are a frame and a value, and all have the same flags and data.
    pub fn curve(&mut self, node: Id, label: &str, keys: &[(i64, f64)], flags: i32, data: [f32; 4]) -> Id {
        let curve = self.object(["AnimationCurve", "", ""], None, &[]);
        self.connect(curve, node, Some(label));
        let arrays = [
            field("KeyTime", Value::Longs(keys.iter().map(|key| key.0 * TICKS_PER_FRAME).collect())),
            field("KeyValueFloat", Value::Reals(keys.iter().map(|key| key.1).collect())),
            field("KeyAttrFlags", Value::Integers(vec![flags])),
            field("KeyAttrDataFloat", Value::Bits(data.into())),
            field("KeyAttrRefCount", Value::Integers(vec![keys.len() as i32])),
        ];
        self.extend(curve, arrays);
        curve
    }

    /// Animates one axis of a property; the others are 0, or 1 for a scale.
    pub fn animate(
        &mut self,
        layer: Id,
        target: Id,
        [property, axis]: [&str; 2],
        keys: &[(i64, f64)],
        flags: i32,
    ) -> Id {
        let node = self.curve_node(layer, target, property, [if property == S { 1.0 } else { 0.0 }; 3]);
        self.curve(node, &format!("d|{axis}"), keys, flags, [0.0; 4])
    }

    pub fn records(&self) -> Vec<Record> {
        vec![
            block("FBXHeaderExtension", [], [field("Creator", "a test")]),
            block("GlobalSettings", [], [block("Properties70", [], self.settings.clone())]),
            block(
                "Documents",
                [],
                [block("Document", [Value::Integer(-1), "".into(), "".into()], [field("RootNode", Value::Integer(0))])],
            ),
            block("Definitions", [], []),
            block("Objects", [], self.objects.clone()),
            block("Connections", [], self.connections.clone()),
        ]
    }

    pub fn ascii(&self) -> Vec<u8> {
        ascii(&self.records(), 7400)
    }

    pub fn import(&self) -> Scene {
        read(&self.ascii()).unwrap().value
    }

    pub fn warnings(&self) -> Vec<&'static str> {
        read(&self.ascii()).unwrap().warnings.iter().map(|warning| warning.code).collect()
    }
}

pub fn read(bytes: &[u8]) -> sinew_core::Result<Warned<Scene>> {
    read_with(bytes, &ImportOptions::default())
}

pub fn read_with(bytes: &[u8], options: &ImportOptions) -> sinew_core::Result<Warned<Scene>> {
    import::from_bytes(bytes, "model.fbx", &MemoryFiles::default(), options)
}

/// Two bones, a skinned quad with a blend shape, and a take that moves them all.
pub fn character() -> Fbx {
    let mut fbx = Fbx::new();
    let hips = fbx.bone("hips", ROOT, &[(T, &[1.0, 2.0, 3.0]), (R, &[10.0, 20.0, 30.0])]);
    let spine = fbx.bone("spine", hips, &[(T, &[0.0, 10.0, 1.0]), ("PreRotation", &[0.0, 40.0, 5.0])]);
    fbx.null("tip", spine, &[(T, &[2.0, 10.0, 4.0])]);
    let body = fbx.null("body", ROOT, &[("GeometricTranslation", &[0.0, 0.0, 2.0])]);
    let quad = fbx.quad(body);
    let skin = fbx.skin(quad);
    fbx.cluster(skin, hips, DAffine3::from_rotation_y(0.3), &[(0, 1.0), (1, 1.0), (2, 0.2)]);
    fbx.cluster(skin, spine, DAffine3::from_translation([0.0, 10.0, 0.0].into()), &[(2, 0.5), (3, 1.0)]);
    let channel = blend_channel(&mut fbx, quad, &[(100.0, [3.0, 0.0, 5.0])]);
    let (_, layer) = fbx.take("bend", [5, 15]);
    fbx.animate(layer, spine, [R, "X"], &[(5, 0.0), (9, 50.0), (15, -20.0)], AUTO);
    fbx.animate(layer, hips, [T, "X"], &[(5, 0.0), (15, 30.0)], LINEAR);
    fbx.animate(layer, channel, ["DeformPercent"; 2], &[(5, 0.0), (15, 100.0)], LINEAR);
    fbx
}

/// Each shape moves the third control point, and is fully on at its percentage.
pub fn blend_channel(fbx: &mut Fbx, geometry: Id, shapes: &[(f64, [f64; 3])]) -> Id {
    let deformer = fbx.object(["Deformer", "", "BlendShape"], Some(geometry), &[]);
    let channel = fbx.object(["Deformer", "smile", "BlendShapeChannel"], Some(deformer), &[("DeformPercent", &[25.0])]);
    fbx.extend(channel, [field("FullWeights", Value::Reals(shapes.iter().map(|shape| shape.0).collect()))]);
    for (_, delta) in shapes {
        let shape = fbx.object(["Geometry", "", "Shape"], Some(channel), &[]);
        fbx.extend(
            shape,
            [field("Indexes", Value::Integers(vec![2])), field("Vertices", Value::Reals(delta.to_vec()))],
        );
    }
    channel
}
