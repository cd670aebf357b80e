use std::str::FromStr;

/// Which clips to take from the sources, what to call them and how to file them.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[non_exhaustive]
pub struct BatchOptions {
    /// Take only this clip (may be repeated)
    #[arg(long = "clip", value_name = "NAME")]
    pub clips: Vec<String>,
    /// Replace some text in each clip's name (may be repeated)
    #[arg(long, value_name = "OLD=NEW", allow_hyphen_values = true)]
    pub replace: Vec<Replacement>,
    /// Put this before each clip's name; {file} stands for the name of its source
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prefix: Option<String>,
    /// Put this after each clip's name; {file} stands for the name of its source
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub suffix: Option<String>,
    /// Write each clip to a file of its own in the output folder, with the skeleton and no meshes
    #[arg(long)]
    pub split: bool,
    /// The kind of file to write into an output folder [default: glb]
    #[arg(long, value_name = "EXTENSION", value_parser = ["glb", "gltf", "vrm", "fbx"])]
    pub format: Option<String>,
}

impl BatchOptions {
    pub(super) fn name_for(&self, clip: &str, file_stem: &str) -> String {
        let name = self.replace.iter().fold(clip.to_owned(), |name, rule| name.replace(&rule.old, &rule.new));
        let [prefix, suffix] =
            [&self.prefix, &self.suffix].map(|affix| affix.as_deref().unwrap_or_default().replace("{file}", file_stem));
        format!("{prefix}{name}{suffix}")
    }
}

/// Text to replace in a name, written `OLD=NEW`. `NEW` may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    old: String,
    new: String,
}

impl FromStr for Replacement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=') {
            Some((old, new)) if !old.is_empty() => Ok(Self { old: old.to_owned(), new: new.to_owned() }),
            _ => Err(format!("`{text}` does not say what to replace: write `OLD=NEW`")),
        }
    }
}
