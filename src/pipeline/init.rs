//! A first manifest for a folder of assets.
