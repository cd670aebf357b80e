//! The neutral model that importers fill, passes change and exporters write.

pub use sinew_core::model::{
    AlphaMode, Avatar, Clip, Cover, Curve, Event, Finger, Image, ImageFormat, Influence, Influences, Interpolation,
    Json, Material, Mesh, Morph, MorphClass, MorphDeltas, Node, NodeId, NodeKind, Pose, Primitive, Property, Role,
    Sampler, Scene, Side, Skin, SourceSpace, Texture, Topology, Track, Transform, UvTransform, Wrap,
};
