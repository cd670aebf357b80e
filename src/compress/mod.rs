//! Packs a scene into `.rig`, `.skin` and `.clip` files.
