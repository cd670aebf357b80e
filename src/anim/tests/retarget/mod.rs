//! Retargeting.

mod anatomy;
mod captures;
mod creatures;
mod feet;
mod maps;
mod options;
mod transfer;
mod verdict;
