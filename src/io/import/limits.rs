//! How large a file's contents may be, so that a few hostile bytes cannot ask for all memory or time.

use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, did_you_mean};
use sinew_core::help;
use sinew_core::model::{ClipLimits, Mesh, Primitive, Scene};

/// What a limit counts, in the order of [`RULES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LimitKind {
    FileBytes,
    InflatedBytes,
    Nodes,
    Depth,
    Vertices,
    Keys,
    Frames,
    Pixels,
    Samples,
}

struct Rule {
    name: &'static str,
    /// How many counted items make one unit of the limit: a million for megabytes.
    unit: u64,
    default: u64,
    /// With `{}` for the limit.
    message: &'static str,
}

const MEGA: u64 = 1_000_000;
/// `docs/limits.md` says what each one counts.
const RULES: [Rule; 9] = [
    Rule { name: "file-megabytes", unit: MEGA, default: 4000, message: "the file is larger than {} MB" },
    Rule {
        name: "inflated-megabytes",
        unit: MEGA,
        default: 1000,
        message: "the data grows by more than {} MB as it is read",
    },
    Rule { name: "nodes", unit: 1, default: 200_000, message: "the file has more than {} nodes" },
    Rule { name: "depth", unit: 1, default: 10_000, message: "the hierarchy is more than {} nodes deep" },
    Rule { name: "vertices", unit: 1, default: 20 * MEGA, message: "the meshes have more than {} vertices" },
    Rule { name: "keys", unit: 1, default: ClipLimits::DEFAULT.keys, message: "the clips have more than {} keys" },
    Rule {
        name: "frames",
        unit: 1,
        default: ClipLimits::DEFAULT.frames,
        message: "the clip is more than {} frames long",
    },
    Rule { name: "megapixels", unit: MEGA, default: 300, message: "the image has more than {} megapixels" },
    Rule {
        name: "samples",
        unit: 1,
        default: ClipLimits::DEFAULT.samples,
        message: "the clip's frames times its joints are more than {}",
    },
];

/// The limits on the size of what is read. By default they lie well above real assets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
#[cfg_attr(feature = "schema", schemars(inline, description = "Changes to the limits."))]
#[cfg_attr(feature = "cli", command(about = None, long_about = None))]
pub struct Limits {
    /// Change a limit on the size of what is read, such as vertices=50000000 (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "limit", value_name = "NAME=N"))]
    limits: Vec<Limit>,
}

impl Limits {
    /// Changes the limit of that name, as `--limit NAME=N` does. `docs/limits.md` lists them.
    pub fn set(&mut self, name: &str, max: u64) -> Result<()> {
        self.limits.push(Limit::new(name, max)?);
        Ok(())
    }
}

/// A change to one limit, written `NAME=N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
struct Limit {
    rule: usize,
    max: u64,
}

impl Limit {
    fn new(name: &str, max: u64) -> Result<Self> {
        let rule = RULES.iter().position(|rule| rule.name == name).ok_or_else(|| {
            Error::new("invalid-option", format!("there is no limit `{name}`"))
                .about(name)
                .help(did_you_mean(name, RULES.iter().map(|rule| rule.name)))
        })?;
        Ok(Self { rule, max })
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, max) = text.split_once('=').ok_or_else(|| format!("write a limit as `NAME=N`, not `{text}`"))?;
        let max = max.trim().replace('_', "").parse().map_err(|_| format!("`{max}` is not a whole number"))?;
        Self::new(name.trim(), max).map_err(|error| {
            let Diagnostic { message, help, .. } = error.diagnostic();
            format!("{message}: {}", help.as_deref().unwrap_or_default())
        })
    }
}

impl TryFrom<String> for Limit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Limit {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Limit".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let names = RULES.map(|rule| rule.name).join("|");
        schemars::json_schema!({"type": "string", "pattern": format!(r"^\s*({names})\s*=\s*[0-9_]+\s*$")})
    }
}

/// The limits on one file, and how much of each its reading has used.
pub(super) struct Budget {
    max: [u64; RULES.len()],
    spent: [AtomicU64; RULES.len()],
}

impl Budget {
    pub(super) fn new(Limits { limits }: &Limits) -> Self {
        let mut max = RULES.map(|rule| rule.default);
        limits.iter().for_each(|limit| max[limit.rule] = limit.max);
        Self { max, spent: Default::default() }
    }

    pub(super) fn max(&self, kind: LimitKind) -> u64 {
        self.max[kind as usize].saturating_mul(RULES[kind as usize].unit)
    }

    /// For an amount that does not accumulate.
    pub(super) fn check(&self, kind: LimitKind, amount: u64) -> Result<()> {
        if amount <= self.max(kind) { Ok(()) } else { Err(self.over_limit(kind)) }
    }

