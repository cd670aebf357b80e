// How the controls behave under a keyboard, a search and a small screen, and how flags preset them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertNear, open, urlOf, write } from "./browser.js";
import { fixture } from "./fixture.js";

/** `change` edits the arm's glTF. */
function writeArm(name, change = (gltf) => gltf) {
  const gltf = JSON.parse(fixture());
  change(gltf);
  write(name, JSON.stringify(gltf));
  return name;
}

const frameOf = async (view) => Number(/(\d+) \//.exec(await view.text("#clock"))[1]);
const shown = (view, selector) => view.page.locator(`${selector}:visible`).allTextContents();

test("on a phone every control has room, and the character stays in view", async (t) => {
  const name = "a_clip_with_a_name_that_is_far_too_long_for_one_line_of_a_narrow_screen";
  write(
    "long.toml",
    `[characters.hero]\nbody = "body.glb"\nclips = [{ file = "walk.glb", name = "${name}" }]
    shape.sliders.${name}.bones.head.branch-scale = 1.2`,
  );
  const view = await open(t, "long.toml", "--skeleton");
  const { page } = view;
  for (const [width, height] of [
    [360, 640],
    [740, 360],
  ]) {
    await page.setViewportSize({ width, height });
    const box = (locator) => locator.boundingBox();
    assert.ok((await box(view.control("Time"))).width >= 300);
    assert.ok((await box(view.control(name))).width >= 200);
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll("html, aside span, .name, #clock, #views button")]
        .filter((it) => it.scrollWidth > it.clientWidth + 1 && it.clientWidth > 0)
        .map((it) => it.textContent.slice(0, 80)),
    );
    assert.deepEqual(overflowing, []);

    for (const control of [
      view.control(name),
      page.locator("#joints .name").last(),
      page.locator("#clips button").last(),
    ]) {
      await control.click();
      const canvas = await box(page.locator("canvas"));
      assert.ok(canvas.y >= 0 && canvas.y + canvas.height <= height && canvas.height >= 200, JSON.stringify(canvas));
    }
    await view.control("Time").click({ position: { x: (await box(view.control("Time"))).width / 2, y: 10 } });
    assertNear(await frameOf(view), Number((await view.text("#clock")).split("/")[1]) / 2, 1);
  }
});

test("tapping a joint on a phone leaves the character where it is", async (t) => {
  const view = await open(t, writeArm("arm.gltf"), "--view", "0:0");
  await view.page.setViewportSize({ width: 360, height: 640 });
  const [{ green }, canvas] = [await view.colors(), view.page.locator("canvas")];
  await view.control("Skeleton").check();
  await view.settle();
  const before = await canvas.boundingBox();
  await canvas.click({ position: { x: (green.left + green.right) / 2, y: green.top } });
  assert.equal(await view.text("#joint-name"), "tip");
  assertNear((await canvas.boundingBox()).y, before.y, 1);
  const row = await view.page.locator('#joints [aria-pressed="true"]').boundingBox();
  assert.ok(row.y > before.y + before.height && row.y + row.height <= 641, "its row is in sight too");
});

test("space and the arrows play and step, whatever was clicked", async (t) => {
  const view = await open(t, "walk.glb", "body.glb");
  const { page } = view;
  const clicked = [
    page.locator("#clips button").last(),
    page.locator("#forward"),
    page.locator("#play"),
    page.locator("#skeleton"),
    page.locator("#dressing [type=checkbox]").first(),
    page.locator("#dressing [type=range]").first(),
    page.locator("#joints .name").first(),
    page.locator("#time"),
  ];
  const others = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("input:not(#time), .name")].map((it) => [it.checked, it.value, it.ariaPressed]),
    );
  for (const control of clicked) {
    await control.click();
    const [state, label] = [await others(), await view.text("#play")];
    await page.keyboard.press("Space");
    assert.notEqual(await view.text("#play"), label, `${control}`);
    await page.keyboard.press("ArrowRight");
    const frame = await frameOf(view);
    await page.keyboard.press("ArrowLeft");
    assert.deepEqual([await frameOf(view), await view.text("#play")], [frame - 1, "Play"], `${control}`);
    assert.deepEqual(await others(), state, `${control}`);
  }

  await view.control("Find a joint").click();
  await page.keyboard.type("left foot");
  assert.equal(await view.control("Find a joint").inputValue(), "left foot");
  // A control that was reached with Tab can still be worked.
  await page.getByRole("button", { name: "Reset view" }).click();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  assert.deepEqual([await view.control("Skeleton").isChecked(), await view.text("#play")], [false, "Play"]);
});

test("joints are found by words and roles", async (t) => {
  const view = await open(t, "body.glb");
  const found = (typed) =>
    view
      .control("Find a joint")
      .fill(typed)
      .then(() => shown(view, "#joints .name"));
  assert.deepEqual(await found("forearm"), ["lowerarm_l", "lowerarm_r"]);
  for (const typed of ["leftLowerArm", "left forearm", "lower arm l", "lowerarm_l"])
    assert.deepEqual(await found(typed), ["lowerarm_l"], typed);
  const left = await found("left");
  assert.ok(left.length > 20 && left.every((name) => name.endsWith("_l")));
  assert.deepEqual(await shown(view, "#no-joints"), []);
  assert.deepEqual(await found("tentacle"), []);
  assert.match((await shown(view, "#no-joints"))[0], /No joint matches/);
});

