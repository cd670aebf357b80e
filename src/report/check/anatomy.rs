//! Whether a rig is a body that clips can be put on.

use sinew_core::diagnostic::{Diagnostic, Setting};
use sinew_core::help;
use sinew_core::model::{Role, Scene};
use sinew_rig::matching::Rig;
use sinew_rig::matching::anatomy::up_axis::{UpAxis, name_of};
use sinew_rig::verdict::{body_faults, loose_skin, stray_surfaces};

pub(super) fn faults(scene: &Scene) -> Vec<Diagnostic> {
    let mut rig = Rig::of(scene);
    let mut faults = Vec::from_iter(rig.skeleton.others.choice("file").err().map(|error| error.diagnostic().clone()));
    let up = if let Some(UpAxis::Other(axis)) = UpAxis::of(&rig) { Some(axis) } else { None };
    // A bare skeleton's rest pose is never seen.
    if let Some(axis) = up.or(rig.skeleton.stood_up_from.filter(|_| rig.skeleton.has_skin())) {
        let fault = Diagnostic::new("not-upright", format!("the body stands along {}, and not Y", name_of(axis)));
        faults.push(fault.help(help!["convert it with ", Setting::UP.set_to(name_of(axis).to_lowercase())]));
    }
    let (Some(()), Some(hips)) = (rig.add_stand_ins(), rig.humanoid.get(Role::Hips)) else { return faults };
    let is_driven = vec![false; rig.skeleton.parent.len()];
    rig.attach_followers(hips, &is_driven);
    faults.extend(
        body_faults(&rig)
            .into_iter()
            .chain(loose_skin(&rig.skeleton, hips))
            .chain(stray_surfaces(&rig, &is_driven))
            .map(|fault| {
                Diagnostic::new(fault.code, fault.message)
                    .at(format!("node `{}`", fault.bone))
                    .help("mend the rig, or name its bones' roles in a file from `sinew map` when you retarget")
            }),
    );
    faults
}
