//! Clips that several characters play together.
