//! A game would give these to `sinew_formats::Rig::parse` and `Clip::parse`.

static RIG: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hero/hero.rig"));
static WALK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hero/walk.clip"));

fn main() {
    println!("the rig has {} bytes, and the walk {} bytes", RIG.len(), WALK.len());
}
