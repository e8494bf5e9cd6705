// Plays the tape on standard input through the controller's WebAssembly build.
import { readFileSync } from "node:fs";

const tape = readFileSync(0);
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const { memory, room, answer } = instance.exports;

const place = room(tape.length);
new Uint8Array(memory.buffer, place).set(tape);
const start = answer();
const text = new Uint8Array(memory.buffer, start);
process.stdout.write(text.slice(0, text.indexOf(0)));
