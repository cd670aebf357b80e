//! `sinew preview`. The page's behaviour in a browser is tested by `tools/page/check`.

mod animation;
mod command;
mod framing;
mod models;
mod surfaces;
