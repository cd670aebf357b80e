//! The Rust side of `tools/python/benchmark.py`.
//!
//! For each path on standard input it prints two times in seconds: to read the file, and to read it and evaluate every
//! frame of its clips.

use std::hint::black_box;
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::io::stdin().lines() {
        let (path, start) = (path?, Instant::now());
        let scene = sinew::import::read(path, &Default::default())?.value;
        let reading = start.elapsed();
        for clip in &scene.clips {
            let mut pose = scene.rest_pose();
            let frames = clip.frame_times().into_iter().map(|seconds| {
                pose.apply(clip, seconds);
                scene.node_to_world(&pose)
            });
            black_box(Vec::from_iter(frames));
        }
        println!("{} {}", reading.as_secs_f64(), start.elapsed().as_secs_f64());
    }
    Ok(())
}
