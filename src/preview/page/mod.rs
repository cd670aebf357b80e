//! One HTML file that holds a viewer and all that it shows. `viewer/data.js` describes the data.

mod block;
mod model;

use block::Block;
use serde_json::{Value, json};
use sinew_core::Length;

use super::View;
use super::framing::{Bounds, ClipMetrics};
use super::group::{ClipSet, ModelGroup};
use super::plan::{Plan, Playback};

/// The page, with `{{}}` where its style, its description, its block of numbers and its script go.
const TEMPLATE: &str = include_str!("viewer/page.html");
const STYLE: &str = include_str!("viewer/page.css");
/// Each module comes after those that it imports, so that without their imports they make one.
const MODULES: [&str; 15] = [
    include_str!("viewer/data.js"),
    include_str!("viewer/math.js"),
    include_str!("viewer/pose.js"),
    include_str!("viewer/posed_model.js"),
    include_str!("viewer/shaders.js"),
    include_str!("viewer/renderer.js"),
    include_str!("viewer/reach.js"),
    include_str!("viewer/viewer.js"),
    include_str!("viewer/dom.js"),
    include_str!("viewer/search.js"),
    include_str!("viewer/keys.js"),
    include_str!("viewer/dressing.js"),
    include_str!("viewer/joints.js"),
    include_str!("viewer/orbit.js"),
    include_str!("viewer/main.js"),
];
/// Points per second on the camera's path. The path is smooth, so it needs fewer than a clip has frames.
const PATH_RATE: f64 = 15.0;
/// The least radius that is framed, as a fraction of the models' size, so that a bare spine has some width.
const MIN_RADIUS: f64 = 0.05;
/// Bounds the page's size, and the quadratic cost of smoothing a long clip's path.
const MAX_PATH_POINTS: usize = 2000;

pub(super) fn page(plan: &Plan) -> Vec<u8> {
    let mut block = Block::default();
    // In JSON a `<` can only be inside a string. Without it, no name can end the script or open a comment.
    let description = describe(plan, &mut block).to_string().replace('<', "\\u003c");
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let script: String = lines.flat_map(|line| [line, "\n"]).collect();
    let contents = [STYLE, &description, &block.into_base64(), &script, ""];
    TEMPLATE.split("{{}}").zip(contents).flat_map(<[_; 2]>::from).collect::<String>().into_bytes()
}

fn describe(plan: &Plan, block: &mut Block) -> Value {
    let (options, result) = (plan.options, plan.groups.len() - 1);
    let groups: Vec<_> = (0..plan.groups.len())
        .map(|index| {
            let models = &plan.groups[index].models;
            let described: Vec<_> = (0..models.len()).map(|model| model::describe(plan, index, model, block)).collect();
            json!({"heading": models[0].heading(), "models": described})
        })
        .collect();
    let at_rest = Playback::at_rest(&plan.groups);
    let playbacks = [&at_rest].into_iter().chain(plan.playbacks.iter().filter(|playback| playback.name.is_some())).map(
        |playback| {
            let framings: Vec<_> = plan
                .groups
                .iter()
                .zip(&playback.clip_sets)
                .map(|(group, clip_set)| framing(group, clip_set, playback))
                .collect();
            let name = playback.name.as_deref().unwrap_or("rest pose");
            json!({"name": name, "frameRate": playback.frame_rate, "duration": playback.duration, "framings": framings})
        },
    );

    let view = options.views.first().copied().unwrap_or(View::THREE_QUARTER);
    let followed = plan.followed.first().and_then(|joints| joints[result]);
    let start = json!({
        "playback": plan.initial_playback.map_or(0, |playback| playback + 1),
        "azimuth": view.azimuth.to_radians(),
        "elevation": view.elevation.to_radians(),
        "skeleton": options.skeleton,
        "joint": plan.heat_map_joint[result].or(followed).map(|joint| [joint.model, joint.node]),
        "weights": options.weights.is_some() || followed.is_none(),
        "follow": followed.is_some(),
        "span": options.span.map(Length::metres),
    });
    let names: Vec<_> = plan.groups[result].models.iter().map(|model| &*model.input.name).collect();
    json!({"title": names.join(", "), "groups": groups, "playbacks": playbacks.collect::<Value>(), "start": start})
}

fn framing(group: &ModelGroup, clip_set: &ClipSet, playback: &Playback) -> Value {
    let (metrics, intervals) =
        (ClipMetrics::of(group, clip_set), ((playback.duration * PATH_RATE).ceil() as usize).min(MAX_PATH_POINTS));
    let times: Vec<_> =
        (0..=intervals).map(|point| playback.duration * point as f64 / intervals.max(1) as f64).collect();
    let mut track = metrics.camera_track(group, clip_set, &times, true);
    if track.path.iter().all(|position| *position == track.path[0]) {
        track.path.truncate(1);
    }
    let bounds = Bounds::of(track.points.iter().copied());
    let radii = track.points.iter().map(|point| (point - bounds.centre()).with_y(0.0).length());
    json!({
        "clips": clip_set,
        "size": metrics.size,
        "floor": metrics.floor,
        "gridStep": ClipMetrics::grid_step_for(metrics.size),
        "path": track.path.iter().map(|position| (position + bounds.centre()).to_array()).collect::<Vec<_>>(),
        "bounds": [radii.fold(MIN_RADIUS * metrics.size, f64::max), bounds.sides().y / 2.0],
    })
}
