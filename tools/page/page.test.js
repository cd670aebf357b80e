import assert from "node:assert/strict";
import { test } from "node:test";

import { assertNear, open, sinew, write } from "./browser.js";
import { ARM, ELBOW, SIGN, fixture } from "./fixture.js";

function openArm(t, ...args) {
  write("arm.gltf", fixture());
  return open(t, "arm.gltf", "--view", "0:0", ...args);
}

/** The arm's vertices in the world, going by the sign, which does not move. */
async function armIn(view) {
  const [arm, sign] = await view.surfaces();
  return arm.map((value, n) => value - sign[n % 3] + SIGN[n % 3]);
}

const moved = (change) => [0, 1, 2, 3, 4, 5, 6, 7].flatMap((n) => [...change(ARM[3 * n], ARM[3 * n + 1], n >= 4), 0]);
const bent = (degrees) => {
  const [sin, cos] = [Math.sin, Math.cos].map((of) => of((degrees * Math.PI) / 180));
  return moved((x, y, isUpper) => (isUpper ? [x * cos + (y - 1) * sin, 1 + (y - 1) * cos - x * sin] : [x, y]));
};
const [widthOf, heightOf] = [(box) => box.right - box.left + 1, (box) => box.bottom - box.top + 1];

test("the model is drawn in its proportions, colours and texture", async (t) => {
  const { red, green, blue, yellow } = await (await openArm(t)).colors();
  const metre = heightOf(red);
  assert.ok(metre > 100);
  assertNear([widthOf(red), heightOf(green), green.bottom], [0.2 * metre, metre, red.top], 2);
  assertNear([red.left - blue.left, red.left - yellow.left, blue.top], [0.9 * metre, 0.65 * metre, red.top], 3);
});

test("scrubbing and the clip list pose it as each kind of key says", async (t) => {
  const view = await openArm(t);
  const at = (seconds) =>
    view
      .control("Time")
      .fill(`${seconds}`)
      .then(() => armIn(view));
  assertNear(await at(0.3), bent(27), 1e-5);
  assertNear(await at(1), bent(90), 1e-5);
  const { red, green } = await view.colors();
  assertNear(widthOf(green), heightOf(red), 2);

  await view.press("hop");
  assertNear(
    await at(0.25),
    moved((x, y) => [x, y + 0.375]),
    1e-5,
  );
  await view.press("snap");
  assertNear(await at(0.9), ARM, 1e-5);
  assertNear(
    await at(1),
    moved((x, y, isUpper) => [x, isUpper ? (1 + y) / 2 : y]),
    1e-5,
  );
  await view.control("Find a clip").fill("SWELL 5");
  assert.equal(await view.page.locator("#clips button:visible").count(), 1);
  await view.press("swell");
  assertNear(
    await at(0.5),
    moved((x, y, isUpper) => [isUpper ? x : 2 * x, y]),
    1e-5,
  );
  await view.control("Find a clip").fill("");
  await view.press("rest pose");
  assertNear(await armIn(view), ARM, 1e-5);
});

test("it steps by frames, and plays at the chosen speed", async (t) => {
  const view = await openArm(t);
  const frames = Number((await view.text("#clock")).split("/")[1]);
  await view.press("Next frame");
  await view.page.keyboard.press("ArrowRight");
  await view.page.keyboard.press("ArrowRight");
  await view.press("Previous frame");
  assertNear(await armIn(view), bent(Math.min(2, frames - 1) * (90 / frames)), 1e-5);

  // The page's clock is driven by hand from here.
  await view.control("Time").fill("0");
  await view.control("Speed").selectOption("0.25");
  await view.page.evaluate(
    () =>
      new Promise((done) => {
        window.requestAnimationFrame = (frame) => done((window.frame = frame));
      }),
  );
  const tick = (time) => view.page.evaluate((now) => window.frame(now), time);
  const shown = async () => Number(await view.control("Time").inputValue());
  await tick(0);
  await view.page.locator("#play").dispatchEvent("click");
  await tick(2000);
  assertNear(await shown(), 0.5, 1e-6);
  await tick(5000);
  assertNear(await shown(), 0.25, 1e-6);
  await view.page.locator("body").dispatchEvent("keydown", { key: " " });
  await tick(6000);
  assertNear(await shown(), 0.25, 1e-6);
});

