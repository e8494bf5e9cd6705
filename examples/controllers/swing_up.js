// Swings the cart-pole up, and then balances it. The same law as swing_up.c, as a process.
"use strict";

const { writeSync } = require("node:fs");
const { createInterface } = require("node:readline");

const [MASS, LENGTH, GRAVITY] = [0.1, 0.5, 9.81];
let catching = false;

function force(x, v, theta, omega) {
  const height = Math.cos(theta);
  if (height > 0.9 && Math.abs(omega) < 3.5) catching = true;
  if (height < 0.3) catching = false;
  if (catching) {
    let turned = (theta + Math.PI) % (2 * Math.PI);
    if (turned < 0) turned += 2 * Math.PI;
    return 40 * (turned - Math.PI) + 5 * omega + x + v;
  }
  const energy = (2 / 3) * MASS * LENGTH * LENGTH * omega * omega + MASS * GRAVITY * LENGTH * height;
  const direction = omega * height >= 0 ? 1 : -1;
  return 60 * (energy - MASS * GRAVITY * LENGTH) * direction - 2 * x - 3 * v;
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const wanted = force(...line.split(" ").map(Number));
  writeSync(1, `${Math.max(-20, Math.min(20, wanted))}\n`);
});
