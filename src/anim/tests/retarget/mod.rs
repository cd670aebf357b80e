//! Retargeting.

mod creatures;
mod feet;
mod maps;
mod options;
mod transfer;