test("the camera orbits, pans, zooms and comes back", async (t) => {
  const view = await openArm(t, "--rest");
  const { mouse, keyboard } = view.page;
  const drag = async (right) => {
    await mouse.move(400, 250);
    await mouse.down();
    await mouse.move(400 + right, 250, { steps: 2 });
    await mouse.up();
  };
  const first = await view.colors();
  await drag(360);
  const behind = await view.colors();
  assertNear(behind.red.left, first.width - 1 - first.red.right, 2);
  assert.equal(behind.blue, undefined, "the sign has no back");

  await view.press("Reset view");
  await keyboard.down("Shift");
  await drag(40);
  await keyboard.up("Shift");
  assertNear((await view.colors()).red.left, first.red.left + 40, 1);

  await view.press("Reset view");
  await mouse.move(400, 250);
  await mouse.wheel(0, Math.round(Math.LN2 / 0.0015));
  await view.page.waitForTimeout(200);
  assertNear(heightOf((await view.colors()).red), heightOf(first.red) / 2, 2);

  await view.press("Reset view");
  assert.deepEqual(await view.colors(), first);
  for (const [name, showsSign, showsArm] of [
    ["Back", false, true],
    ["Front", true, true],
    ["Left", false, false],
    ["Right", false, false],
    ["Top", false, false],
  ]) {
    await view.page.getByRole("button", { name, exact: true }).click();
    const { red, blue } = await view.colors();
    assert.deepEqual(
      [blue?.count > first.blue.count / 2, red?.count > first.red.count / 2],
      [showsSign, showsArm],
      name,
    );
  }
});

test("selecting a joint shows its weights and its position, and names stay text", async (t) => {
  const view = await openArm(t);
  const { page } = view;
  const plain = await view.colors();
  await page.locator("#joints .name").nth(1).click();
  const heat = await view.colors();
  assertNear([heat.red.top, heat.red.bottom], [plain.green.top, plain.green.bottom], 1);
  assert.deepEqual([heat.green, heat.blue], [undefined, undefined]);
  assert.equal(await view.text("#joint-vertices"), "moves 4 vertices");
  assert.equal(await view.text("#joint-name"), ELBOW);
  assert.deepEqual([await page.title(), await page.locator("img").count()], ["arm", 0]);
  await view.control("Weights").uncheck();
  assert.deepEqual(await view.colors(), plain);

  await view.control("Skeleton").check();
  assert.ok((await view.colors()).yellow.bottom > plain.yellow.bottom + 20, "the yellow bones reach below the sign");
  await page
    .locator("canvas")
    .click({ position: { x: (plain.green.left + plain.green.right) / 2, y: plain.green.top } });
  await view.control("Time").fill("1");
  assert.deepEqual(
    [await view.text("#joint-name"), await view.text("#joint-position")],
    ["tip", "1.000, 1.000, 0.000 m"],
  );
  await view.control("Skeleton").uncheck();
  await view.control("Follow").check();
  const close = await view.colors();
  assertNear(close.green.right, close.width / 2, 2);
  assert.ok(heightOf(close.green) > 2 * widthOf(plain.green));

  const listed = () => page.locator("#joints .name:visible").allTextContents();
  await view.press("Fold root");
  assert.deepEqual(await listed(), ["root"]);
  await view.control("Find a joint").fill("tip");
  assert.deepEqual(await listed(), ["tip"]);
});

test("a plain file has a switch per mesh and a slider per morph target", async (t) => {
  const view = await openArm(t, "--rest");
  await view.control("wide").fill("0.25");
  assertNear(
    await armIn(view),
    moved((x, y, isUpper) => [isUpper ? x : 1.5 * x, y]),
    1e-5,
  );
  await view.press("Reset expressions");
  assertNear(await armIn(view), ARM, 1e-5);
  await view.control("Sign").uncheck();
  assert.deepEqual(Object.keys(await view.colors()).sort(), ["green", "red", "width"]);
});

