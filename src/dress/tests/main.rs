//! Rebinding, fitting, merging and shaping, through their public interface.

mod fitting;
mod rebind;
mod wardrobe;
