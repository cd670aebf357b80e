//! How large a file's contents may be, so that a few hostile bytes cannot ask for all memory or time.

use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, did_you_mean};
use sinew_core::help;
use sinew_core::model::{Mesh, Primitive, Scene};

/// What a limit counts, in the order of [`RULES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    FileBytes,
    InflatedBytes,
    Nodes,
    Depth,
    Vertices,
    Keys,
    Frames,
    Pixels,
}

struct Rule {
    name: &'static str,
    /// How many of what is counted make one of what the user writes.
    unit: u64,
    usual: u64,
    /// With `{}` for the limit.
    excess: &'static str,
}

const MEGA: u64 = 1_000_000;
const RULES: [Rule; 8] = [
    Rule { name: "file-megabytes", unit: MEGA, usual: 4000, excess: "the file is larger than {} MB" },
    Rule {
        name: "inflated-megabytes",
        unit: MEGA,
        usual: 1000,
        excess: "the data grows by more than {} MB as it is read",
    },
    Rule { name: "nodes", unit: 1, usual: 200_000, excess: "the file has more than {} nodes" },
    Rule { name: "depth", unit: 1, usual: 10_000, excess: "the hierarchy is more than {} nodes deep" },
    Rule { name: "vertices", unit: 1, usual: 20 * MEGA, excess: "the meshes have more than {} vertices" },
    Rule { name: "keys", unit: 1, usual: 30 * MEGA, excess: "the clips have more than {} keys" },
    Rule { name: "frames", unit: 1, usual: MEGA, excess: "the clip is more than {} frames long" },
    Rule { name: "megapixels", unit: MEGA, usual: 300, excess: "the picture has more than {} megapixels" },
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
    pub fn set(&mut self, name: &str, most: u64) -> Result<()> {
        self.limits.push(Limit::new(name, most)?);
        Ok(())
    }
}

/// A change to one limit, written `NAME=N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
struct Limit {
    rule: usize,
    most: u64,
}

impl Limit {
    fn new(name: &str, most: u64) -> Result<Self> {
        let rule = RULES.iter().position(|rule| rule.name == name).ok_or_else(|| {
            Error::new("invalid-option", format!("there is no limit `{name}`"))
                .about(name)
                .help(did_you_mean(name, RULES.iter().map(|rule| rule.name)))
        })?;
        Ok(Self { rule, most })
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, most) = text.split_once('=').ok_or_else(|| format!("write a limit as `NAME=N`, not `{text}`"))?;
        let most = most.trim().replace('_', "").parse().map_err(|_| format!("`{most}` is not a whole number"))?;
        Self::new(name.trim(), most).map_err(|error| {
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
    most: [u64; RULES.len()],
    spent: [AtomicU64; RULES.len()],
}

impl Budget {
    pub(super) fn new(Limits { limits }: &Limits) -> Self {
        let mut most = RULES.map(|rule| rule.usual);
        limits.iter().for_each(|limit| most[limit.rule] = limit.most);
        Self { most, spent: Default::default() }
    }

    pub(super) fn most(&self, measure: Measure) -> u64 {
        self.most[measure as usize].saturating_mul(RULES[measure as usize].unit)
    }

    /// For an amount that stands alone.
    pub(super) fn allow(&self, measure: Measure, amount: u64) -> Result<()> {
        if amount <= self.most(measure) { Ok(()) } else { Err(self.refusal(measure)) }
    }

    /// For an amount that adds to the earlier ones. Call it before allocating.
    pub(super) fn spend(&self, measure: Measure, amount: usize) -> Result<()> {
        let add = |spent: u64| Some(spent.saturating_add(amount as u64)).filter(|&sum| sum <= self.most(measure));
        let spent = self.spent[measure as usize].try_update(Ordering::Relaxed, Ordering::Relaxed, add);
        spent.map(drop).map_err(|_| self.refusal(measure))
    }

    /// Four numbers count as one key, so that a key of many morph weights counts for what it holds.
    pub(super) fn spend_on_keys(&self, keys: usize, width: usize) -> Result<()> {
        self.spend(Measure::Keys, keys.saturating_mul(width.div_ceil(4)))
    }

    /// Call it before cloning a mesh.
    pub(super) fn spend_on_copies(&self, mesh: &Mesh, copies: usize) -> Result<()> {
        self.spend(Measure::InflatedBytes, mesh.primitives.iter().map(bytes_of).sum::<usize>().saturating_mul(copies))
    }

    /// `shown` has the mesh of each node that has one. The passes work on every such node, and hold a weight there
    /// for each morph target.
    pub(super) fn allow_shown(&self, meshes: &[Mesh], shown: impl Iterator<Item = usize>) -> Result<()> {
        let mut nodes = vec![0_u64; meshes.len()];
        shown.for_each(|mesh| nodes[mesh] += 1);
        let size = |mesh: &Mesh| mesh.morphs.len() + mesh.vertex_count();
        let sizes = meshes.iter().zip(nodes).map(|(mesh, nodes)| (size(mesh) as u64).saturating_mul(nodes.max(1)));
        self.allow(Measure::Vertices, sizes.fold(0, u64::saturating_add))
    }

    pub(super) fn allow_image(&self, bytes: &[u8]) -> Result<()> {
        self.allow(Measure::Pixels, super::images::pixels::count(bytes).unwrap_or(0))
    }

    pub(super) fn refusal(&self, measure: Measure) -> Error {
        let (Rule { name, excess, .. }, most) = (&RULES[measure as usize], self.most[measure as usize]);
        Error::new("over-limit", format!("{}, which is the `{name}` limit", excess.replace("{}", &most.to_string())))
            .help(help![
                "if the file is sound and you trust it, raise the limit with ",
                Setting::LIMIT.set_to(format!("{name}=N"))
            ])
    }

    /// Holds a valid scene to the limits, whichever of them its reader could not judge beforehand.
    pub(super) fn allow_scene(&self, scene: &Scene) -> Result<()> {
        self.allow(Measure::Nodes, scene.nodes.len() as u64)?;
        let mut depths = Vec::<u64>::with_capacity(scene.nodes.len());
        for node in &scene.nodes {
            depths.push(node.parent.map_or(1, |parent| depths[parent] + 1));
        }
        self.allow(Measure::Depth, depths.into_iter().max().unwrap_or(0))?;
        self.allow_shown(&scene.meshes, scene.nodes.iter().filter_map(|node| node.mesh))?;
        let tracks = scene.clips.iter().flat_map(|clip| &clip.tracks);
        self.allow(Measure::Keys, tracks.map(|track| track.times.len() as u64).sum())?;
        scene.clips.iter().try_for_each(|clip| {
            self.allow(Measure::Frames, (clip.duration * clip.frame_rate) as u64)
                .map_err(|error| error.at(format!("clip `{}`", clip.name)))
        })?;
        scene.images.iter().try_for_each(|image| {
            self.allow_image(&image.bytes).map_err(|error| error.at(format!("texture `{}`", image.name)))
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
