//! Interactions that are small enough to work out on paper.

use std::f64::consts::PI;

use sinew_core::glam::{DVec2, DVec3};
use sinew_formats::pair::*;

use crate::{Scratch, sample};

pub fn at(x: f64, z: f64, degrees: f64) -> Placement {
    Placement { position: DVec3::new(x, 0.0, z), yaw: degrees.to_radians() }
}

#[track_caller]
pub fn assert_at(found: Placement, expected: Placement) {
    let is_near = found.position.distance(expected.position) < 1e-5 && found.turn_to(expected).abs() < 1e-5;
    assert!(is_near, "found {found:?}, expected {expected:?}");
}

/// A host who stands at the origin for 3 s, and a guest who starts 2 m ahead and walks 1 m towards them in 2 s.
pub fn set(weight: f64, criteria: Vec<Criterion>) -> Set {
    let (mut host, mut guest, mut set) = (Track::default(), Track::default(), Set::default());
    host.path = RootPath::new(3.0, vec![Placement::IDENTITY]).unwrap();
    guest.path = RootPath::new(2.0, vec![at(0.0, 0.0, 0.0), at(0.0, 1.0, 0.0)]).unwrap();
    (guest.clip_to_scene, guest.criteria) = (at(0.0, 2.0, 180.0), criteria);
    (set.weight, set.tracks) = (weight, vec![host, guest]);
    set
}

pub fn roles() -> Vec<Role> {
    let named = |name: &str| {
        let mut role = Role::default();
        role.name = name.to_owned();
        role
    };
    vec![named("host"), named("guest")]
}

pub fn point(role: usize, towards: Option<(usize, f64)>) -> WarpPoint {
    let mut point = WarpPoint::default();
    (point.role, point.towards) = (role, towards);
    point
}

/// With one warp point, which some roles warp to in their first 1.5 s.
pub fn warping(roles: Vec<Role>, point: WarpPoint, point_to_root: Placement, movers: &[usize]) -> Interaction {
    let mut set = set(1.0, Vec::new());
    set.point_to_root = vec![point_to_root];
    for &role in movers {
        let warp = Warp::new(&set.tracks[role].path, 0.0..1.5, WarpParts::default()).unwrap();
        set.tracks[role].windows.push(Window::new(0, warp));
    }
    Interaction::new(roles, 0, vec![point], vec![set]).unwrap()
}

pub fn every_criterion() -> Vec<Criterion> {
    let corners = [[-1.0, 0.0], [1.0, 0.0], [1.0, 3.0], [0.0, 2.5], [-1.0, 3.0]].map(DVec2::from).to_vec();
    vec![
        Criterion::Distance { least: 1.0, most: 3.0 },
        Criterion::ConeFromPrimary { offset: 0.0, half_angle: PI / 4.0 },
        Criterion::ConeToPrimary { offset: 0.0, half_angle: PI / 3.0 },
        Criterion::Facing { angle: PI, tolerance: PI / 6.0 },
        Criterion::Area { corners, bottom: -0.5, top: 0.5 },
        Criterion::Custom("unarmed".to_owned()),
    ]
}

/// With the sample interaction and its files.
pub fn scratch() -> Scratch {
    let scratch = Scratch::new();
    for name in ["handshake.toml", "greetings.glb", "body.glb"] {
        scratch.write(name, std::fs::read(sample(name)).unwrap());
    }
    scratch
}

/// The handshake on the skeleton that it was made for. Each argument adds keys to a role.
pub fn plain(host: &str, guest: &str) -> String {
    let role =
        |name: &str, keys: &str| format!("[roles.{name}]\nfile = 'greetings.glb'\nclip = 'shake-{name}'\n{keys}\n");
    role("host", host) + &role("guest", guest)
}

pub const OPPOSITE: &str = "mesh-to-scene = { z = '1.9m', yaw = 180 }";
