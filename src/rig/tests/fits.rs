use sinew_core::glam::DVec3;
use sinew_rig::fits::{MisfitKind, fit};
use support::motions::without;
use support::rigs::{ADULT, Build, DWARF, Rig};

fn misfits(file: &Rig) -> Vec<(String, MisfitKind)> {
    fit(&Rig::human(ADULT).scene(), &file.scene()).misfits.into_iter().map(|it| (it.bone, it.kind)).collect()
}

#[test]
fn proportions_order_namespaces_subsets_and_new_branches_fit() {
    let small = Rig::human(Build { spine_bones: 3, ..DWARF }).bare().shuffled(3).down_to(&["hand_l", "head"]);
    let tailed = small.with("tail", "pelvis", DVec3::Y).with("tail_2", "tail", DVec3::Z);
    let found = fit(&Rig::human(ADULT).scene(), &tailed.renamed(|name| format!("hero:{name}")).scene());
    assert!(found.fits, "{:?}", found.misfits);
    assert_eq!((found.shared, found.respelt), (11, 11));
    assert_eq!(found.added, ["hero:tail", "hero:tail_2"]);
}

#[test]
fn the_bone_that_breaks_a_chain_is_named() {
    let adult = Rig::human(ADULT);
    assert_eq!(misfits(&Rig::human(DWARF)), [("spine_05".into(), MisfitKind::Inserted)]);
    assert_eq!(misfits(&without(adult.clone(), "spine_02")), [("spine_02".into(), MisfitKind::Missing)]);
    assert_eq!(misfits(&without(adult.clone(), "root")), [("root".into(), MisfitKind::Missing)]);
    let swapped = adult.clone().renamed(|name| match name {
        "spine_01" => "spine_02".into(),
        "spine_02" => "spine_01".into(),
        other => other.into(),
    });
    assert_eq!(misfits(&swapped)[0], ("spine_02".into(), MisfitKind::Reparented));
    let stranger = Rig::human(ADULT).bare().down_to(&["root"]).renamed(|_| "hinge".into());
    assert_eq!(misfits(&stranger), [("hinge".into(), MisfitKind::Unrelated)]);
}