test("clips are found by their words in any order", async (t) => {
  const name = "1H_Melee_Attack_Chop";
  const view = await open(
    t,
    writeArm("arm.gltf", (gltf) => (gltf.animations[1].name = name)),
  );
  const found = (typed) =>
    view
      .control("Find a clip")
      .fill(typed)
      .then(() => shown(view, "#clips span"));
  for (const typed of ["melee attack", "chop 1h", "MeleeAttack"]) assert.deepEqual(await found(typed), [name], typed);
  assert.deepEqual(await shown(view, "#no-clips"), []);
  assert.deepEqual(await found("melee swim"), []);
  assert.deepEqual(await shown(view, "#no-clips"), ["No clip matches."]);
});

test("a source with no matching clip says why it stands still", async (t) => {
  const source = writeArm("<b>few.gltf", (gltf) => (gltf.animations.length = 1));
  const view = await open(t, writeArm("arm.gltf"), "--source", source);
  assert.equal(await view.text("#resting"), "");
  await view.press("hop");
  assert.equal(await view.text("#resting"), "<b>few has no clip like this one, so it stays at rest.");
  await view.control("Source").uncheck();
  assert.equal(await view.text("#resting"), "");
});

test("after Back, the speed menu gives the speed that plays", async (t) => {
  write("other.html", "<!doctype html><title>other</title>");
  const view = await open(t, writeArm("arm.gltf"));
  const { page } = view;
  page.removeAllListeners("request");
  await view.control("Speed").selectOption("0.1");
  await page.goto(urlOf("other.html"));
  await page.evaluate(() => history.back());
  await page.locator('body[aria-busy="false"]').waitFor();
  await page.evaluate(
    () => new Promise((done) => (window.requestAnimationFrame = (frame) => done((window.frame = frame)))),
  );
  const tick = (time) => page.evaluate((now) => window.frame(now), time);
  await tick(0);
  await page.locator("#play").dispatchEvent("click");
  await tick(500);
  const [seconds, speed] = await Promise.all(["Time", "Speed"].map((name) => view.control(name).inputValue()));
  assertNear(Number(seconds), 0.5 * Number(speed), 1e-6);
});

test("a body that a slider makes taller stays in the frame, and Reset view fits it again", async (t) => {
  writeArm("arm.gltf");
  write("tall.toml", '[characters.arm]\nbody = "arm.gltf"\nshape.sliders.tall.bones.root.branch-scale = 2');
  const view = await open(t, "tall.toml", "--view", "0:0", "--rest");
  const { height } = await view.page.locator("canvas").boundingBox();
  const extent = async () => {
    const { red, green } = await view.colors();
    assert.ok(green.top > 5 && red.bottom < height - 5, `${green.top} to ${red.bottom} of ${height}`);
    assertNear(red.bottom - red.top, green.bottom - green.top, 3);
    return (red.bottom - green.top) / height;
  };
  const first = await extent();
  await view.control("tall").fill("1");
  assertNear(await extent(), first, 0.03);
  await view.control("tall").fill("0.3");
  assert.ok((await extent()) < first - 0.1);
  await view.press("Reset view");
  assertNear(await extent(), first, 0.03);
});

test("--clip, --rest and --hide only set how the page opens", async (t) => {
  for (const [flags, first] of [
    [["--clip", "hop"], "hop"],
    [["--rest"], "rest pose"],
  ]) {
    const view = await open(t, writeArm("arm.gltf"), "--view", "0:0", "--hide", "Sign", ...flags);
    assert.equal((await shown(view, "#clips span")).length, 9);
    assert.deepEqual(await shown(view, '#clips [aria-pressed="true"] span'), [first]);
    assert.deepEqual([(await view.colors()).blue, await view.control("Sign").isChecked()], [undefined, false]);
    await view.control("Sign").check();
    assert.ok((await view.colors()).blue.count > 100);
  }
});

test("hidden meshes and lower levels of detail start switched off", async (t) => {
  const changes = [
    (gltf) => (gltf.nodes[4].extensions = { KHR_node_visibility: { visible: false } }),
    (gltf) => {
      gltf.nodes[3].extensions = { MSFT_lod: { ids: [4] } };
      gltf.scenes[0].nodes.pop();
    },
  ];
  for (const change of changes) {
    const view = await open(t, writeArm("arm.gltf", change), "--view", "0:0");
    assert.deepEqual(Object.keys(await view.colors()).sort(), ["green", "red", "width"]);
    await view.control("Sign").check();
    assert.ok((await view.colors()).blue.count > 100);
  }
});

test("a model with no clips plays those of the mannequin after it", async (t) => {
  const still = writeArm("still.gltf", (gltf) => delete gltf.animations);
  const view = await open(t, still, writeArm("arm.gltf"));
  const [atRest] = await view.surfaces();
  await view.control("Time").fill("1");
  const [own, , mannequin] = await view.surfaces();
  assert.notDeepEqual(own, atRest);
  assertNear(own, mannequin, 1e-5);
});
