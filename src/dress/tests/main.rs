//! Rebinding and fitting, through their public interface.

mod fitting;
mod rebind;
