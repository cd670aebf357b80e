//! Finds the curves of each curve node.
//!
//! Most objects of an animated file are curves, and each is a leaf with no name. A table links them in
//! a fraction of the time that the document's graph would take.

use rustc_hash::FxHashMap;

use super::records::{Record, Value};

pub const CURVE: &str = "AnimationCurve";

pub struct CurveIndex<'a> {
    /// In the order of their owners, and then of the file.
    connections: Vec<CurveConnection<'a>>,
    /// Whether a curve was left out because its id was taken.
    pub repeats_id: bool,
}

struct CurveConnection<'a> {
    owner: i64,
    axis: usize,
    curve: &'a Record<'a>,
}

impl<'a> CurveIndex<'a> {
    pub fn new(top: &'a Record<'a>) -> Self {
        let curves = top.section("Objects").iter().filter(|record| record.is(CURVE));
        let mut by_id = FxHashMap::with_capacity_and_hasher(curves.clone().count(), Default::default());
        let mut repeats_id = false;
        for (id, curve) in curves.filter_map(|curve| Some((curve.value()?.number::<i64>()?, curve))) {
            repeats_id |= !std::ptr::eq(*by_id.entry(id).or_insert(curve), curve);
        }
        let connections = top.section("Connections").iter().take_while(|_| !by_id.is_empty()).filter_map(|record| {
            let mut values = record.values();
            let (b"OO" | b"OP") = values.next()?.bytes() else { return None };
            let (curve, owner) = (*by_id.get(&values.next()?.number()?)?, values.next()?.number()?);
            let axis = match values.next().map(Value::bytes) {
                Some(b"d|Y" | b"Y") => 1,
                Some(b"d|Z" | b"Z") => 2,
                _ => 0,
            };
            Some(CurveConnection { owner, axis, curve })
        });
        let mut connections: Vec<_> = connections.collect();
        connections.sort_by_key(|connection| connection.owner);
        Self { connections, repeats_id }
    }

    /// Each with the component that it drives.
    pub fn of(&self, owner: i64) -> impl Iterator<Item = (usize, &'a Record<'a>)> {
        let own = &self.connections[self.connections.partition_point(|connection| connection.owner < owner)..];
        own.iter()
            .take_while(move |connection| connection.owner == owner)
            .map(|connection| (connection.axis, connection.curve))
    }
}
