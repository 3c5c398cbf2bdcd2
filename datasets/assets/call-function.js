// One function case in JavaScript; proctor_guard/program.py is its Python twin. Standard input holds three
// length-prefixed fields, and the report is the result's JSON, or "!" and the reason that it has none.
'use strict';
const fs = require('fs');
const { createRequire } = require('module');
const vm = require('vm');

const SOURCE = '/work/solution.js';
const REPORT = '/work/.proctor-report';

function readFields() {
  const input = fs.readFileSync(0);
  const fields = [];
  for (let at = 0; at < input.length;) {
    const start = input.indexOf('\n', at) + 1;
    at = start + Number(input.toString('latin1', at, start));
    fields.push(input.toString('utf8', start, at));
  }
  return fields;
}

// Runs the program as a CommonJS module, with a last line that can see its top-level names.
function findFunction(name) {
  const source = fs.readFileSync(SOURCE, 'utf8').replace(/^#!.*/, '');
  const module = { exports: {} };
  const run = vm.compileFunction(`${source}\n;return function () { return eval(arguments[0]); };`,
    ['exports', 'require', 'module', '__filename', '__dirname'], { filename: SOURCE });
  const evaluate = run.call(module.exports, module.exports, createRequire(SOURCE), module, SOURCE, '/work');
  const declared = (identifier) => {
    try {
      return evaluate(identifier);
    } catch {
      return undefined;
    }
  };
  const exported = module.exports;
  const Solution = declared('Solution') ?? exported?.Solution;
  if (typeof Solution?.prototype?.[name] === 'function') {
    const instance = new Solution();
    return instance[name].bind(instance);
  }
  const found = [Solution?.[name]?.bind?.(Solution), exported?.[name], declared(name), exported]
    .find((candidate) => typeof candidate === 'function');
  if (!found) throw new ReferenceError(`the program defines neither ${name} nor Solution.${name}`);
  return found;
}

// JSON.stringify would turn NaN into null and a Set into {}, and refuses a BigInt.
function toJson(value) {
  if (value === undefined || value === null) return 'null';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return JSON.stringify(value);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${Array.from(value, toJson).join()}]`;
  if (typeof value.toJSON === 'function') return toJson(value.toJSON());
  if (value instanceof Map) return toJson(Object.fromEntries(value));
  if (Object.prototype.toString.call(value) !== '[object Object]') throw new TypeError(`${String(value)} has no JSON form`);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`).join()}}`;
}

async function main() {
  const [, name, argumentsJson] = readFields();
  const result = await findFunction(name)(...JSON.parse(argumentsJson));
  let report;
  try {
    report = toJson(result);
  } catch (error) {
    report = `!the result is not JSON: ${error.message}`;
  }
  fs.writeFileSync(REPORT, report);
  process.stdout.write('', () => process.stderr.write('', () => process.exit(0)));
}

main();
