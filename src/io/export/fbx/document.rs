//! The objects of a file, the connections between them, and the sections around both.

use std::collections::BTreeMap;

use super::FRAME_RATE_TOLERANCE;
use super::binary::{CREATION_TIME, FILE_ID};
use super::dialect::Dialect;
use super::record::{self, Record, double, enumeration, integer, text, time, without_nul};

pub(super) type ObjectId = i64;

/// The parent of top-level models.
pub(super) const ROOT: ObjectId = 0;
const DOCUMENT: ObjectId = 1_000_000;
const APPLICATION: &str = "sinew";

/// The `TimeMode` of each frame rate that has one of its own.
const TIME_MODES: [(f64, i32); 10] =
    [(120., 1), (100., 2), (60., 3), (50., 4), (48., 5), (30., 6), (25., 10), (24., 11), (96., 15), (72., 16)];
const CUSTOM_TIME_MODE: i32 = 14;

/// What the file as a whole says about time.
pub(super) struct Timeline {
    pub(super) frame_rate: f64,
    /// The name and the length in ticks of each take. The first is the current one.
    pub(super) takes: Vec<(String, i64)>,
}

pub(super) struct Document {
    pub(super) dialect: Dialect,
    objects: Vec<Record>,
    connections: Vec<Record>,
}

impl Document {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self { dialect, objects: Vec::new(), connections: Vec::new() }
    }

    /// Adds an object, whose kind and contents are those of `body`.
    pub(super) fn add(&mut self, name: &str, subclass: &str, body: Record) -> ObjectId {
        let class = match (body.name, subclass) {
            ("Deformer", "Cluster" | "BlendShapeChannel") => "SubDeformer",
            ("AnimationStack", _) => "AnimStack",
            ("AnimationLayer", _) => "AnimLayer",
            ("AnimationCurveNode", _) => "AnimCurveNode",
            ("AnimationCurve", _) => "AnimCurve",
            (kind, _) => kind,
        };
        let id = DOCUMENT + 1 + self.objects.len() as ObjectId;
        let head = Record::new(body.name).value(id).value(format!("{}\0\u{1}{class}", without_nul(name)));
        self.objects.push(head.value(subclass).with_body(body));
        id
    }

    pub(super) fn connect(&mut self, source: ObjectId, target: ObjectId) {
        self.connections.push(Record::new("C").value("OO").value(source).value(target));
    }

    pub(super) fn connect_to_property(&mut self, source: ObjectId, target: ObjectId, property: &str) {
        self.connections.push(Record::new("C").value("OP").value(source).value(target).value(property));
    }

    /// The top-level records of the file.
    pub(super) fn into_records(self, timeline: Timeline, copyright: Option<&str>) -> Vec<Record> {
        let current_take = timeline.takes.first().map_or("", |(name, _)| name);
        let document = Record::new("Document")
            .value(DOCUMENT)
            .value("Scene")
            .value("Scene")
            .properties([record::property("SourceObject", "object", "", ""), text("ActiveAnimStackName", current_take)])
            .field("RootNode", ROOT);
        let takes = timeline.takes.iter().map(|(name, ticks)| {
            let spans = ["LocalTime", "ReferenceTime"].map(|span| Record::new(span).value(0_i64).value(*ticks));
            Record::new("Take").value(&**name).field("FileName", "").children(spans)
        });
        vec![
            header(copyright, self.dialect.creator()),
            Record::new("FileId").value(&FILE_ID[..]),
            Record::new("CreationTime").value(CREATION_TIME),
            Record::new("Creator").value(self.dialect.creator()),
            global_settings(&timeline, &self.dialect),
            Record::new("Documents").field("Count", 1).children([document]),
            Record::new("References"),
            definitions(&self.objects),
            Record::new("Objects").children(self.objects),
            Record::new("Connections").children(self.connections),
            Record::new("Takes").field("Current", current_take).children(takes),
        ]
    }
}

fn header(copyright: Option<&str>, creator: &str) -> Record {
    let stamp = [("Version", 1000), ("Year", 1970), ("Month", 1), ("Day", 1), ("Hour", 10)]
        .into_iter()
        .chain(["Minute", "Second", "Millisecond"].map(|unit| (unit, 0)))
        .map(|(unit, count)| Record::new(unit).value(count));
    let notes =
        Record::new("MetaData").field("Version", 100).field("Comment", without_nul(copyright.unwrap_or_default()));
    let scene_info = Record::new("SceneInfo")
        .value("GlobalInfo\0\u{1}SceneInfo")
        .value("UserData")
        .field("Type", "UserData")
        .field("Version", 100)
        .children([notes])
        .properties([text("Original|ApplicationName", APPLICATION), text("LastSaved|ApplicationName", APPLICATION)]);
    Record::new("FBXHeaderExtension")
        .field("FBXHeaderVersion", 1003)
        .field("FBXVersion", 7400)
        .field("EncryptionType", 0)
        .children([Record::new("CreationTimeStamp").children(stamp)])
        .field("Creator", creator)
        .children([scene_info])
}

fn global_settings(timeline: &Timeline, dialect: &Dialect) -> Record {
    let named_mode = TIME_MODES.iter().find(|(rate, _)| (rate - timeline.frame_rate).abs() < FRAME_RATE_TOLERANCE);
    let axes = [("UpAxis", 1), ("FrontAxis", 2), ("CoordAxis", 0), ("OriginalUpAxis", 1)].into_iter().flat_map(
        |(name, in_scene)| {
            let direction = dialect.file_to_scene_axes.row(in_scene);
            [
                integer(name, direction.abs().max_position() as i32),
                integer(&format!("{name}Sign"), direction.element_sum() as i32),
            ]
        },
    );
    Record::new("GlobalSettings").field("Version", 1000).properties(axes.chain([
        double("UnitScaleFactor", dialect.unit_scale_factor()),
        double("OriginalUnitScaleFactor", dialect.unit_scale_factor()),
        enumeration("TimeMode", named_mode.map_or(CUSTOM_TIME_MODE, |&(_, mode)| mode)),
        time("TimeSpanStart", 0),
        time("TimeSpanStop", timeline.takes.first().map_or(0, |&(_, ticks)| ticks)),
        double("CustomFrameRate", timeline.frame_rate),
    ]))
}

fn definitions(objects: &[Record]) -> Record {
    let mut counts = BTreeMap::from([("GlobalSettings", 1)]);
    objects.iter().for_each(|object| *counts.entry(object.name).or_default() += 1);
    let kinds = counts.iter().map(|(&kind, &count)| Record::new("ObjectType").value(kind).field("Count", count));
    Record::new("Definitions").field("Version", 100).field("Count", counts.values().sum::<i32>()).children(kinds)
}
