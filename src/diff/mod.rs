//! Compares two scenes, whatever their formats.
