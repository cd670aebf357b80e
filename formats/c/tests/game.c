// Walks a character over a slope, and makes the other calls of a frame: game RIG IDLE WALK SKIN_WITH_SPRINGS

#include "checks.h"

enum { JOINTS = 128 };
static SinewMatrix all[JOINTS];

static bool slope(void *rise, const float *at, SinewGround *ground) {
    *ground = (SinewGround){*(float *)rise * at[2], {0, 1, -*(float *)rise}};
    return true;
}

static size_t role(const SinewRig *rig, const char *name) {
    size_t joint;
    assert(sinew_rig_find_role(rig, name, &joint));
    return joint;
}

static void walk(const SinewRig *rig, const SinewClip *const *clips, const SinewSkin *skin, SinewPose *pose, SinewMatrices *matrices) {
    size_t hips = role(rig, "hips"), foot = role(rig, "leftFoot");
    SinewGait *gaits[] = {sinew_gait_new(rig, clips[0], hips, 0), sinew_gait_new(rig, clips[1], hips, 0)};
    SinewGaitState state;
    assert(sinew_gait_state(gaits[1], 0, &state) && state.velocity[2] > 1);
    float positions[] = {0, 0, state.velocity[2], 0}, rise = 0.2f, lowest = 9;
    SinewBlendSpace *space = sinew_blend_space_new((const SinewGait *const *)gaits, positions, 2);
    SinewPlayhead *playhead = sinew_playhead_new(rig, space);
    SinewFeet *feet = sinew_feet_new(rig);
    SinewOutfit *outfit = sinew_outfit_new(rig);
    SinewMatrix world = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    assert(sinew_outfit_put_on(outfit, skin) && sinew_playhead_set_steps(playhead, 1));
    for (int frame = 0; frame < 300; frame++) {
        SinewStride stride;
        assert(sinew_blend_space_advance(space, playhead, 0.8f, 0, 1 / 60.0f, clips, pose, &stride) && stride.leader == 1);
        world.rows[2][3] += stride.moved.translation[2];
        world.rows[1][3] = rise * world.rows[2][3];
        assert(sinew_matrices_compose(matrices, pose, NULL));
        assert(sinew_feet_update(feet, pose, matrices, &world, stride.planted, 1 / 60.0f, slope, &rise));
        assert(sinew_outfit_play(outfit, clips[1], 0, 1) && sinew_outfit_update_from(outfit, matrices, &world, 1 / 60.0f));
        assert(sinew_outfit_joint_to_model(outfit, foot, all));
        lowest = fminf(lowest, all->rows[1][3] - rise * all->rows[2][3]);
    }
    SinewPlayedClip played;
    SinewEvent events[4];
    assert(fabsf(world.rows[2][3] - 4) < 0.1f && lowest > 0.06f && lowest < 0.11f);
    assert(sinew_playhead_clip(playhead, 1, &played) && near(played.weight, 0.8f / state.velocity[2]));
    assert(sinew_clip_events_crossed(clips[1], played.to, 0, events, 4) == 4);
    assert(sinew_feet_reset(feet) && sinew_outfit_reset_springs(outfit));
    assert(sinew_outfit_skinning_matrices_in(outfit, skin, SINEW_AXES_Z_UP_LEFT_HANDED, all, JOINTS) && all->rows[2][2] > 0.9f);
    FAILS(sinew_blend_space_new((const SinewGait *const *)gaits, (float[4]){0}, 2), "one position");
    FAILS(sinew_playhead_clip(playhead, 2, &played), "no clip 2");
    sinew_outfit_free(outfit), sinew_feet_free(feet), sinew_playhead_free(playhead), sinew_blend_space_free(space);
    sinew_gait_free(gaits[0]), sinew_gait_free(gaits[1]);
}

