// Selects, aligns, plays and warps, rightly and wrongly: pair HANDSHAKE.pair

#include "checks.h"

#define HALF_TURN 3.14159265358979

static bool is_at(SinewPlacement a, SinewPlacement b) {
    return near(a.position[0], b.position[0]) && near(a.position[1], b.position[1]) &&
           near(a.position[2], b.position[2]) && near(remainder(a.yaw - b.yaw, 2 * HALF_TURN), 0);
}

static bool is_willing(void *user, SinewText name, size_t role) {
    assert(says(name, "willing") && role == 1);
    return *(bool *)user;
}

static void describe(const SinewInteraction *interaction) {
    SinewInteractionInfo info;
    SinewRole role;
    SinewSet set;
    SinewTrack track;
    assert(sinew_interaction_info(interaction, &info) && info.role_count == 2 && info.set_count == 2 && !info.primary);
    assert(sinew_interaction_role(interaction, 1, &role) && says(role.name, "guest") && says(role.rig, "guest/guest.rig"));
    assert(sinew_interaction_set(interaction, 0, &set) && says(set.name, "shake") && near(set.duration, 3.6));
    assert(sinew_interaction_track(interaction, 0, 1, &track) && says(track.clip, "guest/shake.clip"));
    assert(track.movement == SINEW_MOVEMENT_WALKING && track.ignores_collisions && set.weight == 3);
    FAILS(sinew_interaction_track(interaction, 0, 2, &track), "no role 2");
}

static void choose(const SinewInteraction *interaction) {
    SinewPlacement actors[2] = {{{5, 0, 5}, 0}, {{5, 0, 7}, HALF_TURN}};
    SinewVerdict verdicts[2];
    uint32_t chosen, shakes = 0;
    for (uint64_t seed = 0; seed < 4000; seed++) {
        assert(sinew_interaction_select(interaction, actors, 2, seed, NULL, NULL, verdicts, 2, &chosen));
        assert(verdicts[chosen].outcome == SINEW_OUTCOME_CHOSEN && verdicts[!chosen].outcome == SINEW_OUTCOME_OUTDRAWN);
        shakes += chosen == 0;
    }
    assert(2880 < shakes && shakes < 3120);

    char why[80];
    bool willing = false;
    assert(sinew_interaction_select(interaction, actors, 2, 1, is_willing, &willing, verdicts, 2, &chosen) && chosen == 0);
    assert(sinew_interaction_explain(interaction, 1, &verdicts[1], why, sizeof why) && strstr(why, "not pass `willing`"));
    actors[1].position[2] = 9;
    assert(sinew_interaction_select(interaction, actors, 2, 1, NULL, NULL, verdicts, 1, &chosen) && chosen == SINEW_NONE);
    assert(verdicts[0].outcome == SINEW_OUTCOME_REFUSED && near(verdicts[0].measured, 4) && near(verdicts[0].limit, 2.2));
    assert(sinew_interaction_explain(interaction, 0, &verdicts[0], why, 8) && !strcmp(why, "`guest`"));
    FAILS(sinew_interaction_select(interaction, actors, 1, 1, NULL, NULL, NULL, 0, &chosen), "1 actors for 2 roles");
    FAILS(sinew_interaction_select(interaction, actors, 2, 1, NULL, NULL, NULL, 2, &chosen), "null");
}

static bool signals_are(const SinewPlayback *playback, size_t expected, uint32_t kind) {
    size_t count;
    const SinewSignal *signals = sinew_playback_signals(playback, &count);
    return count == expected && (count == 0 || (signals[0].kind == kind && signals[count - 1].role == 1));
}

// Frees the interaction, which the playback must outlive.
static void play(SinewInteraction *interaction) {
    SinewPlacement actors[2] = {{{10, 0, 0}, HALF_TURN / 2}, {{12.3, 0, 0.4}, -1.2}}, in_line;
    assert(sinew_interaction_align(interaction, 0, 1, &actors[0], &in_line));
    assert(is_at(in_line, (SinewPlacement){{11.9, 0, 0}, -HALF_TURN / 2}));
    SinewWarpPoint point;
    assert(sinew_interaction_warp_point(interaction, 0, 0, actors, 2, &point) && says(point.name, "primary"));
    assert(is_at(point.point_to_world, actors[0]));
    SinewPlayback *playback = sinew_playback_new(interaction);
    sinew_interaction_free(interaction);

    SinewRoleState guest;
    assert(sinew_playback_start(playback, 0, actors, 2) && signals_are(playback, 2, SINEW_SIGNAL_KIND_JOINED));
    assert(sinew_playback_role(playback, 1, &guest) && is_at(guest.actor_to_world, actors[1]));
    actors[1].position[0] += 0.1;
    assert(sinew_playback_set_actor(playback, 1, &actors[1]));
    for (int frame = 0; frame < 50; frame++) {
        point.point_to_world.position[2] += frame < 10 ? 0.05 : 0;
        assert(sinew_playback_set_warp_point(playback, 0, &point.point_to_world));
        assert(sinew_playback_advance(playback, 0.041) && signals_are(playback, 0, 0));
    }
    assert(sinew_playback_role(playback, 1, &guest) && guest.is_playing && near(guest.seconds, 2.05));
    assert(is_at(guest.actor_to_world, (SinewPlacement){{10.9, 0, 0.5}, -HALF_TURN / 2}));
    assert(is_at(guest.clip_to_world, (SinewPlacement){{11.9, 0, 0.5}, -HALF_TURN / 2}));
    assert(sinew_playback_advance(playback, 2) && signals_are(playback, 2, SINEW_SIGNAL_KIND_LEFT));
    assert(sinew_playback_start(playback, 1, actors, 2) && sinew_playback_leave(playback, 0));
    assert(sinew_playback_stop(playback) && signals_are(playback, 1, SINEW_SIGNAL_KIND_INTERRUPTED));

    FAILS(sinew_playback_start(playback, 2, actors, 2), "no set 2");
    FAILS(sinew_playback_advance(playback, NAN), "not finite");
    actors[0].yaw = INFINITY;
    FAILS(sinew_playback_start(playback, 0, actors, 2), "not finite");
    sinew_playback_free(playback);
}

static void vault(void) {
    SinewPlacement keys[2] = {{{0, 0, 0}, 0}, {{0, 0, 2}, 0}}, root = keys[0], ledge = {{0.7, 1.1, 2.4}, 0.5};
    SinewWindow window = {0.5, 2, true, true, true};
    SinewWarp *warp = sinew_warp_new(keys, 2, 2, &window);
    assert(sinew_warp_advance(warp, 0, 0.5, &ledge, &root) && is_at(root, (SinewPlacement){{0, 0, 0.5}, 0}));
    for (int frame = 5; frame < 20; frame++) {
        assert(sinew_warp_advance(warp, frame / 10.0, (frame + 1) / 10.0, &ledge, &root));
    }
    assert(is_at(root, ledge));
    FAILS(sinew_warp_new(keys, 2, 1, &window), "outside its clip");
    FAILS(sinew_warp_new(keys, 0, 2, &window), "no keys");
    sinew_warp_free(warp);
}

int main(int count, char **words) {
    assert(count == 2);
    read_files(words + 1, 1);
    FAILS(sinew_interaction_load(files[0], lengths[0] - 1), "truncated");
    SinewInteraction *interaction = sinew_interaction_load(files[0], lengths[0]);
    describe(interaction);
    choose(interaction);
    play(interaction);
    vault();
    return 0;
}
