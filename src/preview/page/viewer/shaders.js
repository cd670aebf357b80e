// The lights and the floor are those of the CPU renderer. Places are relative to a stage's origin, in its size.

const COMMON = `#version 300 es
precision highp float;
const vec3 BACKDROP = vec3(0.6, 0.635, 0.69), GROUND = vec3(0.71, 0.735, 0.775);
uniform mat3 viewToWorld;
uniform vec3 eye;
uniform vec2 lens;
uniform float size, floorHeight, shadowReach;
vec3 encoded(vec3 linear) {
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
out vec2 place;
centroid out vec4 tint;
centroid out float weight, height;
void main() {
  inView = (position / size - eye) * viewToWorld;
  normalInView = normal * viewToWorld;
  place = uv;
  tint = color;
  weight = heat;
  height = position.y / size - floorHeight;
  gl_Position = vec4(inView.xy * lens, -inView.z - 2.0 * near, -inView.z);
}`,
  `${COMMON}
const vec3 KEY = vec3(-0.48, 0.64, 0.6), FILL = vec3(0.8, 0.0, 0.6), BACK = vec3(0.6, 0.48, -0.64);
const vec3 HEAT[5] = vec3[](vec3(0.02, 0.06, 0.75), vec3(0.0, 0.55, 0.75), vec3(0.03, 0.62, 0.05),
  vec3(0.9, 0.72, 0.0), vec3(0.85, 0.02, 0.01));
uniform sampler2D baseMap, glowMap;
uniform mat3 uvToBase, uvToGlow;
uniform vec4 baseColor;
uniform vec3 glow;
uniform vec2 drawnAlphas;
uniform float roughness, isUnlit, showsHeat, isFlat, blends, dimming;
in vec3 inView;
centroid in vec3 normalInView;
in vec2 place;
centroid in vec4 tint;
centroid in float weight, height;
out vec4 pixel;
void main() {
  vec3 facet = cross(normalize(dFdx(inView)), normalize(dFdy(inView)));
  vec3 normal = normalize(isFlat > 0.0 ? facet : gl_FrontFacing ? normalInView : -normalInView);
  vec2 onBase = (uvToBase * vec3(place, 1.0)).xy;
  vec4 albedo = baseColor * tint * texture(baseMap, onBase, -0.5);
  vec3 emitted = glow * texture(glowMap, (uvToGlow * vec3(place, 1.0)).xy).rgb;
  float alpha = baseColor.a * tint.a * texture(baseMap, onBase, blends > 0.0 ? -0.5 : -2.0).a;
  if (showsHeat > 0.0) {
    float stop = 4.0 * clamp(weight, 0.0, 1.0);
    int below = min(int(stop), 3);
    albedo.rgb = weight > 0.0 ? mix(HEAT[below], HEAT[below + 1], stop - float(below)) : vec3(0.3);
  }
  if (alpha < drawnAlphas.x || alpha >= drawnAlphas.y) discard;

  vec3 light = mix(vec3(0.17, 0.16, 0.15), vec3(0.27, 0.29, 0.33), normal.y * 0.5 + 0.5)
    + vec3(0.74, 0.71, 0.66) * max((dot(normal, KEY) + 0.15) / 1.15, 0.0)
    + vec3(0.14, 0.16, 0.2) * max(dot(normal, FILL), 0.0) + 0.3 * max(dot(normal, BACK), 0.0);
  float gloss = (1.0 - roughness) * (1.0 - roughness);
  float highlight = pow(max(dot(normal, normalize(KEY + vec3(0.0, 0.0, 1.0))), 0.0), 8.0 + 90.0 * gloss);
  vec3 shaded = albedo.rgb * light + highlight * (0.02 + 0.16 * gloss);
  if (isUnlit > 0.0) shaded = albedo.rgb * (0.68 + 0.32 * light);
  shaded = min(shaded + emitted, 1.0);
  if (dimming > 0.0) shaded = mix(shaded, vec3(0.2), dimming);
  pixel = vec4(encoded(height < -0.002 ? mix(shaded, GROUND, 0.5) : shaded), blends > 0.0 ? alpha : 1.0);
}`,
];

/** Flattens triangles onto the floor: along the light into red, and straight down into green. */
export const SHADOW_SHADERS = [
  `${COMMON}
layout(location = 0) in vec3 position;
out float height;
flat out int isContact;
void main() {
  vec3 right = viewToWorld[0], slant = 0.55 * (-0.48 * right + 0.6 * cross(right, vec3(0.0, 1.0, 0.0)));
  height = position.y / size - floorHeight;
  isContact = gl_InstanceID;
  gl_Position = vec4((position.xz / size - slant.xz * max(height, 0.0) * float(1 - isContact)) / shadowReach, 0.0, 1.0);
}`,
  `${COMMON}
in float height;
flat in int isContact;
out vec4 pixel;
void main() {
  float above = max(height, 0.0), nearness = max(1.0 - above / 0.04, 0.0);
  pixel = isContact == 1 ? vec4(0.0, nearness * nearness, 0.0, 1.0) : vec4(1.0 / (1.0 + above), 0.0, 0.0, 1.0);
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
uniform float gridStep, floorReach;
in vec3 ray;
out vec4 pixel;
void main() {
  vec2 place = eye.xz + ray.xz * ((floorHeight - eye.y) / min(ray.y, -1e-4));
  vec2 steps = place / gridStep + gridOffset, perPixel = sqrt(dFdx(steps) * dFdx(steps) + dFdy(steps) * dFdy(steps));
  vec2 lines = clamp(1.1 - abs(steps - round(steps)) / perPixel, 0.0, 1.0) * clamp(1.3 - 3.0 * perPixel, 0.0, 1.0);
  float presence = max(1.0 - dot(place, place) / (floorReach * floorReach), 0.0);
  vec3 color = BACKDROP;
  if (ray.y < 0.0 && eye.y > floorHeight && presence > 0.0) {
    vec2 shadow = vec2(0.0), onMap = place / shadowReach;
    for (int tap = 0; tap < 9; tap++) {
      shadow += textureLod(shadowMap, onMap * 0.5 + 0.5 + vec2(tap % 3 - 1, tap / 3 - 1) * 1.5 / 512.0, 0.0).rg / 9.0;
    }
    shadow *= clamp(5.0 * (1.0 - max(abs(onMap.x), abs(onMap.y))), 0.0, 1.0);
    color = mix(BACKDROP, GROUND * (1.0 - 0.36 * max(lines.x, lines.y)), presence * presence);
    color *= (1.0 - 0.36 * shadow.r) * (1.0 - 0.75 * shadow.g);
  }
  pixel = vec4(encoded(color), 1.0);
}`,
];
