// Makes the calls that play.c does not, rightly and wrongly: calls RIG OTHER_RIG CLIP SKIN HIPS

#include "checks.h"

static void mix_poses(const SinewRig *rig, const SinewPose *foreign) {
    SinewPose *pose = sinew_pose_new(rig), *layer = sinew_pose_new(rig), *rest = sinew_pose_new(rig);
    SinewMask *mask = sinew_mask_new(rig, 0);
    SinewJoint joint;
    SinewTransform found;
    assert(sinew_rig_joint(rig, 0, &joint) && joint.parent == SINEW_NONE);
    SinewTransform moved = joint.rest;
    moved.translation[0] += 4;
    assert(sinew_pose_set(layer, 0, &moved) && sinew_mask_set_branch(mask, rig, 0, 0.5f));
    assert(sinew_pose_blend(pose, layer, 0.5f, mask) && sinew_pose_add(pose, layer, rest, 0.5f, NULL));
    assert(sinew_pose_get(pose, 0, &found) && near(found.translation[0], joint.rest.translation[0] + 3));

    FAILS(sinew_pose_blend(pose, foreign, 1, NULL), "different rigs");
    FAILS(sinew_pose_set(pose, sinew_rig_joint_count(rig), &moved), "no joint");
    sinew_mask_free(mask);
    sinew_pose_free(pose), sinew_pose_free(layer), sinew_pose_free(rest);
}

static void travel(const SinewRig *rig, SinewClip *clip, SinewPose *pose, size_t hips) {
    SinewRootMotion *motion = sinew_root_motion_new(rig, clip, hips, SINEW_TRAVEL_GROUND);
    SinewClipInfo info;
    SinewTransform once, thrice;
    assert(sinew_clip_set_loops(clip, true) && sinew_clip_info(clip, &info) && info.loops);
    assert(sinew_root_motion_advance(motion, clip, 0, info.duration, pose, &once));
    assert(sinew_root_motion_advance(motion, clip, 0.2, 0.2 + 3 * info.duration, pose, &thrice));
    assert(fabsf(once.translation[2]) > 0.5f && near(thrice.translation[2], 3 * once.translation[2]));
    FAILS(sinew_root_motion_new(rig, clip, hips, 7), "no kind of travel 7");
    sinew_root_motion_free(motion);
}

static void wear(const SinewRig *rig, const SinewSkin *skin, const SinewPose *pose, size_t hips) {
    static SinewMatrix matrices[256];
    SinewOutfit *outfit = sinew_outfit_new(rig);
    FAILS(sinew_outfit_skinning_matrices(outfit, skin, matrices, 256), "not being worn");
    assert(sinew_outfit_put_on(outfit, skin) && sinew_outfit_update(outfit, pose));
    assert(sinew_outfit_skinning_matrices(outfit, skin, matrices, 256));
    FAILS(sinew_outfit_skinning_matrices(outfit, skin, matrices, 0), "room for 0");

    float weights[64] = {9};
    assert(sinew_outfit_morph_weights(outfit, skin, pose, weights, 64) && weights[0] == 0);
    FAILS(sinew_outfit_morph_weights(outfit, skin, pose, weights, 0), "room for 0");

    SinewMatrix joint, socket;
    SinewBounds box;
    size_t belt;
    assert(sinew_rig_find_socket(rig, "belt", &belt) && sinew_outfit_socket_to_model(outfit, belt, &socket));
    assert(sinew_outfit_joint_to_model(outfit, hips, &joint) && sinew_outfit_bounds(outfit, &box));
    assert(near(socket.rows[1][3], joint.rows[1][3] + 0.1f * joint.rows[1][0]));
    assert(box.low[1] < joint.rows[1][3] && joint.rows[1][3] < box.high[1] && joint.rows[1][3] > 0.5f);
    sinew_outfit_free(outfit);

    SinewStream stream;
    SinewMaterial material;
    assert(sinew_skin_stream(skin, 0, 0, &stream) && stream.attribute == SINEW_ATTRIBUTE_POSITION);
    assert(stream.format == SINEW_FORMAT_UNORM16 && stream.components == 4);
    assert(sinew_skin_material(skin, 0, &material) && material.base_color[3] == 1);
    FAILS(sinew_skin_stream(skin, 99, 0, &stream), "no primitive 99");
}

int main(int count, char **words) {
    assert(count == 6);
    read_files(words + 1, 4);
    SinewRig *rig = sinew_rig_load(files[0], lengths[0]), *other = sinew_rig_load(files[1], lengths[1]);
    SinewClip *clip = sinew_clip_load(files[2], lengths[2], rig);
    SinewSkin *skin = sinew_skin_load(files[3], lengths[3], rig);
    SinewPose *pose = sinew_pose_new(rig), *foreign = sinew_pose_new(other);
    size_t hips;
    float value;
    assert(clip && skin && foreign && sinew_rig_find_joint(rig, words[5], &hips));

    FAILS(sinew_rig_load(files[0], lengths[0] - 1), "truncated");
    FAILS(sinew_rig_load(NULL, 9), "null");
    FAILS(sinew_clip_load(files[2], lengths[2], other), "another rig");
    FAILS(sinew_clip_sample(clip, 0, foreign), "different rigs");
    FAILS(sinew_clip_sample(NULL, 0, pose), "null");
    FAILS(sinew_clip_curve(clip, "grip", 0, &value), "no curve named `grip`");
    mix_poses(rig, foreign);
    travel(rig, clip, pose, hips);
    wear(rig, skin, pose, hips);

    sinew_pose_free(pose), sinew_pose_free(foreign), sinew_pose_free(NULL);
    sinew_skin_free(skin), sinew_clip_free(clip), sinew_rig_free(rig), sinew_rig_free(other);
    return 0;
}
