// Runs a query on RSP-JS. It reads {query, events} and prints, as its last line, each window's rows.
// Its argument is the folder in which rsp-js is installed.
"use strict";

const load = require("node:module").createRequire(`${process.argv[2]}/`);
const { RSPEngine } = load("rsp-js");
const { namedNode, literal, quad } = load("n3").DataFactory;

const { query, events } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const engine = new RSPEngine(query);

// Its output does not say which window a row is of, so each evaluation's rows are taken as they come.
const windows = [];
const execute = engine.r2r.execute.bind(engine.r2r);
engine.r2r.execute = async (content) => {
  const rows = [];
  windows.push(rows);
  const bindings = await execute(content);
  bindings.on("data", (row) => {
    rows.push(Object.fromEntries([...row].map(([name, term]) => [name.value, term.value])));
  });
  return bindings;
};
engine.register();

const name = (local) => namedNode(`urn:x:${local}`);
const integer = namedNode("http://www.w3.org/2001/XMLSchema#integer");
for (const { time, n, robot, speed } of events) {
  for (const [property, value] of [["robot", name(`r${robot}`)], ["speed", literal(`${speed}`, integer)]]) {
    engine.getStream("urn:x:s").add(quad(name(`o${n}`), name(property), value, name("w")), time);
  }
}
process.once("beforeExit", () => console.log(JSON.stringify(windows)));
