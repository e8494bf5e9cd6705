// The report's viewer. It only paints: every mark and number was computed from a checked replay.
"use strict";

const data = JSON.parse(document.getElementById("viewer-data").textContent);
const [choices, note, play, scrubber, clock, clips] =
  ["choices", "note", "play", "scrubber", "clock", "clips"].map((id) => document.getElementById(id));
const PAINTS = data.paints.map(([red, green, blue, alpha]) => `rgba(${red},${green},${blue},${alpha / 255})`);
const COLOUR = { ink: "#1d2530", muted: "#5c6673", rule: "#e3e7ec", sides: ["#0072b2", "#e69f00"], mark: "#d55e00" };
const FONT = "11.5px system-ui, sans-serif";
// Every strip keeps the same room for its labels and values, so that their time axes line up.
const LEFT = 100;
const RIGHT = 74;
const AXIS = 18;

let chosen;
let showing;
let painters = [];
let step = 0;
let playing = null;

const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

const inflated = (text) =>
  new Response(new Blob([bytes(text)]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();

function integers(buffer) {
  const view = new DataView(buffer);
  return Int16Array.from({ length: view.byteLength / 2 }, (_, at) => view.getInt16(2 * at, true));
}

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

const frameOf = (clip) => Math.floor(Math.min(step, clip.steps - 1) / clip.stride);

// Clears a canvas, matches its pixels to the screen's, and gives a context that draws in CSS pixels.
function prepare(canvas) {
  const ratio = window.devicePixelRatio || 1;
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * ratio));
  canvas.height = Math.max(1, Math.round(canvas.clientHeight * ratio));
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  Object.assign(context, { font: FONT, textBaseline: "middle", lineCap: "round", lineJoin: "round" });
  return context;
}

function label(context, text, x, y, align, colour, room) {
  Object.assign(context, { textAlign: align, fillStyle: colour });
  context.fillText(text, x, y, room);
}

// For each frame, the marks of its two views.
async function unpackMarks(clip) {
  const numbers = integers(await inflated(clip.marks));
  const views = [];
  for (let at = 0; at < numbers.length; ) {
    views.push(Array.from({ length: numbers[at++] }, () => {
      const [paint, width, count] = numbers.subarray(at, at + 3);
      at += 3 + 2 * count;
      return { paint, width, points: numbers.subarray(at - 2 * count, at) };
    }));
  }
  return views;
}

function scenePainter(parent, clip, views, view) {
  const canvas = add(parent, "canvas");
  canvas.setAttribute("aria-label", view === 0 ? "The scene in perspective" : "The scene from above");
  return () => {
    const context = prepare(canvas);
    const scale = canvas.clientWidth / data.frame[0] / clip.subpixels;
    context.scale(scale, scale);
    for (const { paint, width, points } of views[2 * frameOf(clip) + view]) {
      context.beginPath();
      // Just off the first point, so that a ball, whose two ends are one, still has a line to draw.
      context.moveTo(points[0] + 0.1, points[1]);
      for (let at = 0; at < points.length; at += 2) context.lineTo(points[at], points[at + 1]);
      Object.assign(context, { fillStyle: PAINTS[paint], strokeStyle: PAINTS[paint], lineWidth: Math.max(width, 1 / scale) });
      if (width > 0) context.stroke();
      else context.fill();
    }
  };
}

// A titled strip of rows over the block's time. Each row has a name, draws itself, and gives a value.
function stripPainter(parent, clip, title, rowHeight, rows) {
  const box = add(parent, "div");
  add(box, "h5", "", title);
  const canvas = add(box, "canvas");
  const height = rows.length * rowHeight;
  canvas.style.height = `${height + AXIS}px`;
  const width = () => canvas.clientWidth - LEFT - RIGHT;
  const scrub = (event) => event.buttons && seek(((event.offsetX - LEFT) / width()) * clip.steps);
  canvas.addEventListener("pointerdown", scrub);
  canvas.addEventListener("pointermove", scrub);
  return () => {
    const context = prepare(canvas);
    const upright = (at, colour, thickness) => {
      context.fillStyle = colour;
      context.fillRect(LEFT + (width() * at) / clip.steps - thickness / 2, 0, thickness, height);
    };
    const seconds = clip.steps * clip.step_s;
    for (let part = 0; part <= 5; part++) {
      upright((clip.steps * part) / 5, COLOUR.rule, 1);
      const time = `${+((seconds * part) / 5).toPrecision(3)}${part === 5 ? " s" : ""}`;
      label(context, time, LEFT + (width() * part) / 5, height + 10, "center", COLOUR.muted);
    }
    rows.forEach((row, at) => {
      const middle = (at + 0.5) * rowHeight;
      label(context, row.name, LEFT - 8, middle, "right", row.colour ?? COLOUR.ink, LEFT - 10);
      label(context, row.value(), canvas.clientWidth, middle, "right", COLOUR.muted, RIGHT - 6);
      context.save();
      context.translate(LEFT, middle);
      row.draw(context, width(), rowHeight / 2 - 1.5);
      context.restore();
    });
    if (showing.mark !== null) upright(showing.mark, COLOUR.mark, 2);
    upright(Math.min(step, clip.steps), COLOUR.ink, 1);
  };
}

