//! Reshapes a version 6100 record tree as 7.x, so that one evaluator reads both.
//!
//! Property lists and key lists keep their old layout, which their readers know.

mod takes;
mod textures;

use std::mem::take;

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Result;

use super::records::{Record, Value};

pub(super) fn to_version_7(top: &mut Record) -> Result<()> {
    let mut section =
        |name| top.children.iter_mut().find(|child| child.is(name)).map(|child| take(&mut child.children));
    let [objects, connections, takes] =
        ["Objects", "Connections", "Takes"].map(|name| section(name).unwrap_or_default());
    top.children.retain(|child| !child.is("Objects") && !child.is("Connections"));

    let mut graph = Graph::default();
    for record in objects {
        if record.is("GlobalSettings") { top.children.push(record) } else { graph.add_named(record) }
    }
    connections.iter().for_each(|connection| graph.connect_named(connection));
    textures::move_to_materials(&mut graph)?;
    takes.into_iter().filter(|record| record.is("Take")).for_each(|record| takes::add(&mut graph, record));

    let connections = graph.connections.into_iter().map(Connection::into_record).collect();
    top.children.extend([Record::new("Objects", [], graph.objects), Record::new("Connections", [], connections)]);
    Ok(())
}

/// An index into [`Graph::objects`].
type Id = usize;

fn id_value(id: Id) -> Value<'static> {
    // 0 is the root's.
    Value::Integer(id as i64 + 1)
}

struct Connection<'a> {
    source: Id,
    destination: Id,
    property: Option<Value<'a>>,
}

impl<'a> Connection<'a> {
    fn into_record(self) -> Record<'a> {
        let (source, destination) = (id_value(self.source), id_value(self.destination));
        match self.property {
            Some(property) => Record::new("C", ["OP".into(), source, destination, property], Vec::new()),
            None => Record::new("C", ["OO".into(), source, destination], Vec::new()),
        }
    }
}

#[derive(Default)]
struct Graph<'a> {
    objects: Vec<Record<'a>>,
    connections: Vec<Connection<'a>>,
    /// By the stored name with its class, since distinct names can decode alike.
    by_name: FxHashMap<&'a [u8], Id>,
    geometry_of_model: FxHashMap<Id, Id>,
}

impl<'a> Graph<'a> {
    fn add(&mut self, kind: &'a [u8], name: Value<'a>, subclass: Value<'a>, children: Vec<Record<'a>>) -> Id {
        let id = self.objects.len();
        self.objects.push(Record::new(kind, [id_value(id), name, subclass], children));
        id
    }

    fn connect(&mut self, source: Id, destination: Id, property: Option<Value<'a>>) {
        self.connections.push(Connection { source, destination, property });
    }

    fn named(&self, name: Option<Value>) -> Option<Id> {
        self.by_name.get(name?.bytes()).copied()
    }

    fn add_named(&mut self, mut record: Record<'a>) {
        let Some(name) = record.value() else { return };
        let subclass = record.values().nth(1).unwrap_or("".into());
        let is_geometry = |child: &mut Record| {
            child.name.starts_with(b"Layer") || ["Vertices", "PolygonVertexIndex", "Shape"].iter().any(|n| child.is(n))
        };
        let is_model = record.is("Model");
        let geometry_records: Vec<_> = record.children.extract_if(.., |child| is_model && is_geometry(child)).collect();
        let id = self.named(Some(name)).unwrap_or_else(|| self.add(record.name, name, subclass, record.children));
        self.by_name.insert(name.bytes(), id);
        let is_curved =
            ["Nurb", "Patch", "Line", "TrimNurb"].iter().any(|s| subclass.bytes().starts_with(s.as_bytes()));
        if is_model && (is_curved || geometry_records.iter().any(|child| child.is("Vertices"))) {
            let geometry =
                self.add(b"Geometry", name, if is_curved { subclass } else { "Mesh".into() }, geometry_records);
            self.connect(geometry, id, None);
            self.geometry_of_model.insert(id, geometry);
        }
    }

    fn connect_named(&mut self, connection: &Record<'a>) {
        let mut values = connection.values();
        let Some(b"OO" | b"OP") = values.next().map(Value::bytes) else { return };
        let (Some(source), Some(destination)) = (self.named(values.next()), self.named(values.next())) else { return };
        let deformed = self.geometry_of_model.get(&destination).filter(|_| self.objects[source].is("Deformer"));
        self.connect(source, deformed.copied().unwrap_or(destination), values.next());
    }
}

/// A `Properties70` record of untyped entries.
fn property_list<'a>(entries: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Record<'a> {
    let entry = |(name, value): (&'a str, _)| {
        Record::new("P", [name.into(), "".into(), "".into(), "".into(), value], Vec::new())
    };
    Record::new("Properties70", [], entries.into_iter().map(entry).collect())
}
