// A challenge's JSON, changed as text. Parsing all of it would lose NaN, and the order of keys such as "2" and "1".
import { parseExact } from '../api/json';
import type { Row } from '../datasets/api';
import { changesOf, type Control, DECIMAL, subjectOf, TEXT, within, WORD } from '../datasets/edit/changes';
import {
  CASE_TEXTS, caseOf, type Item, itemsOf, JUDGING, kindOf, type Problem, type ProblemEdits,
} from '../datasets/edit/problem';
import { membersOf, partsOf, withoutInfinities } from './json-text';

const CONTROLS: Control[] = [
  { name: 'title', label: 'Title', form: TEXT },
  { name: 'runtime', label: 'Runtime', form: WORD, hint: 'A language, or none to compare typed answers.' },
  { name: 'task_seconds', label: 'Time limit (s)', form: DECIMAL, hint: 'Of each task.' },
  { name: 'pass_score', label: 'Score to pass', form: DECIMAL, hint: 'From 0 to 1. It is 1 by default.' },
  ...JUDGING,
];

const lines = (members: Map<string, string>): string[] =>
  [...members].map(([name, json]) => `${JSON.stringify(name)}: ${json}`);

export interface Definition {
  members: Map<string, string>;
  /** The JSON of each. */
  tasks: string[];
  /** As the controls take it. */
  problem: Problem & { cases: Row[] };
}

/** The controls show a value that cannot be parsed exactly as they do one that the server left out: on request. */
function rowOf(task: string): Row {
  const inexact = [...membersOf(task)]
    .filter(([name, json]) => ['args', 'expected'].includes(name) && json !== withoutInfinities(json));
  const row = parseExact(withoutInfinities(task)) as Row;
  return inexact.length ? { ...row, omitted: Object.fromEntries(inexact.map(([name, json]) => [name, json.length])) }
    : row;
}

/** Throws if the form cannot hold it. */
export function definitionOf(text: string): Definition {
  const row = within('This is not JSON', () => parseExact(withoutInfinities(text))) as Row;
  const members = /^\s*\{/.test(text) ? membersOf(text) : undefined;
  const list = members?.get('tasks') ?? '';
  const tasks = partsOf(list);
  if (!members || !list.startsWith('[') || !tasks.every((task) => task.startsWith('{'))) {
    throw new Error('A challenge is a JSON object whose `tasks` is a list of objects.');
  }
  return { members, tasks, problem: { ...subjectOf(row, CONTROLS, ['tasks']), cases: tasks.map(rowOf) } };
}

export const memberOfTask = ({ tasks }: Definition, at: number, name: string): string =>
  membersOf(tasks[at] ?? '{}').get(name) ?? '';

/** A change to null takes the member away, unless it is one of `kept`. */
function changed(members: Map<string, string>, changes: Map<string, string>, kept: string[] = []): Map<string, string> {
  return new Map([...new Map([...members, ...changes])]
    .filter(([name]) => changes.get(name) !== 'null' || kept.includes(name)));
}

function taskJson({ problem, tasks }: Definition, item: Item): string {
  const stored = tasks[item.from ?? -1];
  const texts = CASE_TEXTS[kindOf(problem, item)];
  const changes = changesOf(caseOf(problem, item), item);
  for (const { name, label, form } of stored ? [] : texts) {
    if (!changes.has(name)) changes.set(name, within(label, () => form.json('')));
  }
  return `{${lines(changed(membersOf(stored ?? '{}'), changes, texts.map(({ name }) => name))).join(', ')}}`;
}

/** With the edits made, a member or a task to a line. Throws a mistake with its place. */
export function definitionText(definition: Definition, edits: ProblemEdits): string {
  const { members, problem } = definition;
  const tasks = itemsOf(problem.cases, edits.cases)
    .map((item, at) => `\n    ${within(`Task ${at + 1}`, () => taskJson(definition, item))}`);
  const all = changed(members, changesOf(problem, edits)).set('tasks', `[${tasks.join(',')}\n  ]`);
  return `{\n  ${lines(all).join(',\n  ')}\n}\n`;
}
