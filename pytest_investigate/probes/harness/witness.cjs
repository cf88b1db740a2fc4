// Run a JavaScript witness as a CommonJS module in the root, and leave a mark if it ran to its end.
// Arguments: the script and the mark's path.
const { writeFileSync } = require("fs");
const Module = require("module");
const { join } = require("path");
const { Script } = require("vm");

const [script, mark] = process.argv.splice(1);
const file = join(process.cwd(), "witness.cjs");
const exit = process.exit.bind(process);
let finished = false;

function fail(error) {
  finished = false;
  console.error(error);
  exit(1);
}

function calledByScript() {
  const frames = new Error().stack.split("\n").slice(3);
  return (frames.find((frame) => !frame.includes("node:")) || "").includes("witness.cjs");
}

// A handler of the code under test might swallow an error. One of the script's own is there on purpose.
for (const event of ["uncaughtException", "unhandledRejection"]) {
  const own = new Set();
  process.on(event, (error) => process.listeners(event).some((each) => own.has(each)) || fail(error));
  process.on("newListener", (name, listener) => name === event && calledByScript() && own.add(listener));
}
process.on("exit", () => finished && writeFileSync(mark, ""));
process.exit = (...code) => {
  // An exit from inside the code under test has skipped the rest of the script.
  finished = calledByScript();
  exit(...code);
};

function body() {
  try {
    new Script(script);
    return script;
  } catch {
    return `(async () => {${script}\n})()`; // It has `await` or `return` at the top.
  }
}

// `eval` gives the value of the last statement. If that is a promise that never settles, Node just exits 0.
const witness = new Module(file);
witness.filename = file;
witness.paths = Module._nodeModulePaths(process.cwd());
process.mainModule = witness;
process.argv.push(file);
process.execArgv.length = 0;
const source = JSON.stringify(`${body()}\n//# sourceURL=witness.cjs`);
Promise.resolve(witness._compile(`return eval(${source});`, file)).then(() => (finished = true), fail);
