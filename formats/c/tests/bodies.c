// Shapes a character, and plays another rig's clip on it: bodies RIG SKIN SHAPE HALF_SIZE_RIG WALK_RIG WALK_CLIP BONEMAP

#include "checks.h"

static float height_of(SinewOutfit *outfit, size_t joint) {
    SinewMatrix matrix;
    assert(sinew_outfit_joint_to_model(outfit, joint, &matrix));
    return matrix.rows[1][3];
}

// The one slider, `stout`, drives the first morph target and doubles the size of the whole rig.
static void shape(const SinewRig *rig, const SinewRig *other, size_t hips) {
    SinewSkin *skin = sinew_skin_load(files[1], lengths[1], rig);
    SinewShape *shape = sinew_shape_load(files[2], lengths[2], rig);
    SinewControls *controls = sinew_controls_new(rig), *foreign = sinew_controls_new(other);
    SinewOutfit *outfit = sinew_outfit_new(rig);
    SinewPose *pose = sinew_pose_new(rig);
    SinewShapeInfo info;
    SinewSlider slider;
    SinewPreset preset;
    SinewControl control;
    assert(sinew_shape_info(shape, &info) && info.slider_count == 1 && info.preset_count == 1);
    assert(sinew_shape_slider(shape, 0, &slider) && says(slider.name, "stout") && slider.greatest == 1);
    assert(sinew_shape_preset(shape, 0, &preset) && says(preset.name, "giant") && preset.values[0] == 1);

    assert(sinew_shape_set_controls(shape, preset.values, 1, controls) && sinew_outfit_update_shaped(outfit, pose, controls));
    assert(near(height_of(outfit, hips), 1.8));
    assert(sinew_controls_get(controls, 0, &control) && control.branch_scale == 2);
    control.branch_scale = 0.5f;
    assert(sinew_controls_set(controls, 0, &control) && sinew_outfit_update_shaped(outfit, pose, controls));
    assert(near(height_of(outfit, hips), 0.45));
    float weights[2] = {0.25f, 0.25f};
    for (size_t morph = 0; morph < 2; morph++) {
        assert(sinew_shape_morph_weight(shape, preset.values, 1, skin, morph, &weights[morph]));
    }
    assert(weights[0] == 1 && weights[1] == 0.25f);

    FAILS(sinew_shape_set_controls(shape, preset.values, 0, controls), "0 values for 1 sliders");
    FAILS(sinew_outfit_update_shaped(outfit, pose, foreign), "different rigs");
    FAILS(sinew_shape_load(files[2], lengths[2], other), "another rig");
    sinew_pose_free(pose), sinew_outfit_free(outfit), sinew_controls_free(controls), sinew_controls_free(foreign);
    sinew_shape_free(shape), sinew_skin_free(skin);
}

int main(int count, char **words) {
    assert(count == 8);
    read_files(words + 1, 7);
    SinewRig *rig = sinew_rig_load(files[0], lengths[0]), *half = sinew_rig_load(files[3], lengths[3]);
    SinewRig *walker = sinew_rig_load(files[4], lengths[4]);
    size_t hips;
    assert(sinew_rig_find_joint(rig, "pelvis", &hips));
    shape(rig, walker, hips);

    SinewClip *walk = sinew_clip_load(files[5], lengths[5], walker);
    SinewRetargeter *map = sinew_retargeter_load(files[6], lengths[6], walker, rig), *shared = sinew_retargeter_new(rig, half);
    SinewPose *sampled = sinew_pose_new(walker), *pose = sinew_pose_new(rig), *small = sinew_pose_new(half);
    SinewOutfit *outfit = sinew_outfit_new(rig), *small_outfit = sinew_outfit_new(half);
    SinewMatrix moved;
    assert(sinew_clip_sample(walk, 0.5, sampled) && sinew_retargeter_apply(map, sampled, pose));
    assert(sinew_outfit_update(outfit, pose) && sinew_outfit_joint_to_model(outfit, hips, &moved));
    // The walker is 0.67 m on by then, and this body's legs are 0.85 as long.
    assert(fabs(moved.rows[2][3] - 0.57) < 0.03 && fabs(moved.rows[1][3] - 0.87) < 0.04);
    assert(sinew_retargeter_apply(shared, pose, small) && sinew_outfit_update(small_outfit, small));
    assert(near(height_of(small_outfit, hips), moved.rows[1][3] / 2));
    assert(sinew_retargeter_set_mode(shared, 0, SINEW_TRANSLATION_MODE_ANIMATION, true));
    assert(sinew_retargeter_apply(shared, pose, small) && sinew_outfit_update(small_outfit, small));
    assert(near(height_of(small_outfit, hips), moved.rows[1][3]));

    FAILS(sinew_retargeter_apply(map, small, pose), "different rigs");
    FAILS(sinew_retargeter_set_mode(map, 0, SINEW_TRANSLATION_MODE_SKELETON, false), "no translation modes");
    FAILS(sinew_retargeter_set_mode(shared, 999, SINEW_TRANSLATION_MODE_SKELETON, false), "no joint 999");
    FAILS(sinew_retargeter_load(files[6], lengths[6], rig, walker), "another rig");
    sinew_retargeter_free(map), sinew_retargeter_free(shared), sinew_outfit_free(outfit), sinew_outfit_free(small_outfit);
    sinew_pose_free(sampled), sinew_pose_free(pose), sinew_pose_free(small), sinew_clip_free(walk);
    sinew_rig_free(rig), sinew_rig_free(half), sinew_rig_free(walker);
    return 0;
}
