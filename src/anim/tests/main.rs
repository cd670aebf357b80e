//! Retargeting and the passes over motion, through their public interface.

mod morphs;
mod motion;
mod retarget;
