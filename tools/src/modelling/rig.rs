//! A humanoid skeleton as points in space. Joints go by their Unreal names until a convention renames them.

use glam::{DVec3, dvec3};

pub type JointId = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn of(point: DVec3) -> Self {
        if point.x > 0.0 { Self::Left } else { Self::Right }
    }

    pub fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    /// Moves a point or direction from the left side to this one.
    pub fn mirror(self, left: DVec3) -> DVec3 {
        left.with_x(left.x * self.sign())
    }

    pub fn name(self, stem: &str) -> String {
        format!("{stem}_{}", if self == Self::Left { 'l' } else { 'r' })
    }
}

/// In metres and degrees.
#[derive(Clone, Copy)]
pub struct Proportions {
    pub hip_height: f64,
    pub hip_half_width: f64,
    pub neck_height: f64,
    pub shoulder_half_width: f64,
    pub upper_arm: f64,
    pub forearm: f64,
    /// How far the arms hang below the horizontal: 0 for a T-pose.
    pub arm_droop: f64,
}

/// Each finger's name, its knuckle's distance from the wrist and towards the thumb, and its length.
pub const FINGERS: [(&str, f64, f64, f64); 4] = [
    ("index", 0.088, 0.033, 0.080),
    ("middle", 0.091, 0.011, 0.088),
    ("ring", 0.088, -0.011, 0.081),
    ("pinky", 0.082, -0.033, 0.066),
];

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: Option<JointId>,
    pub position: DVec3,
    /// Where the bone ends.
    pub tip: DVec3,
}

#[derive(Clone)]
pub struct Rig {
    /// Parents first.
    pub joints: Vec<Joint>,
    pub proportions: Proportions,
}

impl Rig {
    pub fn humanoid(proportions: Proportions) -> Self {
        let root = Joint { name: "root".to_owned(), parent: None, position: DVec3::ZERO, tip: DVec3::Y };
        let mut rig = Self { joints: vec![root], proportions };
        let (pelvis, neck) = (proportions.hip_height + 0.04, proportions.neck_height);
        let spine = |part: f64, z| dvec3(0.0, pelvis + part * (neck - pelvis), z);
        let head = dvec3(0.0, neck + 0.085, -0.005);
        rig.add_chain(
            "root",
            ["pelvis", "spine_01", "spine_02", "spine_03", "neck_01", "head"].map(String::from),
            &[
                spine(0.0, 0.0),
                spine(0.18, 0.0),
                spine(0.4, 0.0),
                spine(0.65, -0.005),
                spine(1.0, -0.015),
                head,
                head + DVec3::Y * 0.23,
            ],
        );
        Side::BOTH.into_iter().for_each(|side| rig.add_arm(side));
        Side::BOTH.into_iter().for_each(|side| rig.add_leg(side));
        rig
    }

    /// Adds a bone between each two of `points`.
    pub fn add_chain(&mut self, parent: &str, names: impl IntoIterator<Item = String>, points: &[DVec3]) {
        let mut parent = self.id(parent);
        for (name, ends) in names.into_iter().zip(points.windows(2)) {
            self.joints.push(Joint { name, parent: Some(parent), position: ends[0], tip: ends[1] });
            parent = self.joints.len() - 1;
        }
    }

    /// Adds a joint at the tip of the last bone of a chain, to show its length.
    pub fn add_end(&mut self, parent: &str, name: String) {
        let Joint { position, tip, .. } = *self.joint(parent);
        self.add_chain(parent, [name], &[tip, tip + (tip - position)]);
    }

    pub fn id(&self, name: &str) -> JointId {
        self.joints.iter().position(|joint| joint.name == name).unwrap_or_else(|| panic!("no joint is called `{name}`"))
    }

    pub fn joint(&self, name: &str) -> &Joint {
        &self.joints[self.id(name)]
    }

    /// Unit vectors down the arm, out of the back of the hand, and forwards.
    pub fn arm_axes(&self, side: Side) -> [DVec3; 3] {
        let (sine, cosine) = self.proportions.arm_droop.to_radians().sin_cos();
        [dvec3(cosine, -sine, 0.0), dvec3(sine, cosine, 0.0), DVec3::Z].map(|axis| side.mirror(axis))
    }

    /// A point given along [`arm_axes`](Self::arm_axes), from the shoulder.
    pub fn on_arm(&self, side: Side, reach: f64, up: f64, forward: f64) -> DVec3 {
        let shoulder = dvec3(self.proportions.shoulder_half_width, self.proportions.neck_height - 0.06, -0.01);
        let [along, back_of_hand, front] = self.arm_axes(side);
        side.mirror(shoulder) + along * reach + back_of_hand * up + front * forward
    }

    /// How far down the arm a point is.
    pub fn reach_of(&self, side: Side, point: DVec3) -> f64 {
        (point - self.on_arm(side, 0.0, 0.0, 0.0)).dot(self.arm_axes(side)[0])
    }

    fn add_arm(&mut self, side: Side) {
        let Proportions { upper_arm, forearm, neck_height, .. } = self.proportions;
        let wrist = upper_arm + forearm;
        let [shoulder, elbow, hand, knuckles] = [(0.0, 0.0), (upper_arm, -0.012), (wrist, 0.0), (wrist + 0.09, 0.0)]
            .map(|(reach, forward)| self.on_arm(side, reach, 0.0, forward));
        let collar = side.mirror(dvec3(0.03, neck_height - 0.05, 0.0));
        let names = ["clavicle", "upperarm", "lowerarm", "hand"].map(|stem| side.name(stem));
        self.add_chain("spine_03", names, &[collar, shoulder, elbow, hand, knuckles]);

        let thumb = [(0.02, -0.004, 0.018), (0.045, -0.013, 0.05), (0.068, -0.02, 0.069), (0.092, -0.026, 0.084)];
        let fingers = FINGERS.map(|(finger, reach, across, length)| {
            let joint = |part: f64| (reach + part * length, -0.008 * part * part, across * (1.0 + 0.4 * part));
            (finger, [0.0, 0.42, 0.72, 1.0].map(joint))
        });
        for (finger, points) in [("thumb", thumb)].into_iter().chain(fingers) {
            let points = points.map(|(reach, up, forward)| self.on_arm(side, wrist + reach, up, forward));
            self.add_chain(&side.name("hand"), finger_joints(side, finger), &points);
        }
    }

    fn add_leg(&mut self, side: Side) {
        let Proportions { hip_height, hip_half_width: x, .. } = self.proportions;
        let points = [
            dvec3(x, hip_height, 0.0),
            dvec3(x + 0.008, hip_height / 2.0 + 0.05, 0.012),
            dvec3(x + 0.016, 0.085, -0.015),
            dvec3(x + 0.016, 0.022, 0.11),
            dvec3(x + 0.016, 0.022, 0.18),
        ];
        let names = ["thigh", "calf", "foot", "ball"].map(|stem| side.name(stem));
        self.add_chain("pelvis", names, &points.map(|point| side.mirror(point)));
    }
}

/// The names of a finger's three joints, from the knuckle out.
pub fn finger_joints(side: Side, finger: &str) -> [String; 3] {
    [1, 2, 3].map(|segment| side.name(&format!("{finger}_0{segment}")))
}
