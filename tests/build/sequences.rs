//! Random sequences of builds, kills, renames and edits, in folders that hold the user's own files.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

/// The last differs from the first only in case, which only Linux is sure to tell apart.
const NAMES: &[&str] = if cfg!(target_os = "linux") { &["ann", "bob", "Ann"] } else { &["ann", "bob"] };
const FORMATS: [&str; 2] = ["'glb'", "'gltf', 'packed'"];
const STEPS: usize = 60;

/// Hashes by path.
type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    name: usize,
    formats: usize,
    body: usize,
}

impl Version {
    fn write(self, scratch: &Scratch, output: &str) {
        let character =
            format!("{} = {{ body = 'art/body.gltf', formats = [{}] }}", NAMES[self.name], FORMATS[self.formats]);
        scratch.write("sinew.toml", format!("output = '{output}'\ncharacters.{character}"));
        scratch.write("art/body.gltf", triangle(1 + self.body as u8));
    }
}

struct Sequence<'a> {
    scratch: Scratch,
    output: &'static str,
    version: Version,
    random: blake3::OutputReader,
    /// The user's own files in the output folder, but for the inputs.
    own: Files,
    clean_builds: &'a mut BTreeMap<Version, Files>,
    build_time: Duration,
    /// How many builds were refused, and how many killed.
    counts: [u32; 2],
}

impl Sequence<'_> {
    fn pick(&mut self, count: usize) -> usize {
        let mut byte = [0];
        self.random.fill(&mut byte);
        usize::from(byte[0]) % count
    }

    fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.output)
    }

    fn files(&self) -> Files {
        let mut files = contents(&self.scratch.path(self.output));
        files.retain(|file, _| !file.ends_with("body.gltf") && file != "sinew.toml");
        files
    }

    fn clean_build(&mut self) -> Files {
        self.clean_builds.entry(self.version).or_insert_with(|| from_scratch(&self.scratch)).clone()
    }

    fn step(&mut self, step: usize) {
        match self.pick(12) {
            0 | 1 => self.version.name = self.pick(NAMES.len()),
            2 => self.version.formats ^= 1,
            3 | 4 => self.version.body ^= 1,
            5 | 6 => self.save_own_file(step),
            7 | 8 => self.kill_a_build(),
            9 | 10 => self.build(),
            _ => self.build_without_the_cache(),
        }
        self.version.write(&self.scratch, self.output);
        let files = self.files();
        for (file, hash) in &self.own {
            assert_eq!(files.get(file), Some(hash), "{} changed in step {step}", self.path(file));
        }
    }

    /// Under the name of an output, either as a new file or over the one that is there.
    fn save_own_file(&mut self, step: usize) {
        let names: Vec<_> = self.clean_build().into_keys().collect();
        let name = &names[self.pick(names.len())];
        let file = self.scratch.path(&self.path(name));
        // In a folder without sources, a changed output is made again. Only its tag tells that from a new file.
        if self.output == "out" && !keeps_tags(&self.scratch.path("sinew.toml")) {
            return;
        }
        if self.output == "out" || self.pick(2) == 0 {
            let _ = fs::remove_file(file);
        }
        let model = include_bytes!("../frozen/version-1/built/kept.glb");
        let bytes = [model, step.to_string().as_bytes()].concat();
        self.scratch.write(&self.path(name), &bytes);
        self.own.insert(name.clone(), blake3::hash(&bytes).to_string());
    }

    fn kill_a_build(&mut self) {
        let mut command = self.scratch.command(&["build", "--force"]);
        let mut build = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(self.build_time * self.pick(16) as u32 / 16);
        build.kill().unwrap();
        self.counts[1] += u32::from(!build.wait().unwrap().success());
    }

    fn build(&mut self) {
        let mut expected = self.clean_build();
        let in_the_way: Vec<_> = self.own.keys().filter(|file| expected.contains_key(*file)).cloned().collect();
        if !in_the_way.is_empty() {
            support::assert_mentions(&self.scratch.build_fails(), &["--take-over"]);
            self.counts[0] += 1;
            for file in in_the_way {
                assert_eq!(self.files().get(&file), self.own.remove(&file).as_ref(), "{file}");
                remove(&self.scratch, &self.path(&file));
            }
        }
        let started = Instant::now();
        self.scratch.succeeds(&["build"]);
        self.build_time = self.build_time.min(started.elapsed() * 2);
        expected.extend(self.own.clone());
        assert_eq!(self.files(), expected);
    }

    fn build_without_the_cache(&mut self) {
        // Without the cache, nothing would say which outputs of an unfinished build are stale.
        self.build();
        fs::remove_dir_all(self.scratch.path(&self.path(".sinew"))).unwrap();
        if keeps_tags(&self.scratch.path("sinew.toml")) {
            self.version.body ^= 1;
            self.version.write(&self.scratch, self.output);
        }
        self.build();
    }
}

#[test]
fn no_file_of_the_users_ever_changes_and_the_result_is_always_a_clean_builds() {
    let mut clean_builds = BTreeMap::new();
    for output in [".", "art", "out"] {
        let mut sequence = Sequence {
            scratch: Scratch::new(),
            output,
            version: Version::default(),
            random: blake3::Hasher::new().update(output.as_bytes()).finalize_xof(),
            own: Files::new(),
            clean_builds: &mut clean_builds,
            build_time: Duration::MAX,
            counts: [0; 2],
        };
        sequence.version.write(&sequence.scratch, output);
        sequence.build();
        (0..STEPS).for_each(|step| sequence.step(step));
        sequence.build();
        let [refused, killed] = sequence.counts;
        assert!(killed > 0 && (refused > 0 || output == "out"), "{output}: {refused} refused, {killed} killed");
    }
}
