//! Pictures and pages that show a scene.
