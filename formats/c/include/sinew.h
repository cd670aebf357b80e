/* The C interface of sinew's runtime. docs/c-interface.md says who owns what. */

#ifndef SINEW_H
#define SINEW_H

/* Generated from formats/c/src. To update it: SINEW_WRITE_HEADER=1 cargo test -p sinew-c */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Stands for no index.
#define SINEW_NONE 4294967295

// How a stream stores each number.
typedef enum SinewFormat {
  SINEW_FORMAT_FLOAT32,
  SINEW_FORMAT_UNORM16,
  SINEW_FORMAT_SNORM16,
  SINEW_FORMAT_UINT8,
  SINEW_FORMAT_UINT16,
  SINEW_FORMAT_UINT32,
} SinewFormat;

// What a stream holds. Repeats of a kind are its sets, in order.
typedef enum SinewAttribute {
  SINEW_ATTRIBUTE_POSITION,
  SINEW_ATTRIBUTE_NORMAL,
  SINEW_ATTRIBUTE_TANGENT,
  SINEW_ATTRIBUTE_UV,
  SINEW_ATTRIBUTE_COLOR,
  SINEW_ATTRIBUTE_JOINTS,
  SINEW_ATTRIBUTE_WEIGHTS,
  // Vertex numbers.
  SINEW_ATTRIBUTE_INDEX,
} SinewAttribute;

// Which part of a joint's motion moves the character.
typedef enum SinewTravel {
  // Its path over the ground.
  SINEW_TRAVEL_GROUND,
  // That, and its turn about the vertical.
  SINEW_TRAVEL_GROUND_AND_TURN,
  // All of its movement and rotation.
  SINEW_TRAVEL_WHOLE,
} SinewTravel;

// How a vertex's joints are mixed.
typedef enum SinewSkinning {
  SINEW_SKINNING_LINEAR,
  SINEW_SKINNING_DUAL_QUATERNION,
} SinewSkinning;

// One animation. Times are seconds since its first frame. Beyond its ends it repeats if it loops, and otherwise holds.
typedef struct SinewClip SinewClip;

// How much of a layer reaches each joint.
typedef struct SinewMask SinewMask;

// The skins that one character wears, its body among them. One pose moves them all.
typedef struct SinewOutfit SinewOutfit;

// Every joint's place on its parent, and every morph weight, at one moment.
typedef struct SinewPose SinewPose;

// A skeleton.
typedef struct SinewRig SinewRig;

// The travel of one joint over one clip.
typedef struct SinewRootMotion SinewRootMotion;

// One mesh with its materials.
typedef struct SinewSkin SinewSkin;

// Morphs and skins one skin on the processor.
typedef struct SinewSkinner SinewSkinner;

// UTF-8 with no zero at its end. It lasts as long as the handle that it came from.
typedef struct SinewText {
  const char *data;
  size_t length;
} SinewText;

// What a clip is.
typedef struct SinewClipInfo {
  struct SinewText name;
  double duration;
  bool loops;
} SinewClipInfo;

// A named moment in a clip.
typedef struct SinewEvent {
  struct SinewText name;
  double seconds;
} SinewEvent;

// A point is scaled, turned, then moved. The rotation is a unit quaternion: x, y, z, w.
typedef struct SinewTransform {
  float translation[3];
  float rotation[4];
  float scale[3];
} SinewTransform;

// One element of a hierarchy. Its parent is an earlier joint, or SINEW_NONE.
typedef struct SinewJoint {
  struct SinewText name;
  uint32_t parent;
  struct SinewTransform rest;
} SinewJoint;

// The top three rows of a matrix that takes column vectors. Each row ends with its translation.
typedef struct SinewMatrix {
  float rows[3][4];
} SinewMatrix;

// A box's least and greatest corner.
typedef struct SinewBounds {
  float low[3];
  float high[3];
} SinewBounds;

// A vertex or index buffer: `count` elements of `components` little-endian numbers, with no gaps.
typedef struct SinewStream {
  const void *data;
  size_t count;
  size_t components;
  enum SinewFormat format;
  enum SinewAttribute attribute;
} SinewStream;

// The posed vertices of one primitive: three floats each, or four for a tangent. A missing attribute is null.
typedef struct SinewVertices {
  size_t count;
  const float *positions;
  const float *normals;
  const float *tangents;
} SinewVertices;

// What a skin has.
typedef struct SinewSkinInfo {
  struct SinewText name;
  size_t primitive_count;
  size_t material_count;
  size_t morph_count;
  // The matrices that its vertices index. A rigid mesh has one, and no weights.
  size_t binding_count;
} SinewSkinInfo;

// One draw call.
typedef struct SinewPrimitive {
  size_t vertex_count;
  size_t stream_count;
  // Besides the full detail.
  size_t lod_count;
  // 3 for triangles, 2 for lines and 1 for points.
  uint32_t corners_per_face;
  // Or SINEW_NONE.
  uint32_t material;
  // A position is the stored one times this, plus the offset.
  float position_scale[3];
  float position_offset[3];
} SinewPrimitive;

