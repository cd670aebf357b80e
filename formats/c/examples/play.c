// Plays a dressed character as a game would, and prints what it would draw.
//
//     play RIG CLIP SKIN...
//
// Halfway through, it takes the last skin off.

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "sinew.h"

enum { STEPS = 8, MAX_EVENTS = 16 };

typedef struct {
    void *bytes;
    size_t length;
} File;

typedef struct {
    File file;
    SinewSkin *skin;
    SinewSkinInfo info;
    SinewSkinner *skinner;
    float *morph_weights;
} Part;

static void need(bool succeeded, const char *what) {
    if (!succeeded) {
        fprintf(stderr, "error: %s: %s\n", what, sinew_last_error());
        exit(EXIT_FAILURE);
    }
}

static File read_file(const char *path) {
    FILE *stream = fopen(path, "rb");
    long length = stream && fseek(stream, 0, SEEK_END) == 0 ? ftell(stream) : -1;
    File file = {length < 0 ? NULL : malloc((size_t)length + 1), (size_t)length};
    if (!file.bytes || fseek(stream, 0, SEEK_SET) != 0 || fread(file.bytes, 1, file.length, stream) != file.length) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(stream);
    return file;
}

static Part load_part(const char *path, const SinewRig *rig) {
    Part part;
    part.file = read_file(path);
    part.skin = sinew_skin_load(part.file.bytes, part.file.length, rig);
    need(part.skin && sinew_skin_info(part.skin, &part.info), path);
    part.skinner = sinew_skinner_new(part.skin);
    part.morph_weights = calloc(part.info.morph_count + 1, sizeof(float));
    need(part.skinner && part.morph_weights, path);
    return part;
}

// A game would upload sinew_outfit_skinning_matrices, and leave this to its vertex shader.
static void pose_part(Part *part, const SinewOutfit *outfit, SinewPose *pose) {
    size_t slots;
    const float *slot_weights = sinew_pose_morph_weights(pose, &slots);
    for (size_t index = 0; index < part->info.morph_count; index++) {
        SinewMorph morph;
        need(sinew_skin_morph(part->skin, index, &morph), "morph target");
        part->morph_weights[index] = morph.slot == SINEW_NONE ? morph.rest : slot_weights[morph.slot];
    }
    need(sinew_skinner_pose(part->skinner, SINEW_SKINNING_LINEAR, outfit, part->morph_weights, part->info.morph_count),
         "skinning");
}

// Widens a box to hold the part, and returns how many faces it would draw.
static size_t draw_part(const Part *part, const SinewOutfit *outfit, SinewBounds *box) {
    size_t faces = 0;
    for (size_t index = 0; index < part->info.primitive_count; index++) {
        SinewPrimitive primitive;
        SinewStream indices;
        SinewVertices vertices;
        need(sinew_skin_primitive(part->skin, index, &primitive), "primitive");
        need(sinew_outfit_visible_indices(outfit, part->skin, index, 0, &indices), "indices");
        need(sinew_skinner_vertices(part->skinner, index, &vertices), "vertices");
        faces += indices.count / primitive.corners_per_face;
        for (size_t number = 0; number < 3 * vertices.count; number++) {
            float value = vertices.positions[number];
            box->low[number % 3] = value < box->low[number % 3] ? value : box->low[number % 3];
            box->high[number % 3] = value > box->high[number % 3] ? value : box->high[number % 3];
        }
    }
    return faces;
}

static void play(const SinewClip *clip, SinewPose *pose, SinewOutfit *outfit, Part *parts, size_t worn) {
    SinewClipInfo info;
    need(sinew_clip_info(clip, &info), "clip");
    for (int step = 0; step < STEPS; step++) {
        double seconds = info.duration * step / STEPS, next = info.duration * (step + 1) / STEPS;
        if (step == STEPS / 2) {
            need(sinew_outfit_take_off(outfit, parts[--worn].skin), "taking off");
        }
        need(sinew_clip_sample(clip, seconds, pose) && sinew_outfit_update(outfit, pose), "sampling");

        SinewBounds box = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
        size_t faces = 0;
        for (size_t part = 0; part < worn; part++) {
            pose_part(&parts[part], outfit, pose);
            faces += draw_part(&parts[part], outfit, &box);
        }
        printf("%.6f s: %zu parts, %zu faces, from %.4f %.4f %.4f to %.4f %.4f %.4f\n", seconds, worn, faces,
               box.low[0], box.low[1], box.low[2], box.high[0], box.high[1], box.high[2]);

        SinewEvent events[MAX_EVENTS];
        size_t count = sinew_clip_events(clip, seconds, next, events, MAX_EVENTS);
        for (size_t event = 0; event < count; event++) {
            printf("event %.*s\n", (int)events[event].name.length, events[event].name.data);
        }
    }
}

int main(int count, char **words) {
    if (count < 4) {
        fprintf(stderr, "usage: play RIG CLIP SKIN...\n");
        return 2;
    }
    File rig_file = read_file(words[1]), clip_file = read_file(words[2]);
    SinewRig *rig = sinew_rig_load(rig_file.bytes, rig_file.length);
    need(rig, words[1]);
    SinewClip *clip = sinew_clip_load(clip_file.bytes, clip_file.length, rig);
    need(clip, words[2]);

    size_t part_count = (size_t)count - 3;
    Part *parts = calloc(part_count, sizeof(Part));
    SinewPose *pose = sinew_pose_new(rig);
    SinewOutfit *outfit = sinew_outfit_new(rig);
    need(parts && pose && outfit, "the character");
    for (size_t part = 0; part < part_count; part++) {
        parts[part] = load_part(words[3 + part], rig);
        need(sinew_outfit_put_on(outfit, parts[part].skin), words[3 + part]);
    }

    play(clip, pose, outfit, parts, part_count);

    sinew_outfit_free(outfit);
    for (size_t part = 0; part < part_count; part++) {
        sinew_skinner_free(parts[part].skinner);
        sinew_skin_free(parts[part].skin);
        free(parts[part].morph_weights);
        free(parts[part].file.bytes);
    }
    sinew_pose_free(pose);
    sinew_clip_free(clip);
    sinew_rig_free(rig);
    free(parts);
    free(clip_file.bytes);
    free(rig_file.bytes);
    return EXIT_SUCCESS;
}
