// Replays actions through MuJoCo's own WebAssembly build, and prints the trajectory's fingerprint.
// Standard input: { model, start, actions } as JSON.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import loadMujoco from "@mujoco/mujoco";

const { model: xml, start, actions } = JSON.parse(readFileSync(0, "utf8"));
const mujoco = await loadMujoco();
const model = mujoco.MjModel.from_xml_string(xml);
const data = new mujoco.MjData(model);
const hash = createHash("sha256");

data.qpos.set(start);
for (const action of actions) {
  hash.update(Float64Array.from([...data.qpos, ...data.qvel, ...action]));
  data.ctrl.set(action);
  for (let substep = 0; substep < 4; substep++) mujoco.mj_step(model, data);
}
console.log(hash.digest("hex"));
