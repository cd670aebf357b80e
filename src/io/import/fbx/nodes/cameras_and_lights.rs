//! Cameras and lights. FBX aims them along other axes than glTF, so each is attached to a rotated child node.
//!
//! The defaults for missing properties are those of FBX.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use serde_json::json;
use sinew_core::model::{Json, Node, NodeKind, Scene, Transform};

use super::{Layout, Model};
use crate::import::fbx::losses::Loss;
use crate::import::fbx::properties::Properties;

const MILLIMETRES_PER_INCH: f64 = 25.4;

/// Bounds on a length or an intensity, which keep it positive and finite in single precision.
const MIN_VALUE: f64 = 1e-9;
/// See [`MIN_VALUE`].
const MAX_VALUE: f64 = 1e18;
/// glTF needs the far plane to be beyond the near one.
const MIN_FAR_TO_NEAR: f64 = 1.001;
/// glTF needs less than 180°.
const MAX_FIELD_OF_VIEW_DEGREES: f64 = 179.0;
/// glTF needs a spot light's outer half-angle to be more than 0.
const MIN_CONE_RADIANS: f64 = 1e-3;
/// Just under the π/2 that glTF allows.
const MAX_CONE_RADIANS: f64 = 1.57;
/// glTF needs the inner cone to be narrower than the outer one.
const MAX_INNER_TO_OUTER: f64 = 0.999;

pub fn attach_cameras_and_lights(layout: &Layout, scene: &mut Scene) {
    for (id, model) in layout.models.iter().enumerate() {
        let child = |suffix: &str, rotation: DQuat| {
            let rest = Transform { rotation: rotation.as_quat(), ..Transform::IDENTITY };
            let node = Node::new(format!("{}_{suffix}", model.object.name()), Some(layout.node_of(id)), rest);
            node.with_kind(NodeKind::Helper)
        };
        scene.nodes.push(match model.subclass {
            "Camera" => child("camera", DQuat::from_rotation_y(-FRAC_PI_2 * layout.settings.mirror.x))
                .with_camera(Some(camera(&properties_of(model), layout.settings.metres_per_unit))),
            "Light" => child("light", DQuat::from_rotation_x(-FRAC_PI_2)).with_light(Some(light(model))),
            _ => continue,
        });
    }
}

/// Version 6100 keeps them on the model. The template may be another subclass's, but their names differ.
fn properties_of<'a>(model: &Model<'a>) -> Properties<'a> {
    let owner = model.attribute.unwrap_or(model.object);
    Properties::new(owner.record, owner.template())
}

fn camera(properties: &Properties, metres_per_unit: f64) -> Json {
    let positive = |name, default| {
        properties.number(name).filter(|value| (MIN_VALUE..MAX_VALUE).contains(value)).unwrap_or(default)
    };
    let near = positive("NearPlane", 10.0) * metres_per_unit;
    let far = (positive("FarPlane", 4000.0) * metres_per_unit).max(near * MIN_FAR_TO_NEAR);
    let (film_width, film_height) = (positive("FilmWidth", 0.816), positive("FilmHeight", 0.612));
    let aspect = film_width / film_height;
    if properties.flag("CameraProjectionType") == Some(true) {
        // A zoom of 1 shows 30 units across.
        let half_width = 15.0 * positive("OrthoZoom", 1.0) * metres_per_unit;
        let view = json!({ "xmag": half_width, "ymag": half_width / aspect, "znear": near, "zfar": far });
        return json!({ "type": "orthographic", "orthographic": view });
    }
    let half_tangent =
        |name, default| (positive(name, default).min(MAX_FIELD_OF_VIEW_DEGREES).to_radians() / 2.0).tan();
    let half_height = match properties.integer("ApertureMode").unwrap_or(2) {
        0 => half_tangent("FieldOfViewY", 40.0),
        1 => half_tangent("FieldOfView", 25.115) / aspect,
        3 => film_height * MILLIMETRES_PER_INCH / 2.0 / positive("FocalLength", 34.893),
        _ => half_tangent("FieldOfView", 25.115),
    };
    let view = json!({ "yfov": 2.0 * half_height.atan(), "aspectRatio": aspect, "znear": near, "zfar": far });
    json!({ "type": "perspective", "perspective": view })
}

fn light(model: &Model) -> Json {
    let properties = properties_of(model);
    let color = properties.vector("Color").unwrap_or(DVec3::ONE).clamp(DVec3::ZERO, DVec3::ONE);
    let intensity = (properties.number("Intensity").unwrap_or(100.0) / 100.0).clamp(0.0, MAX_VALUE);
    let mut light = json!({ "type": "point", "color": color.to_array(), "intensity": intensity });
    match properties.integer("LightType").unwrap_or(0) {
        0 => {}
        1 => light["type"] = json!("directional"),
        2 => {
            let half_angle =
                |names: [&str; 2]| Some(names.iter().find_map(|n| properties.number(n))?.to_radians() / 2.0);
            let outer = half_angle(["OuterAngle", "Cone angle"])
                .unwrap_or(FRAC_PI_2 / 4.0)
                .clamp(MIN_CONE_RADIANS, MAX_CONE_RADIANS);
            let inner = half_angle(["InnerAngle", "HotSpot"]).unwrap_or(0.0).clamp(0.0, outer * MAX_INNER_TO_OUTER);
            light["type"] = json!("spot");
            light["spot"] = json!({ "innerConeAngle": inner, "outerConeAngle": outer });
        }
        _ => model.object.report_loss(Loss::Light),
    }
    light
}