function laneRow(clip, lane) {
  const series = lane.series.map((text) => integers(bytes(text).buffer));
  const digits = lane.full >= 20 ? 0 : 2;
  const shown = (values) => ((values[frameOf(clip)] / 32767) * lane.full).toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
  const draw = (context, width, reach) => series.forEach((values, side) => {
    const paired = series.length === 2;
    context.beginPath();
    if (paired) context.moveTo(0, 0);
    values.forEach((value, frame) => context.lineTo((width * frame * clip.stride) / clip.steps, ((side ? reach : -reach) * value) / 32767));
    Object.assign(context, { fillStyle: COLOUR.sides[side], strokeStyle: COLOUR.sides[side], lineWidth: 1.2 });
    if (!paired) return context.stroke();
    context.lineTo(width, 0);
    context.fill();
    context.fillStyle = COLOUR.rule;
    context.fillRect(0, -0.25, width, 0.5);
  });
  return { name: lane.name, value: () => series.map(shown).join(" / ") + lane.unit, draw };
}

function rasterRow(raster, group) {
  const image = Object.assign(document.createElement("canvas"), { width: raster.bins, height: raster.rows_per_group });
  const ink = Object.assign(image.getContext("2d"), { fillStyle: group.colour });
  bytes(group.bits).forEach((byte, at) => {
    for (let bit = 8 * at; byte; byte >>= 1, bit++) {
      if (byte & 1) ink.fillRect(bit % raster.bins, Math.floor(bit / raster.bins), 2, 1);
    }
  });
  return {
    name: group.name,
    colour: group.colour,
    value: () => (group.firing ? `${group.firing} cells` : "silent"),
    draw: (context, width, reach) => context.drawImage(image, 0, -reach, width, 2 * reach),
  };
}

function clipPainters(clip, views) {
  const box = add(clips, "div");
  if (clip.name) add(box, "h4", "", clip.name);
  const [scenes, strips] = [add(box, "div", "views"), add(box, "div", "strips")];
  const all = [0, 1].map((view) => scenePainter(scenes, clip, views, view));
  // The senses come last, because their number varies and a pair's other strips should line up.
  const [joints, ...others] = clip.charts.map((chart) => [chart.title, 27, chart.lanes.map((lane) => laneRow(clip, lane))]);
  const spikes = clip.raster && [clip.raster.title, 27, clip.raster.groups.map((group) => rasterRow(clip.raster, group))];
  for (const strip of [joints, spikes, ...others.reverse()]) {
    if (strip) all.push(stripPainter(strips, clip, ...strip));
  }
  return all;
}

function paint() {
  // A long block has frames of only some steps, and the clock must name the one that is shown.
  step -= step % Math.max(...showing.clips.map((clip) => clip.stride));
  scrubber.value = step;
  clock.textContent = `${(step * showing.clips[0].step_s).toFixed(2)} s · step ${step}`;
  painters.forEach((painter) => painter());
}

function setPlaying(from) {
  playing = from;
  play.textContent = playing ? "Pause" : "Play";
}

function seek(target) {
  setPlaying(null);
  step = Math.max(0, Math.min(Number(scrubber.max), Math.round(target)));
  paint();
}

function start() {
  const from = { step: step >= scrubber.max ? 0 : step, time: performance.now() };
  const advance = () => {
    if (playing !== from) return;
    const elapsed = (performance.now() - from.time) / 1000;
    step = Math.min(Number(scrubber.max), from.step + Math.floor(elapsed / showing.clips[0].step_s));
    paint();
    if (step >= scrubber.max) setPlaying(null);
    else requestAnimationFrame(advance);
  };
  setPlaying(from);
  advance();
}

async function show(index) {
  chosen = index;
  const views = await Promise.all(data.showings[index].clips.map(unpackMarks));
  if (chosen !== index) return;
  showing = data.showings[index];
  choices.querySelectorAll("button").forEach((button, at) => button.setAttribute("aria-pressed", at === index));
  note.textContent = `${showing.note} ${[...new Set(showing.clips.map((clip) => clip.grid))].join(" ")}`;
  clips.replaceChildren();
  clips.className = showing.clips.length > 1 ? "pair" : "";
  scrubber.max = Math.max(...showing.clips.map((clip) => clip.steps)) - 1;
  scrubber.step = Math.max(...showing.clips.map((clip) => clip.stride));
  painters = showing.clips.flatMap((clip, at) => clipPainters(clip, views[at]));
  // Halfway through, a still picture says more than the body's first drop does.
  seek(showing.mark ?? scrubber.max / 2);
}

let row;
data.showings.forEach(({ group, label }, index) => {
  if (group !== data.showings[index - 1]?.group) add((row = add(choices, "div", "choice")), "span", "", group);
  add(row, "button", "", label).addEventListener("click", () => show(index));
});
for (const button of document.querySelectorAll("[data-showing]")) {
  button.addEventListener("click", () => {
    show(Number(button.dataset.showing));
    document.getElementById("watch").scrollIntoView();
  });
}
play.addEventListener("click", () => (playing ? setPlaying(null) : start()));
scrubber.addEventListener("input", () => seek(Number(scrubber.value)));
window.addEventListener("resize", () => showing && paint());
// The richest of the usual situations, if the run has it.
show(Math.max(0, data.showings.findIndex(({ label }) => label === "mixed")));