test("the source plays beside the result", async (t) => {
  const view = await openArm(t, "--source", "arm.gltf");
  await view.control("Time").fill("0.5");
  const [source, , result] = await view.surfaces();
  assert.deepEqual(source, result);
  assertNear(await armIn(view), bent(45), 1e-5);
  const both = await view.colors();
  assert.ok(widthOf(both.red) > both.width / 2);
  await view.control("Source").uncheck();
  assert.ok(widthOf((await view.colors()).red) < both.width / 8);
});

const MANIFEST = `
[characters.hero]
body = "body.fbx"
clips = ["walk.fbx"]
formats = ["glb"]
fit.hide-body = true
slots.top.jacket = { file = "jacket.glb", variants.blue.colors = { 0 = "#0000ff" } }
slots.top.robe = { file = "jacket.glb", also-fills = ["legs"] }
slots.legs.jeans = "trousers.fbx"
looks.casual = { top = "jacket", legs = "jeans" }
looks.cool = { top = "jacket:blue" }

[characters.hero.shape]
presets.heavy = { stout = 0.8, arms = 1, head = -0.5 }
sliders.head.bones.head = { branch-scale = 1.3, offset = ["0cm", "1cm", "2cm"], turn = [20, 0, 10] }
sliders.arms.bones.upperarm_l.scale = [1.2, 1.3, 1.5]
`;

test("slots change what a manifest's character wears", async (t) => {
  write("hero.toml", MANIFEST);
  const view = await open(t, "hero.toml");
  const choices = () =>
    Promise.all(["look", "top", "legs"].map((name) => view.control(name).locator(":checked").textContent()));
  assert.deepEqual(await choices(), ["casual", "jacket", "jeans"]);
  const casual = await view.colors();
  await view.control("look").selectOption("cool");
  assert.deepEqual(await choices(), ["cool", "jacket:blue", "nothing"]);
  assert.ok((await view.colors()).blue.count > (casual.blue?.count ?? 0) + 500);

  await view.control("legs").selectOption("jeans");
  await view.control("top").selectOption("robe");
  assert.deepEqual(await choices(), ["custom", "robe", "robe"]);
  await view.control("legs").selectOption("nothing");
  assert.deepEqual(await choices(), ["custom", "nothing", "nothing"]);
  assert.equal((await view.surfaces()).length, (await (await open(t, "body.fbx")).surfaces()).length);
});

test("live sliders give the vertices that baking them gives", async (t) => {
  write("live.toml", MANIFEST.replace("fit.hide-body = true", ""));
  write("baked.toml", `${MANIFEST.replace("fit.hide-body = true", "")}preset = "heavy"`);
  sinew("build", "baked.toml", "-o", "baked");
  // Following a joint puts both pages' origins at one position.
  const posed = async (view) => {
    await view.control("Time").fill("0.41");
    return (await view.surfaces()).flat();
  };
  const expected = await posed(await open(t, "baked/hero.casual.glb", "--follow", "pelvis"));
  const view = await open(t, "live.toml", "--follow", "pelvis");
  const unshaped = await posed(view);
  assert.ok(unshaped.some((value, n) => Math.abs(value - expected[n]) > 0.03));
  await view.control("preset").selectOption("heavy");
  assertNear(await posed(view), expected, 1e-4);
  await view.press("Reset sliders");
  assert.deepEqual(await posed(view), unshaped);
  for (const [name, value] of Object.entries({ stout: 0.8, arms: 1, head: -0.5 }))
    await view.control(name).fill(`${value}`);
  assertNear(await posed(view), expected, 1e-4);
});

test("the page may not use the network", async (t) => {
  const { page } = await openArm(t);
  // Each browser reports the refusal in its own way.
  page.removeAllListeners("console");
  page.removeAllListeners("pageerror");
  // A data address reaches nothing, and would be fetched if the policy did not forbid every connection.
  const outcome = await page.evaluate(() =>
    fetch("data:,").then(
      () => "fetched",
      () => "refused",
    ),
  );
  assert.equal(outcome, "refused");
});
