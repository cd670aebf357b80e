// The lights and the floor are those of the CPU renderer: `render/shading.rs` and `render/floor.rs` explain the
// constants. Positions are relative to a group's origin, in units of its size.

const COMMON = `#version 300 es
precision highp float;
const vec3 BACKDROP = vec3(0.6, 0.635, 0.69), GROUND = vec3(0.71, 0.735, 0.775);
const vec3 KEY = vec3(-0.48, 0.64, 0.6), FILL = vec3(0.8, 0.0, 0.6), BACK = vec3(0.6, 0.48, -0.64);
const vec3 KEY_COLOR = vec3(0.74, 0.71, 0.66), FILL_COLOR = vec3(0.14, 0.16, 0.2), BACK_COLOR = vec3(0.3);
const vec3 AMBIENT_BELOW = vec3(0.17, 0.16, 0.15), AMBIENT_ABOVE = vec3(0.27, 0.29, 0.33);
const vec3 UNWEIGHTED = vec3(0.3), DIM_GREY = vec3(0.2);
const vec2 SPECULAR_EXPONENT = vec2(8.0, 90.0), SPECULAR_STRENGTH = vec2(0.02, 0.16), UNLIT_MIX = vec2(0.68, 0.32);
const float KEY_WRAP = 0.15, MIP_BIAS = -0.5, ALPHA_TEST_MIP_BIAS = -2.0;
const float SHADOW_SLANT = 0.55, CONTACT_HEIGHT = 0.04, SUNK_DEPTH = 0.002, SUNK_FADE = 0.5;
const float CAST_DARKNESS = 0.36, CONTACT_DARKNESS = 0.75, LINE_DARKNESS = 0.36;
const float LINE_HALF_WIDTH = 1.1, LINE_FADE_START = 1.3, LINE_FADE_RATE = 3.0;
uniform mat3 viewToWorld;
uniform vec3 eye;
uniform vec2 lens;
uniform float size, floorHeight, shadowExtent;
vec3 toSrgb(vec3 linear) {
  linear = clamp(linear, 0.0, 1.0);
  return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, step(linear, vec3(0.0031308)));
}
`;

export const SURFACE_SHADERS = [
  `${COMMON}
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 color;
layout(location = 4) in float heat;
uniform float near;
out vec3 inView;
centroid out vec3 normalInView;
out vec2 texCoord;
centroid out vec4 tint;
centroid out float weight, height;
void main() {
  inView = (position / size - eye) * viewToWorld;
  normalInView = normal * viewToWorld;
  texCoord = uv;
  tint = color;
  weight = heat;
  height = position.y / size - floorHeight;
  gl_Position = vec4(inView.xy * lens, -inView.z - 2.0 * near, -inView.z);
}`,
  `${COMMON}
const vec3 HEAT[5] = vec3[](vec3(0.02, 0.06, 0.75), vec3(0.0, 0.55, 0.75), vec3(0.03, 0.62, 0.05),
  vec3(0.9, 0.72, 0.0), vec3(0.85, 0.02, 0.01));
uniform sampler2D baseMap, emissiveMap;
uniform mat3 uvToBase, uvToEmissive;
uniform vec4 baseColor;
uniform vec3 emissive;
uniform vec2 drawnAlphas;
uniform float roughness, isUnlit, showsHeat, isFlat, blends, dimming;
in vec3 inView;
centroid in vec3 normalInView;
in vec2 texCoord;
centroid in vec4 tint;
centroid in float weight, height;
out vec4 pixel;
void main() {
  vec3 faceNormal = cross(normalize(dFdx(inView)), normalize(dFdy(inView)));
  vec3 normal = normalize(isFlat > 0.0 ? faceNormal : gl_FrontFacing ? normalInView : -normalInView);
  vec2 onBase = (uvToBase * vec3(texCoord, 1.0)).xy;
  vec4 albedo = baseColor * tint * texture(baseMap, onBase, MIP_BIAS);
  vec3 emitted = emissive * texture(emissiveMap, (uvToEmissive * vec3(texCoord, 1.0)).xy).rgb;
  float alpha = baseColor.a * tint.a * texture(baseMap, onBase, blends > 0.0 ? MIP_BIAS : ALPHA_TEST_MIP_BIAS).a;
  if (showsHeat > 0.0) {
    float stop = 4.0 * clamp(weight, 0.0, 1.0);
    int below = min(int(stop), 3);
    albedo.rgb = weight > 0.0 ? mix(HEAT[below], HEAT[below + 1], stop - float(below)) : UNWEIGHTED;
  }
  if (alpha < drawnAlphas.x || alpha >= drawnAlphas.y) discard;

  vec3 light = mix(AMBIENT_BELOW, AMBIENT_ABOVE, normal.y * 0.5 + 0.5)
    + KEY_COLOR * max((dot(normal, KEY) + KEY_WRAP) / (1.0 + KEY_WRAP), 0.0)
    + FILL_COLOR * max(dot(normal, FILL), 0.0) + BACK_COLOR * max(dot(normal, BACK), 0.0);
  float gloss = (1.0 - roughness) * (1.0 - roughness);
  float exponent = SPECULAR_EXPONENT.x + SPECULAR_EXPONENT.y * gloss;
  float highlight = pow(max(dot(normal, normalize(KEY + vec3(0.0, 0.0, 1.0))), 0.0), exponent);
  vec3 shaded = albedo.rgb * light + highlight * (SPECULAR_STRENGTH.x + SPECULAR_STRENGTH.y * gloss);
  if (isUnlit > 0.0) shaded = albedo.rgb * (UNLIT_MIX.x + UNLIT_MIX.y * light);
  shaded = min(shaded + emitted, 1.0);
  if (dimming > 0.0) shaded = mix(shaded, DIM_GREY, dimming);
  pixel = vec4(toSrgb(height < -SUNK_DEPTH ? mix(shaded, GROUND, SUNK_FADE) : shaded), blends > 0.0 ? alpha : 1.0);
}`,
];