// A morph target.
typedef struct SinewMorph {
  struct SinewText name;
  // The entry of a pose's morph weights that drives it, or SINEW_NONE.
  uint32_t slot;
  // Its weight when none does.
  float rest;
} SinewMorph;

// Each field means what it does in glTF.
typedef struct SinewMaterial {
  struct SinewText name;
  float base_color[4];
  float emissive[3];
  float metallic;
  float roughness;
  float normal_scale;
  float occlusion_strength;
  // 0 unless it is masked.
  float alpha_cutoff;
  bool is_blended;
  bool double_sided;
  // Whether the character's skin tone, over `texture_tone`, replaces the red, green and blue of its base colour.
  bool is_skin;
  float texture_tone[3];
  // JSON, or empty.
  struct SinewText extensions;
  size_t texture_count;
} SinewMaterial;

// One use of a picture by a material.
typedef struct SinewTexture {
  // Its key in glTF, such as baseColorTexture.
  struct SinewText usage;
  // A file beside the skin.
  struct SinewText file;
  size_t uv_set;
  // OpenGL's constants, along u and v.
  uint32_t wrap[2];
  // OpenGL's constants for magnifying and minifying, or 0.
  uint32_t filters[2];
  // The offset in u and v, the rotation, and the scale in u and v.
  float transform[5];
} SinewTexture;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why the last call that failed on this thread did so. The text lasts until another fails.
const char *sinew_last_error(void);

// Loads a .clip file. The bytes are read in place, and must stay unchanged until the clip is freed.
struct SinewClip *sinew_clip_load(const void *bytes, size_t length, const struct SinewRig *rig);

void sinew_clip_free(struct SinewClip *clip);

// Describes it.
bool sinew_clip_info(const struct SinewClip *clip, struct SinewClipInfo *out);

// Overrules what it was packed with.
bool sinew_clip_set_loops(struct SinewClip *clip, bool loops);

// Overwrites all of a pose with the clip's state at a time.
bool sinew_clip_sample(const struct SinewClip *clip, double seconds, struct SinewPose *pose);

// Writes up to `capacity` of the events from `from` up to but not including `to`, and returns how many it wrote.
size_t sinew_clip_events(const struct SinewClip *clip,
                         double from,
                         double to,
                         struct SinewEvent *events,
                         size_t capacity);

// The value of a named curve at a time.
bool sinew_clip_curve(const struct SinewClip *clip, const char *name, double seconds, float *value);

// Measures a clip at one joint. `travel` is a SinewTravel.
struct SinewRootMotion *sinew_root_motion_new(const struct SinewRig *rig,
                                              const struct SinewClip *clip,
                                              size_t joint,
                                              uint32_t travel);

void sinew_root_motion_free(struct SinewRootMotion *motion);

// How the character moves between two times of the clip that was measured, in its own space at `from`.
// The pose is left as the clip has it at `to`, but in place.
bool sinew_root_motion_advance(const struct SinewRootMotion *motion,
                               const struct SinewClip *clip,
                               double from,
                               double to,
                               struct SinewPose *pose,
                               struct SinewTransform *moved);

// An outfit with nothing in it yet.
struct SinewOutfit *sinew_outfit_new(const struct SinewRig *rig);

void sinew_outfit_free(struct SinewOutfit *outfit);

// Adds a skin, unless it is worn already.
bool sinew_outfit_put_on(struct SinewOutfit *outfit, const struct SinewSkin *skin);

// Removes a skin, if it is worn.
bool sinew_outfit_take_off(struct SinewOutfit *outfit, const struct SinewSkin *skin);

// Moves every part to a pose.
bool sinew_outfit_update(struct SinewOutfit *outfit, const struct SinewPose *pose);

// The number of joints that the parts add. They are numbered on from the rig's.
size_t sinew_outfit_appended_count(const struct SinewOutfit *outfit);

// Describes one of those, counted from 0.
bool sinew_outfit_appended(const struct SinewOutfit *outfit, size_t index, struct SinewJoint *out);

// Places one of those on its parent, from the next update.
bool sinew_outfit_set_appended(struct SinewOutfit *outfit, size_t index, const struct SinewTransform *to);

// Where a joint is, be it the rig's or an appended one.
bool sinew_outfit_joint_to_model(const struct SinewOutfit *outfit, size_t joint, struct SinewMatrix *out);

// Where one of the rig's sockets is.
bool sinew_outfit_socket_to_model(const struct SinewOutfit *outfit, size_t socket, struct SinewMatrix *out);

// For culling: a box round all that is worn, in the model's space.
bool sinew_outfit_bounds(const struct SinewOutfit *outfit, struct SinewBounds *out);

