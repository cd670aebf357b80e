//! Converts accessors to arrays of numbers.

use bytemuck::Pod;
use sinew_core::diagnostic::Result;

use super::buffers::LoadedDocument;
use super::schema::{Accessor, SparsePart, item, malformed};

/// Elements that an accessor with no view may have however small the file is. They take at most 4 MiB.
const ALWAYS_ALLOWED_ELEMENTS: usize = 1 << 16;

/// An accessor with no view is all zeros, and no bytes bound its count. This is the largest that is accepted.
pub(super) fn max_count_without_view(data: &LoadedDocument) -> usize {
    data.total_bytes().max(ALWAYS_ALLOWED_ELEMENTS)
}

/// What an accessor's components can be read as.
pub(super) trait Number: Pod + Default {
    fn from_integer(integer: i64, normalized_by: Option<f32>) -> Self;
    fn from_float(float: f32) -> Self;
}

impl Number for f32 {
    fn from_integer(integer: i64, normalized_by: Option<f32>) -> Self {
        normalized_by.map_or(integer as f32, |largest| (integer as f32 / largest).max(-1.0))
    }

    fn from_float(float: f32) -> Self {
        float
    }
}

impl Number for u32 {
    fn from_integer(integer: i64, _: Option<f32>) -> Self {
        integer as u32
    }

    fn from_float(float: f32) -> Self {
        float as u32
    }
}

impl Accessor {
    /// Components per element.
    pub(super) fn width(&self) -> Result<usize> {
        match &*self.shape {
            "SCALAR" => Ok(1),
            "VEC2" => Ok(2),
            "VEC3" => Ok(3),
            "VEC4" => Ok(4),
            "MAT4" => Ok(16),
            other => Err(malformed(format!("an accessor of type `{other}` cannot be used here"))),
        }
    }
}

/// The value that means 1 in a normalised integer of a component type.
pub(super) fn normalisation_divisor(component_type: u32) -> Option<f32> {
    match component_type {
        5120 => Some(i8::MAX.into()),
        5121 => Some(u8::MAX.into()),
        5122 => Some(i16::MAX.into()),
        5123 => Some(u16::MAX.into()),
        5125 => Some(u32::MAX as f32),
        _ => None,
    }
}

/// Where some elements lie in a buffer view.
struct Elements {
    view: usize,
    offset: usize,
    count: usize,
    width: usize,
    component_type: u32,
    normalized: bool,
}

impl LoadedDocument<'_> {
    pub(super) fn accessor(&self, index: usize) -> Result<&Accessor> {
        item(&self.document.accessors, index, "accessor")
    }

    /// Every component of an accessor whose elements must have `width` of them.
    pub(super) fn numbers<T: Number>(&self, index: usize, width: usize) -> Result<Vec<T>> {
        let accessor = self.accessor_of_width(index, width)?;
        let Accessor { byte_offset: offset, count, component_type, normalized, .. } = *accessor;
        let elements = Elements { view: 0, offset, count, width, component_type, normalized };
        let mut numbers = match accessor.buffer_view {
            Some(view) => self.read(&Elements { view, ..elements })?,
            None if count <= max_count_without_view(self) => vec![T::default(); count * width],
            None => return Err(malformed(format!("accessor {index} claims {count} elements, and has no data"))),
        };
        let (rows, values) = self.substitutions::<T>(index, width)?;
        for (row, value) in rows.into_iter().zip(values.chunks_exact(width)) {
            numbers[row as usize * width..][..width].copy_from_slice(value);
        }
        Ok(numbers)
    }

    /// The rows that a sparse accessor replaces, all within its count, and their components.
    pub(super) fn substitutions<T: Number>(&self, index: usize, width: usize) -> Result<(Vec<u32>, Vec<T>)> {
        let accessor = self.accessor_of_width(index, width)?;
        let Some(sparse) = &accessor.sparse else { return Ok((Vec::new(), Vec::new())) };
        let part = |part: &SparsePart, width, component_type| Elements {
            view: part.buffer_view,
            offset: part.byte_offset,
            count: sparse.count,
            width,
            component_type,
            normalized: accessor.normalized,
        };
        let rows: Vec<u32> = self.read(&part(&sparse.indices, 1, sparse.indices.component_type))?;
        if let Some(row) = rows.iter().find(|&&row| row as usize >= accessor.count) {
            return Err(malformed(format!("accessor {index} has a sparse index of {row}, past its end")));
        }
        Ok((rows, self.read(&part(&sparse.values, width, accessor.component_type))?))
    }

    fn accessor_of_width(&self, index: usize, width: usize) -> Result<&Accessor> {
        let accessor = self.accessor(index)?;
        if accessor.width()? != width {
            let shape = &accessor.shape;
            return Err(malformed(format!("accessor {index} is `{shape}`, where {width} components are needed")));
        }
        Ok(accessor)
    }

    fn read<T: Number>(&self, elements: &Elements) -> Result<Vec<T>> {
        let normalized_by = normalisation_divisor(elements.component_type).filter(|_| elements.normalized);
        let integer = |value: i64| T::from_integer(value, normalized_by);
        match elements.component_type {
            5120 => self.gather(elements, |bytes| integer(i8::from_le_bytes(bytes).into())),
            5121 => self.gather(elements, |bytes| integer(u8::from_le_bytes(bytes).into())),
            5122 => self.gather(elements, |bytes| integer(i16::from_le_bytes(bytes).into())),
            5123 => self.gather(elements, |bytes| integer(u16::from_le_bytes(bytes).into())),
            5125 => self.gather(elements, |bytes| integer(u32::from_le_bytes(bytes).into())),
            5126 => self.gather(elements, |bytes| T::from_float(f32::from_le_bytes(bytes))),
            other => Err(malformed(format!("{other} is not a component type"))),
        }
    }

    fn gather<T, const SIZE: usize>(&self, elements: &Elements, decode: impl Fn([u8; SIZE]) -> T) -> Result<Vec<T>> {
        let view = self.view(elements.view)?;
        let element_bytes = elements.width * SIZE;
        let stride = self.document.buffer_views[elements.view].byte_stride.unwrap_or(0).max(element_bytes);
        let Some(last) = elements.count.checked_sub(1) else { return Ok(Vec::new()) };
        let bytes = view
            .get(elements.offset..)
            .and_then(|rest| rest.get(..last.checked_mul(stride)?.checked_add(element_bytes)?));
        let bytes = bytes
            .ok_or_else(|| malformed(format!("an accessor runs past the end of buffer view {}", elements.view)))?;
        let mut numbers = Vec::with_capacity(elements.count * elements.width);
        for element in bytes.chunks(stride) {
            numbers.extend(element[..element_bytes].as_chunks().0.iter().copied().map(&decode));
        }
        Ok(numbers)
    }
}

/// Groups components into vectors or matrices.
pub(super) fn grouped<T, const WIDTH: usize>(numbers: &[f32], make: impl Fn([f32; WIDTH]) -> T) -> Vec<T> {
    numbers.as_chunks().0.iter().copied().map(make).collect()
}