/** Projects triangles onto the floor: along the light into red, and straight down into green. */
export const SHADOW_SHADERS = [
  `${COMMON}
layout(location = 0) in vec3 position;
out float height;
flat out int isContact;
void main() {
  vec3 right = viewToWorld[0], slant = SHADOW_SLANT * (KEY.x * right + KEY.z * cross(right, vec3(0.0, 1.0, 0.0)));
  height = position.y / size - floorHeight;
  isContact = gl_InstanceID;
  vec2 onFloor = position.xz / size - slant.xz * max(height, 0.0) * float(1 - isContact);
  gl_Position = vec4(onFloor / shadowExtent, 0.0, 1.0);
}`,
  `${COMMON}
in float height;
flat in int isContact;
out vec4 pixel;
void main() {
  float above = max(height, 0.0), contact = max(1.0 - above / CONTACT_HEIGHT, 0.0);
  pixel = isContact == 1 ? vec4(0.0, contact * contact, 0.0, 1.0) : vec4(1.0 / (1.0 + above), 0.0, 0.0, 1.0);
}`,
];

export const FLOOR_SHADERS = [
  `${COMMON}
out vec3 ray;
void main() {
  vec2 corner = vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0);
  ray = viewToWorld * vec3(corner / lens, -1.0);
  gl_Position = vec4(corner, 0.0, 1.0);
}`,
  `${COMMON}
uniform sampler2D shadowMap;
uniform vec2 gridOffset;
uniform float gridStep, floorRadius;
in vec3 ray;
out vec4 pixel;
void main() {
  vec2 onFloor = eye.xz + ray.xz * ((floorHeight - eye.y) / min(ray.y, -1e-4));
  vec2 steps = onFloor / gridStep + gridOffset, perPixel = sqrt(dFdx(steps) * dFdx(steps) + dFdy(steps) * dFdy(steps));
  vec2 lines = clamp(LINE_HALF_WIDTH - abs(steps - round(steps)) / perPixel, 0.0, 1.0)
    * clamp(LINE_FADE_START - LINE_FADE_RATE * perPixel, 0.0, 1.0);
  float opacity = max(1.0 - dot(onFloor, onFloor) / (floorRadius * floorRadius), 0.0);
  vec3 color = BACKDROP;
  if (ray.y < 0.0 && eye.y > floorHeight && opacity > 0.0) {
    vec2 shadow = vec2(0.0), onMap = onFloor / shadowExtent;
    for (int tap = 0; tap < 9; tap++) {
      shadow += textureLod(shadowMap, onMap * 0.5 + 0.5 + vec2(tap % 3 - 1, tap / 3 - 1) * 1.5 / 512.0, 0.0).rg / 9.0;
    }
    shadow *= clamp(5.0 * (1.0 - max(abs(onMap.x), abs(onMap.y))), 0.0, 1.0);
    color = mix(BACKDROP, GROUND * (1.0 - LINE_DARKNESS * max(lines.x, lines.y)), opacity * opacity);
    color *= (1.0 - CAST_DARKNESS * shadow.r) * (1.0 - CONTACT_DARKNESS * shadow.g);
  }
  pixel = vec4(toSrgb(color), 1.0);
}`,
];
