//! Retargeting and the passes over motion, through their public interface.

mod motion;
mod retarget;
