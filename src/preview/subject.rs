//! A model as it comes to a preview.

use crate::model::Scene;

pub(crate) struct Subject {
    /// Its file's stem, or its name in a manifest.
    pub name: String,
    pub scene: Scene,
}

impl Subject {
    pub(crate) fn plain(name: String, scene: Scene) -> Self {
        Self { name, scene }
    }
}
