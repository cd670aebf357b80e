//! Splits polygons into triangles.
