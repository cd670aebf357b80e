//! In version 6100 a model owns the textures and each face picks one. From 7.0 a material owns them.

use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::diagnostic::Result;

use super::{Connection, Graph, Id};

/// Each layer element, and the material property that it textures.
const ELEMENTS: [(&str, &str); 9] = [
    ("LayerElementTexture", "DiffuseColor"),
    ("LayerElementEmissive_Textures", "EmissiveColor"),
    ("LayerElementEmissiveTextures", "EmissiveColor"),
    ("LayerElementTransparentTextures", "TransparentColor"),
    ("LayerElementNormalMapTextures", "NormalMap"),
    ("LayerElementBumpTextures", "Bump"),
    ("LayerElementSpecularTextures", "SpecularColor"),
    ("LayerElementAmbientTextures", "AmbientColor"),
    ("LayerElementReflectionTextures", "ReflectionColor"),
];

/// Gives each material the texture of the first face that has both.
pub(super) fn move_to_materials(graph: &mut Graph) -> Result<()> {
    let mut owned = FxHashMap::<Id, [Vec<Id>; 2]>::default();
    for connect in &graph.connections {
        match graph.objects[connect.source].name {
            b"Material" => owned.entry(connect.destination).or_default()[0].push(connect.source),
            b"Texture" | b"LayeredTexture" => owned.entry(connect.destination).or_default()[1].push(connect.source),
            _ => {}
        }
    }
    let mut textured = FxHashSet::default();
    for model in 0..graph.objects.len() {
        let Some([materials, textures]) = owned.get(&model).filter(|[_, textures]| !textures.is_empty()) else {
            continue;
        };
        let Some(geometry) = graph.geometry_of_model.get(&model).map(|&id| &graph.objects[id]) else { continue };
        let slots = geometry.child("LayerElementMaterial").map_or(Ok(Vec::new()), |e| e.array::<i32>("Materials"))?;
        for (element, property) in ELEMENTS {
            let Some(element) = geometry.child(element) else { continue };
            let picks = element.array::<i32>("TextureId")?;
            for face in 0..slots.len().max(picks.len()) {
                let of_face = |per_face: &[i32], ids: &[Id]| {
                    ids.get(usize::try_from(*per_face.get(face).or(per_face.last()).unwrap_or(&0)).ok()?).copied()
                };
                if let (Some(material), Some(texture)) = (of_face(&slots, materials), of_face(&picks, textures))
                    && textured.insert((material, property))
                {
                    graph.connections.push(Connection {
                        source: texture,
                        destination: material,
                        property: Some(property.into()),
                    });
                }
            }
        }
    }
    Ok(())
}
