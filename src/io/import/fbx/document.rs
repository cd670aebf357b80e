//! The file's objects and the connections between them.
//!
//! `fbxcel-dom` holds the graph. Its tree gets each object's header and a handle to the object's
//! record, so that properties and arrays are not copied, and are decoded only where they are used.

use fbxcel::low::v7400::AttributeValue;
use fbxcel::tree::v7400::Tree;
use fbxcel_dom::v7400::object::{ConnectedObjectHandle, ObjectHandle, ObjectId};
use fbxcel_dom::v7400::{self as dom, Loader};
use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::parallel;

use super::curve_index::{CURVE, CurveIndex};
use super::damaged;
use super::losses::{Loss, Losses};
use super::properties::{Properties, PropertyList};
use super::records::{Record, Value};
use crate::import::limits::Budget;

/// Which of an object node's attributes is the handle, after its id, name and subclass.
const HANDLE: usize = 3;

pub(super) struct Document<'a> {
    pub top: &'a Record<'a>,
    pub version: u32,
    pub losses: Losses,
    pub budget: &'a Budget,
    graph: dom::Document,
    curves: CurveIndex<'a>,
    /// All but the curves, in the file's order; a handle is an index into this.
    objects: Vec<(ObjectId, &'a Record<'a>)>,
    handles: FxHashMap<ObjectId, usize>,
    templates: FxHashMap<&'a [u8], PropertyList<'a>>,
}

impl<'a> Document<'a> {
    pub fn new(top: &'a Record<'a>, version: u32, budget: &'a Budget) -> Result<Self> {
        let losses = Losses::default();
        let (linked, curves) = parallel::join(|| link(top, &losses), || CurveIndex::new(top));
        let (graph, records) = linked?;
        if curves.repeats_id {
            losses.add(Loss::RepeatedId, "");
        }
        let mut ids: Vec<_> = graph.objects().map(|object| (handle_of(object), object.object_id())).collect();
        ids.sort_unstable_by_key(|&(handle, _)| handle);
        let handles = ids.iter().map(|&(handle, id)| (id, handle)).collect();
        let objects = ids.into_iter().map(|(_, id)| id).zip(records).collect();
        let templates = top.section("Definitions").iter().filter_map(|definition| {
            Some((definition.value()?.bytes(), PropertyList::of(definition.child("PropertyTemplate")?)))
        });
        Ok(Self { top, version, losses, budget, graph, curves, objects, handles, templates: templates.collect() })
    }

    /// Whether Blender's binary exporter wrote it, which gives some fields meanings of its own.
    pub fn is_from_blender(&self) -> bool {
        self.top.text("Creator").starts_with("Blender")
    }

    /// Whether its vertex colours are sRGB and its Phong properties hold physical ones, as in Blender's files and most of
    /// sinew's.
    pub fn has_blender_shading(&self) -> bool {
        self.is_from_blender() || self.top.text("Creator").starts_with("sinew ")
    }

    /// Whether its textures are placed as Blender places them.
    pub fn has_blender_placement(&self) -> bool {
        self.is_from_blender() || self.top.text("Creator") == "sinew for Blender"
    }

    /// The objects of one kind, in the file's order.
    pub fn objects(&'a self, kind: &'static str) -> impl Iterator<Item = Object<'a>> {
        (0..self.objects.len()).map(|index| self.object(index)).filter(move |object| object.record.is(kind))
    }

    fn object(&'a self, index: usize) -> Object<'a> {
        Object { document: self, index, record: self.objects[index].1 }
    }

    fn follow(&'a self, link: ConnectedObjectHandle<'a>) -> Option<(Object<'a>, Option<&'a str>)> {
        Some((self.object(*self.handles.get(&link.object_id())?), link.label()))
    }
}

fn link<'a>(top: &'a Record<'a>, losses: &Losses) -> Result<(dom::Document, Vec<&'a Record<'a>>)> {
    let mut tree = Tree::default();
    tree.append_new(tree.root().node_id(), "Documents");
    let (records, by_id) = add_objects(&mut tree, top, losses);
    add_connections(&mut tree, top, &by_id);
    Ok((Loader::new().load_from_tree(tree).map_err(damaged)?, records))
}

fn handle_of(object: ObjectHandle) -> usize {
    object.node().attributes()[HANDLE].get_i64().unwrap_or_default() as usize
}

type RecordsById<'a> = FxHashMap<i64, &'a Record<'a>>;