    /// For an amount that accumulates. Call it before allocating.
    pub(super) fn spend(&self, kind: LimitKind, amount: usize) -> Result<()> {
        let add = |spent: u64| Some(spent.saturating_add(amount as u64)).filter(|&sum| sum <= self.max(kind));
        let spent = self.spent[kind as usize].try_update(Ordering::Relaxed, Ordering::Relaxed, add);
        spent.map(drop).map_err(|_| self.over_limit(kind))
    }

    /// Four numbers count as one key, so that a key of many morph weights counts for what it holds.
    pub(super) fn spend_on_keys(&self, keys: usize, width: usize) -> Result<()> {
        self.spend(LimitKind::Keys, keys.saturating_mul(width.div_ceil(4)))
    }

    /// Call it before cloning a mesh.
    pub(super) fn spend_on_copies(&self, mesh: &Mesh, copies: usize) -> Result<()> {
        self.spend(LimitKind::InflatedBytes, mesh.primitives.iter().map(bytes_of).sum::<usize>().saturating_mul(copies))
    }

    /// `instances` gives the mesh of each node that has one. Each counts in full, because the passes work on every
    /// instance and hold its morph weights.
    pub(super) fn check_instances(&self, meshes: &[Mesh], instances: impl Iterator<Item = usize>) -> Result<()> {
        let mut nodes = vec![0_u64; meshes.len()];
        instances.for_each(|mesh| nodes[mesh] += 1);
        let size = |mesh: &Mesh| mesh.morphs.len() + mesh.vertex_count();
        let sizes = meshes.iter().zip(nodes).map(|(mesh, nodes)| (size(mesh) as u64).saturating_mul(nodes.max(1)));
        self.check(LimitKind::Vertices, sizes.fold(0, u64::saturating_add))
    }

    pub(super) fn check_image(&self, bytes: &[u8]) -> Result<()> {
        self.check(LimitKind::Pixels, super::images::pixels::count(bytes).unwrap_or(0))
    }

    /// [`Self::check_image`] for a texture that is inside a model, or that a model names.
    pub(super) fn check_texture(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.check_image(bytes).map_err(|error| error.at(format!("texture `{name}`")))
    }

    pub(super) fn over_limit(&self, kind: LimitKind) -> Error {
        let (Rule { name, message, .. }, max) = (&RULES[kind as usize], self.max[kind as usize]);
        Error::new("over-limit", format!("{}, which is the `{name}` limit", message.replace("{}", &max.to_string())))
            .help(help![
                "if the file is sound and you trust it, raise the limit with ",
                Setting::LIMIT.set_to(format!("{name}=N"))
            ])
    }

    pub(super) fn clip_limits(&self) -> ClipLimits {
        let [samples, keys, frames] = [LimitKind::Samples, LimitKind::Keys, LimitKind::Frames].map(|it| self.max(it));
        ClipLimits { samples, keys, frames }
    }

    /// `parents` has each node's, and parents come first.
    pub(super) fn check_hierarchy(&self, parents: impl ExactSizeIterator<Item = Option<usize>>) -> Result<()> {
        self.check(LimitKind::Nodes, parents.len() as u64)?;
        let mut depths = Vec::<u64>::with_capacity(parents.len());
        for parent in parents {
            depths.push(parent.map_or(1, |parent| depths[parent] + 1));
        }
        self.check(LimitKind::Depth, depths.into_iter().max().unwrap_or(0))
    }

    /// Checks a valid scene against the limits that its importer could not check beforehand.
    pub(super) fn check_scene(&self, scene: &Scene) -> Result<()> {
        self.check_hierarchy(scene.nodes.iter().map(|node| node.parent))?;
        self.check_instances(&scene.meshes, scene.nodes.iter().filter_map(|node| node.mesh))?;
        let tracks = scene.clips.iter().flat_map(|clip| &clip.tracks);
        self.check(LimitKind::Keys, tracks.map(|track| track.times.len() as u64).sum())?;
        scene.clips.iter().try_for_each(|clip| {
            self.check(LimitKind::Frames, (clip.duration * clip.frame_rate) as u64)
                .map_err(|error| error.at(format!("clip `{}`", clip.name)))
        })
    }
}

fn bytes_of(primitive: &Primitive) -> usize {
    let Primitive { indices, positions, normals, tangents, uv_sets, color_sets, influences, morph_deltas, .. } =
        primitive;
    let vectors =
        [positions, normals].into_iter().chain(morph_deltas.iter().flat_map(|it| [&it.positions, &it.normals]));
    let sets = uv_sets.iter().map(|set| size_of_val(&**set)).chain(color_sets.iter().map(|set| size_of_val(&**set)));
    let others = [
        size_of_val(&**indices),
        size_of_val(&**tangents),
        size_of_val(&*influences.entries),
        size_of_val(&**morph_deltas),
    ];
    vectors.map(|list| size_of_val(&**list)).chain(sets).chain(others).sum()
}