static void reach(const SinewRig *rig, SinewPose *pose, SinewMatrices *matrices) {
    size_t hand = role(rig, "rightHand"), head = role(rig, "head");
    SinewLimb *arm = sinew_limb_find(rig, SINEW_LIMB_KIND_RIGHT_ARM);
    SinewAim *look = sinew_aim_look(rig), *own = sinew_aim_new(rig, &head, (float[]){1}, 1, (float[]){0, 0, 1}, 3, 3);
    SinewReach goal = {{-0.2f, 1.2f, 0.3f}, {0, -1, 0}, 0, 1, true};
    assert(sinew_aim_at(look, pose, matrices, (float[]){5, 1, 5}, 1) && sinew_aim_at(own, pose, matrices, goal.target, 1));
    assert(sinew_limb_reach(arm, pose, matrices, &goal) && sinew_matrices_compose_branch(matrices, pose, 0));
    assert(sinew_matrices_get_all(matrices, SINEW_AXES_Z_UP_RIGHT_HANDED, all, JOINTS));
    assert(near(all[hand].rows[0][3], -0.2) && near(all[hand].rows[1][3], -0.3) && near(all[hand].rows[2][3], 1.2));
    FAILS(sinew_limb_new(rig, hand, head, 0, goal.pole), "one below another");
    FAILS(sinew_matrices_get_all(matrices, 9, all, JOINTS), "no kind of axes 9");
    sinew_limb_free(arm), sinew_aim_free(look), sinew_aim_free(own);
}

static void sample(const SinewRig *rig, const SinewClip *clip, const SinewSkin *skin, SinewPose *pose, SinewMatrices *matrices) {
    static SinewTransform whole[JOINTS], found[JOINTS];
    size_t foot = role(rig, "leftFoot"), count = sinew_rig_joint_count(rig);
    SinewSubset *leg = sinew_subset_new(rig, &foot, 1), *coarse = sinew_subset_for_detail(rig, &skin, 1, 0.15f);
    SinewPose *other = sinew_pose_new(rig);
    SinewInertializer *inertializer = sinew_inertializer_new(rig);
    assert(sinew_subset_joint_count(leg) == 5 && sinew_subset_joint_count(coarse) > 5);
    assert(sinew_clip_sample(clip, 0.3, pose) && sinew_pose_get_all(pose, 0, whole, JOINTS));
    assert(sinew_clip_sample_joint(clip, 0.3, foot, found) && memcmp(found, &whole[foot], sizeof *found) == 0);
    assert(sinew_subset_sample(leg, clip, 0.3, other) && sinew_subset_compose(leg, other, matrices));
    assert(sinew_pose_get(other, foot, found) && memcmp(found, &whole[foot], sizeof *found) == 0);

    whole[0].translation[0] += 4;
    assert(sinew_pose_set_all(other, whole, count) && sinew_inertializer_apply(inertializer, other, 0.1f));
    assert(sinew_pose_blend_in_model_space(pose, rig, other, 0.25f, NULL) && sinew_inertializer_start(inertializer, 1));
    assert(sinew_inertializer_apply(inertializer, pose, 0.5f) && near(sinew_crossfade_weight(0.5f, 1), 0.5));
    SinewPose *mean = sinew_pose_new(rig);
    assert(sinew_pose_blend_all(mean, (const SinewPose *[]){pose, other}, (float[]){2, 1}, 2) && sinew_pose_copy(pose, mean));
    assert(sinew_pose_get_all(pose, SINEW_AXES_Y_UP_LEFT_HANDED, found, JOINTS) && near(found->translation[0], -3));
    FAILS(sinew_pose_set_all(pose, whole, 3), "3 transforms");
    FAILS(sinew_clip_sample_joint(clip, 0, count, found), "no joint");

    static SinewBinding bindings[JOINTS];
    SinewJoint joint;
    SinewSkinInfo info;
    assert(sinew_skin_info(skin, &info) && sinew_skin_bindings(skin, 0, bindings, JOINTS));
    size_t last = bindings[info.binding_count - 1].joint;
    assert(last >= count && last - count < sinew_skin_own_joint_count(skin) && sinew_skin_own_joint(skin, last - count, &joint));
    sinew_subset_free(leg), sinew_subset_free(coarse), sinew_inertializer_free(inertializer);
    sinew_pose_free(other), sinew_pose_free(mean);
}

int main(int count, char **words) {
    assert(count == 5);
    read_files(words + 1, 4);
    SinewRig *rig = sinew_rig_load(files[0], lengths[0]);
    const SinewClip *clips[] = {sinew_clip_load(files[1], lengths[1], rig), sinew_clip_load(files[2], lengths[2], rig)};
    SinewSkin *skin = sinew_skin_load(files[3], lengths[3], rig);
    SinewPose *pose = sinew_pose_new(rig);
    SinewMatrices *matrices = sinew_matrices_new(rig);
    walk(rig, clips, skin, pose, matrices);
    reach(rig, pose, matrices);
    sample(rig, clips[1], skin, pose, matrices);
    sinew_matrices_free(matrices);
    return 0;
}
