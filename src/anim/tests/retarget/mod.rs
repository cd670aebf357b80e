//! Retargeting.

mod anatomy;
mod captures;
mod contacts;
mod creatures;
pub mod feet;
mod floor;
mod long_clips;
mod maps;
mod options;
mod transfer;
mod verdict;