// Writes the matrix of each of a worn skin's bindings.
bool sinew_outfit_skinning_matrices(const struct SinewOutfit *outfit,
                                    const struct SinewSkin *skin,
                                    struct SinewMatrix *mesh_to_model,
                                    size_t capacity);

// A worn primitive's index buffer, without the triangles that other parts cover. Level 0 is the full detail.
// It lasts until a part is put on or taken off.
bool sinew_outfit_visible_indices(const struct SinewOutfit *outfit,
                                  const struct SinewSkin *skin,
                                  size_t primitive,
                                  size_t level,
                                  struct SinewStream *out);

// The skin's bytes must stay until this is freed too.
struct SinewSkinner *sinew_skinner_new(const struct SinewSkin *skin);

void sinew_skinner_free(struct SinewSkinner *skinner);

// Poses the skin as an outfit wears it. `method` is a SinewSkinning. Morph targets beyond the weights are off.
bool sinew_skinner_pose(struct SinewSkinner *skinner,
                        uint32_t method,
                        const struct SinewOutfit *outfit,
                        const float *morph_weights,
                        size_t weight_count);

// One primitive, as it was last posed. The arrays last until the next pose.
bool sinew_skinner_vertices(const struct SinewSkinner *skinner, size_t primitive, struct SinewVertices *out);

// The rig's rest pose.
struct SinewPose *sinew_pose_new(const struct SinewRig *rig);

void sinew_pose_free(struct SinewPose *pose);

// Reads one joint's place on its parent.
bool sinew_pose_get(const struct SinewPose *pose, size_t joint, struct SinewTransform *out);

// Changes it, between sampling and skinning.
bool sinew_pose_set(struct SinewPose *pose, size_t joint, const struct SinewTransform *to);

// The weight of each of the rig's morph slots, to read or change. They last as long as the pose.
float *sinew_pose_morph_weights(struct SinewPose *pose, size_t *count);

// Moves a pose towards another: not at all at weight 0, and all the way at 1. The mask may be null.
bool sinew_pose_blend(struct SinewPose *pose,
                      const struct SinewPose *other,
                      float weight,
                      const struct SinewMask *mask);

// Adds what a layer does to its reference, which is usually its clip's first frame. The mask may be null.
bool sinew_pose_add(struct SinewPose *pose,
                    const struct SinewPose *layer,
                    const struct SinewPose *reference,
                    float weight,
                    const struct SinewMask *mask);

// The same weight for every joint and morph slot.
struct SinewMask *sinew_mask_new(const struct SinewRig *rig, float weight);

void sinew_mask_free(struct SinewMask *mask);

// Sets the weight of a joint and of all that hangs on it.
bool sinew_mask_set_branch(struct SinewMask *mask, const struct SinewRig *rig, size_t joint, float weight);

// Loads a .rig file. The bytes are not needed afterwards.
struct SinewRig *sinew_rig_load(const void *bytes, size_t length);

// What was made from it stays usable.
void sinew_rig_free(struct SinewRig *rig);

// The number of its joints.
size_t sinew_rig_joint_count(const struct SinewRig *rig);

// Describes one joint.
bool sinew_rig_joint(const struct SinewRig *rig, size_t joint, struct SinewJoint *out);

// Finds the first joint of that name.
bool sinew_rig_find_joint(const struct SinewRig *rig, const char *name, size_t *joint);

// Finds the socket of that name.
bool sinew_rig_find_socket(const struct SinewRig *rig, const char *name, size_t *socket);

// Loads a .skin file. The bytes are read in place, and must stay unchanged until the skin is freed and no outfit wears it.
struct SinewSkin *sinew_skin_load(const void *bytes,
                                  size_t length,
                                  const struct SinewRig *rig);

void sinew_skin_free(struct SinewSkin *skin);

// Describes it.
bool sinew_skin_info(const struct SinewSkin *skin, struct SinewSkinInfo *out);

// Describes one primitive.
bool sinew_skin_primitive(const struct SinewSkin *skin, size_t primitive, struct SinewPrimitive *out);

// One of a primitive's vertex buffers. The positions come first.
bool sinew_skin_stream(const struct SinewSkin *skin, size_t primitive, size_t stream, struct SinewStream *out);

// Describes one morph target.
bool sinew_skin_morph(const struct SinewSkin *skin, size_t morph, struct SinewMorph *out);

// What a morph target adds at weight 1. Stream 0 lists the vertices that move, and each later one holds their
// deltas of one attribute. It fails after the last.
bool sinew_skin_morph_stream(const struct SinewSkin *skin,
                             size_t primitive,
                             size_t morph,
                             size_t stream,
                             struct SinewStream *out);

// Describes one material.
bool sinew_skin_material(const struct SinewSkin *skin, size_t material, struct SinewMaterial *out);

// Describes one of a material's textures.
bool sinew_skin_texture(const struct SinewSkin *skin, size_t material, size_t texture, struct SinewTexture *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SINEW_H */