/// Leaves out what the loader would refuse: objects with no id, or with one that is taken.
fn add_objects<'a>(tree: &mut Tree, top: &'a Record, losses: &Losses) -> (Vec<&'a Record<'a>>, RecordsById<'a>) {
    let section = tree.append_new(tree.root().node_id(), "Objects");
    let (mut records, mut by_id) = (Vec::new(), RecordsById::default());
    let objects = top.section("Objects").iter().filter(|record| !record.is(CURVE));
    by_id.reserve(objects.clone().count());
    for record in objects {
        let mut values = record.values();
        let Some(id) = values.next().and_then(Value::number::<i64>) else { continue };
        // Most objects are curve nodes, whose names nothing uses.
        let name = values.next().filter(|_| !record.is("AnimationCurveNode"));
        let name = name.map(|name| name.object_name().text()).unwrap_or_default();
        if by_id.contains_key(&id) {
            losses.add(Loss::RepeatedId, name);
            continue;
        }
        let subclass = values.next().map(Value::text).unwrap_or_default().into_owned();
        let name = if name.is_empty() { String::new() } else { [&name, "\0\x01"].concat() };
        let node = tree.append_new(section, &String::from_utf8_lossy(record.name));
        tree.set_attributes_vec(node, vec![id.into(), name.into(), subclass.into(), (records.len() as i64).into()]);
        by_id.insert(id, record);
        records.push(record);
    }
    (records, by_id)
}

/// Leaves out connections that start at a property, which the loader would refuse, and those to missing objects.
fn add_connections(tree: &mut Tree, top: &Record, by_id: &RecordsById) {
    let section = tree.append_new(tree.root().node_id(), "Connections");
    let mut seen = FxHashSet::default();
    seen.reserve(2 * by_id.len());
    for (position, record) in top.section("Connections").iter().enumerate() {
        let mut values = record.values();
        let Some(b"OO" | b"OP") = values.next().map(Value::bytes) else { continue };
        let mut end = || values.next()?.number::<i64>().and_then(|id| by_id.get_key_value(&id));
        let Some((&source, source_record)) = end() else { continue };
        let Some((&destination, _)) = end() else { continue };
        let property = values.next();
        let label = if seen.insert((source, destination, property.map(Value::bytes))) {
            property.map(|property| property.text().into_owned())
        } else if source_record.is("Material") {
            // It fills a second slot, and the loader would drop it as a repeat unless it differed.
            Some(position.to_string())
        } else {
            continue;
        };
        let kind = if label.is_some() { "OP" } else { "OO" };
        let attributes = [kind.into(), source.into(), destination.into()].into_iter();
        let node = tree.append_new(section, "C");
        tree.set_attributes_vec(node, attributes.chain(label.map(AttributeValue::String)).collect());
    }
}

#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub document: &'a Document<'a>,
    /// Identifies it, as names repeat.
    pub index: usize,
    pub record: &'a Record<'a>,
}

impl<'a> Object<'a> {
    pub fn id(self) -> ObjectId {
        self.document.objects[self.index].0
    }

    fn handle(self) -> Option<ObjectHandle<'a>> {
        self.id().to_object_handle(&self.document.graph)
    }

    pub fn name(self) -> &'a str {
        self.handle().and_then(|handle| handle.name()).unwrap_or_default()
    }

    pub fn subclass(self) -> &'a str {
        self.handle().map_or("", |handle| handle.subclass())
    }

    /// Its own properties, backed by the template for its kind.
    pub fn properties(self) -> Properties<'a> {
        // These kinds have a template per subclass, and a file holds only one of them.
        let shares_template = !["NodeAttribute", "Geometry", "Deformer"].iter().any(|kind| self.record.is(kind));
        Properties::new(self.record, self.template().filter(|_| shares_template))
    }

    pub fn template(self) -> Option<&'a PropertyList<'a>> {
        self.document.templates.get(self.record.name)
    }

    /// What is connected to it, in the file's order, each with the property that it is connected to.
    pub fn sources(self) -> impl Iterator<Item = (Self, Option<&'a str>)> {
        self.id().source_objects(&self.document.graph).filter_map(move |link| self.document.follow(link))
    }

    /// What it is connected to, in the file's order.
    pub fn destinations(self) -> impl Iterator<Item = (Self, Option<&'a str>)> {
        self.id().destination_objects(&self.document.graph).filter_map(move |link| self.document.follow(link))
    }

    /// The curves of a curve node, each with the component that it drives.
    pub fn curves(self) -> impl Iterator<Item = (usize, &'a Record<'a>)> {
        self.document.curves.of(self.id().raw())
    }

    pub fn sources_of_kind(self, kind: &'static str) -> impl Iterator<Item = Self> {
        self.sources().map(|(source, _)| source).filter(move |source| source.record.is(kind))
    }

    pub fn deformers(self, subclass: &'static str) -> impl Iterator<Item = Self> {
        self.sources_of_kind("Deformer").filter(move |deformer| deformer.subclass() == subclass)
    }

    pub fn report_loss(self, loss: Loss) {
        self.document.losses.add(loss, self.name());
    }

    /// Names this object as the place of an error.
    pub fn locate(self, error: Error) -> Error {
        let kind = String::from_utf8_lossy(self.record.name);
        match self.name() {
            "" => error.at(format!("{kind} {}", self.id().raw())),
            name => error.at(format!("{kind} `{name}`")),
        }
    }
}
