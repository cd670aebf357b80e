use glam::DMat3;

/// The units and axes that a scene's file was in, before import converted it to metres and Y up.
///
/// The default is glTF's, which needs no conversion. BVH, which states no unit, has it too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SourceSpace {
    /// The unit that the file states: 0.01 for centimetres.
    pub metres_per_unit: f64,
    /// Takes a direction in the file's axes to the scene's. Its determinant is −1 for a left-handed file.
    pub source_to_scene_axes: DMat3,
    /// The factor by which the importer's `scale` option multiplied every length, on top of the unit.
    pub import_scale: Option<f64>,
    /// Whether the format is one for raw motion capture, which states no up axis and no floor: BVH.
    pub is_capture: bool,
    /// Whether the importer's `up` option was given, so that the motion is not to overrule it.
    pub is_up_given: bool,
    /// Whether the importer's `keep_root_scale` option was given, so that an exporter is not to fold that scale either.
    #[doc(hidden)]
    pub keeps_root_scale: bool,
    /// Whether it is an FBX file whose vertex colours are stored as they are used, and not in sRGB as Blender's are.
    #[doc(hidden)]
    pub has_raw_colors: bool,
    /// Whether it is an FBX file whose top bone is of the kind `Root`.
    #[doc(hidden)]
    pub has_root_attribute: bool,
}

impl Default for SourceSpace {
    fn default() -> Self {
        Self {
            metres_per_unit: 1.0,
            source_to_scene_axes: DMat3::IDENTITY,
            import_scale: None,
            is_capture: false,
            is_up_given: false,
            keeps_root_scale: false,
            has_raw_colors: false,
            has_root_attribute: false,
        }
    }
}
