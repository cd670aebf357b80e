//! The CPU renderer, called in memory. The page's behaviour in a browser is tested by `tools/page/check`.

mod framing;
mod models;
mod surfaces;

use image::RgbImage;
use sinew_core::Scene;
use sinew_preview::{InputModel, Medium, PreviewOptions, make};

/// A sheet of unlabelled 128-pixel frames, from straight ahead unless `flags` name a view.
fn sheet(scene: &Scene, flags: &str) -> RgbImage {
    scene.validate().unwrap();
    let input = InputModel { scene: scene.clone(), ..InputModel::default() };
    let (png, _) = make(vec![input], Vec::new(), Medium::Sheet, &options(flags)).unwrap().value;
    image::load_from_memory(&png).unwrap().into_rgb8()
}

/// Options are written as the command's flags, which is shorter than setting fields.
fn options(flags: &str) -> PreviewOptions {
    let (mut options, mut words) = (PreviewOptions::default(), flags.split_whitespace());
    (options.size, options.no_labels) = (Some("128x128".parse().unwrap()), true);
    options.views = vec!["0:0".parse().unwrap()];
    while let Some(flag) = words.next() {
        let mut value = || words.next().unwrap();
        match flag {
            "--at" => options.at = value().split(',').map(|time| time.parse().unwrap()).collect(),
            "--clip" => options.clips.push(value().to_owned()),
            "--follow" => options.follow.push(value().to_owned()),
            "--frames" => options.frames = Some(value().parse().unwrap()),
            "--hide" => options.hide.push(value().to_owned()),
            "--rest" => options.rest = true,
            "--skeleton" => options.skeleton = true,
            "--span" => options.span = Some(value().parse().unwrap()),
            "--view" => options.views = value().split(',').map(|view| view.parse().unwrap()).collect(),
            "--weights" => options.weights = Some(value().to_owned()),
            _ => panic!("unknown flag `{flag}`"),
        }
    }
    options
}
