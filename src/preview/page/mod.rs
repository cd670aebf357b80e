//! One HTML file that holds a viewer and all that it shows. `viewer/data.js` describes the data.

mod actor;
mod block;

use block::Block;
use serde_json::{Value, json};
use sinew_core::Length;

use super::View;
use super::blocking::{Bounds, Survey};
use super::show::{Act, Show};
use super::stage::{Stage, Take};

/// The page, with `{{}}` where its style, its description, its block of numbers and its script go.
const TEMPLATE: &str = include_str!("viewer/page.html");
const STYLE: &str = include_str!("viewer/page.css");
/// Each module comes after those that it imports, so that without their imports they make one.
const MODULES: [&str; 12] = [
    include_str!("viewer/data.js"),
    include_str!("viewer/math.js"),
    include_str!("viewer/pose.js"),
    include_str!("viewer/figure.js"),
    include_str!("viewer/shaders.js"),
    include_str!("viewer/renderer.js"),
    include_str!("viewer/viewer.js"),
    include_str!("viewer/dom.js"),
    include_str!("viewer/dressing.js"),
    include_str!("viewer/joints.js"),
    include_str!("viewer/orbit.js"),
    include_str!("viewer/main.js"),
];
/// The camera's path has this many points a second, up to the limit.
const PATH_RATE: f64 = 15.0;
const MOST_PATH_POINTS: usize = 2000;

pub(super) fn page(show: &Show) -> Vec<u8> {
    let mut block = Block::default();
    // In JSON a `<` can only be inside a string. Without it, no name can end the script or open a comment.
    let description = describe(show, &mut block).to_string().replace('<', "\\u003c");
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let script: String = lines.flat_map(|line| [line, "\n"]).collect();
    let fillings = [STYLE, &description, &block.into_base64(), &script, ""];
    TEMPLATE.split("{{}}").zip(fillings).flat_map(<[_; 2]>::from).collect::<String>().into_bytes()
}

fn describe(show: &Show, block: &mut Block) -> Value {
    let (options, result) = (show.options, show.stages.len() - 1);
    let stages: Vec<_> = (0..show.stages.len())
        .map(|index| {
            let actors = &show.stages[index].actors;
            let described: Vec<_> = (0..actors.len()).map(|actor| actor::describe(show, index, actor, block)).collect();
            json!({"heading": actors[0].heading(), "actors": described})
        })
        .collect();
    let at_rest = Act::at_rest(&show.stages);
    let acts = [&at_rest].into_iter().chain(show.acts.iter().filter(|act| act.name.is_some())).map(|act| {
        let takes: Vec<_> = show.stages.iter().zip(&act.takes).map(|(stage, take)| framing(stage, take, act)).collect();
        let name = act.name.as_deref().unwrap_or("rest pose");
        json!({"name": name, "frameRate": act.frame_rate, "duration": act.duration, "takes": takes})
    });

    let view = options.views.first().copied().unwrap_or(View::THREE_QUARTER);
    let followed = show.followed.first().and_then(|joints| joints[result]);
    let start = json!({
        "act": show.opening.map_or(0, |act| act + 1),
        "round": view.round.to_radians(),
        "up": view.up.to_radians(),
        "skeleton": options.skeleton,
        "joint": show.weighed[result].or(followed).map(|joint| [joint.actor, joint.node]),
        "weights": options.weights.is_some() || followed.is_none(),
        "follow": followed.is_some(),
        "span": options.span.map(Length::metres),
    });
    let names: Vec<_> = show.stages[result].actors.iter().map(|actor| &*actor.subject.name).collect();
    json!({"title": names.join(", "), "stages": stages, "acts": acts.collect::<Value>(), "start": start})
}

fn framing(stage: &Stage, take: &Take, act: &Act) -> Value {
    let (survey, gaps) = (Survey::of(stage, take), ((act.duration * PATH_RATE).ceil() as usize).min(MOST_PATH_POINTS));
    let times: Vec<_> = (0..=gaps).map(|point| act.duration * point as f64 / gaps.max(1) as f64).collect();
    let mut blocking = survey.blocking(stage, take, &times, true);
    if blocking.path.iter().all(|place| *place == blocking.path[0]) {
        blocking.path.truncate(1);
    }
    let bounds = Bounds::of(blocking.points.iter().copied());
    let radii = blocking.points.iter().map(|point| (point - bounds.centre()).with_y(0.0).length());
    json!({
        "clips": take,
        "size": survey.size,
        "floor": survey.floor,
        "step": Survey::step_within(survey.size),
        "path": blocking.path.iter().map(|place| (place + bounds.centre()).to_array()).collect::<Vec<_>>(),
        "reach": [radii.fold(0.05 * survey.size, f64::max), bounds.sides().y / 2.0],
    })
}
