// The parts of a problem that have controls, and the request that stores what was changed.
import type { Row } from '../api';
import {
  changesOf, type Control, DECIMAL, type Edits, FLAG, JSON_VALUE, objectJson, type Subject, subjectOf, TEXT, textOf,
  TOLERANCE, WHOLE, within, WORD,
} from './changes';

export type Kind = 'stdin' | 'function' | 'assertion';

/** A case or a solution: the stored one at `from`, or else a new one. */
export interface Item extends Edits {
  from?: number;
  kind?: Kind;
}

/** Untouched stored items go as a range, without its end, so that the draft of a long list is short. */
export type Packed = (Item | [start: number, end: number])[];

export interface ProblemEdits extends Edits {
  /** Of the stored problem that they were made to. */
  version?: string;
  id?: string;
  cases?: Packed;
  solutions?: Packed;
}

/** What a problem and a challenge both have. */
export const JUDGING: Control[] = [
  { name: 'function', label: 'Function', form: WORD, hint: 'What function cases call.' },
  { name: 'memory_limit_MB', label: 'Memory limit (MiB)', form: WHOLE },
  { name: 'environment', label: 'Environment', form: WORD },
  {
    name: 'compare',
    label: 'Comparison',
    form: WORD,
    choices: {
      '': 'The default, by lines', 'lines': 'By lines', 'tokens': 'By words', 'exact': 'Exact',
      'unordered': 'In any order',
    },
  },
  { name: 'tolerance', label: 'Tolerance', form: TOLERANCE, hint: 'Of decimal numbers, such as 1e-6.' },
  { name: 'ignore_case', label: 'Ignore letter case', form: FLAG },
];

const PROBLEM: Control[] = [
  { name: 'prompt', label: 'Prompt', form: TEXT, lines: 6 },
  { name: 'language', label: 'Language', form: WORD, hint: 'Of an answer that names none. Python by default.' },
  { name: 'timeout', label: 'Time limit (s)', form: DECIMAL, hint: 'Of each case.' },
  ...JUDGING,
];

/** The short way to give one right solution. It is shown where a problem has it. */
const ONE_SOLUTION: Control = { name: 'solution', label: 'Solution', form: TEXT, code: true };

export const HIDDEN: Control = { name: 'hidden', label: 'Hidden', form: FLAG };
export const WEIGHT: Control = { name: 'weight', label: 'Weight', form: DECIMAL, hint: 'It is 1 by default.' };

/** The texts of each kind of case, its input first. */
export const CASE_TEXTS: Record<Kind, Control[]> = {
  stdin: [
    { name: 'stdin', label: 'Standard input', form: TEXT, lines: 4 },
    { name: 'expected', label: 'Expected output', form: TEXT, lines: 4 },
  ],
  function: [
    { name: 'args', label: 'Arguments', form: JSON_VALUE, lines: 3, hint: 'A JSON array, such as [1, "two"].' },
    { name: 'expected', label: 'Expected result', form: JSON_VALUE, lines: 3, hint: 'As JSON.' },
  ],
  assertion: [{ name: 'test', label: 'Assertions', form: TEXT, code: true }],
};

const SOLUTION: Control[] = [
  { name: 'code', label: 'Code', form: TEXT, code: true },
  { name: 'name', label: 'Name', form: WORD },
  { name: 'language', label: 'Its language', form: WORD },
  {
    name: 'expect',
    label: 'Should be',
    form: WORD,
    choices: {
      '': 'Accepted, by default', 'accepted': 'Accepted', 'rejected': 'Rejected in any way', 'partial': 'Partly right',
      'wrong_answer': 'A wrong answer', 'runtime_error': 'A runtime error', 'timeout': 'A timeout',
    },
  },
];

const isRow = (value: unknown): value is Row => !!value && Object.getPrototypeOf(value) === Object.prototype;

/** Undefined where it is no list of objects, which leaves it to the JSON. */
function listOf(row: Row, name: 'cases' | 'solutions'): Row[] | undefined {
  const list = row[name] ?? [];
  const isLeftOut = isRow(row.$omitted) && name in row.$omitted;
  return Array.isArray(list) && list.every(isRow) && !isLeftOut ? list : undefined;
}

export interface Problem extends Subject {
  cases?: Row[];
  solutions?: Row[];
}

/** In another layout than Proctor's own, each column of text gets a control. */
export function problemOf(row: Row, isNative: boolean): Problem {
  const idColumn = ['id', 'task_id', 'name'].find((name) => (row[name] ?? null) !== null) ?? 'id';
  const reserved = [idColumn, 'from', '$version', '$omitted'];
  if (!isNative) {
    const controls = Object.keys(row).filter((name) => typeof row[name] === 'string' && !reserved.includes(name))
      .map((name) => ({ name, label: name, form: TEXT, lines: 1 }));
    return subjectOf(row, controls, reserved, row.$omitted);
  }
  // A repository's task has `tests` in their place.
  const cases = row.tests && !row.cases ? undefined : listOf(row, 'cases');
  const solutions = listOf(row, 'solutions');
  reserved.push(...(cases ? ['cases'] : []), ...(solutions ? ['solutions'] : []));
  return {
    ...subjectOf(row, row.solution ? [...PROBLEM, ONE_SOLUTION] : PROBLEM, reserved, row.$omitted), cases, solutions,
  };
}

export const itemsOf = (stored: Row[], edited: Packed = [[0, stored.length]]): Item[] => edited
  .flatMap((entry): Item[] => (Array.isArray(entry)
    ? stored.slice(...entry).map((_, at) => ({ from: entry[0] + at, fields: {} })) : [entry]))
  .filter(({ from }) => from === undefined || from < stored.length);

export function packed(items: Item[]): Packed {
  const entries: Packed = [];
  for (const item of items) {
    const { from, rest, fields } = item;
    const last = entries.at(-1);
    if (from === undefined || rest !== undefined || Object.keys(fields).length) entries.push(item);
    else if (Array.isArray(last) && last[1] === from) last[1]++;
    else entries.push([from, from + 1]);
  }
  return entries;
}

export function kindOf(problem: Problem, { from, kind = 'stdin' }: Item): Kind {
  const row = problem.cases?.[from ?? -1];
  if (!row) return kind;
  // A table of mixed cases gives each the other kinds' members too, as null.
  const has = (name: string) => (row[name] ?? null) !== null || (isRow(row.omitted) && name in row.omitted
    && row.omitted[name] !== 0);
  if (has('args')) return 'function';
  return has('test') ? 'assertion' : 'stdin';
}

export function caseOf(problem: Problem, item: Item): Subject {
  const row = problem.cases?.[item.from ?? -1] ?? {};
  const kind = kindOf(problem, item);
  const subject = subjectOf(row, [...CASE_TEXTS[kind], WEIGHT, HIDDEN], ['omitted', '$from'], row.omitted);
  // JavaScript has sorted such keys, and to a function their order may matter. The server still has it.
  for (const { name } of kind === 'function' ? CASE_TEXTS.function : []) {
    const json = JSON.stringify(row[name] ?? null);
    if (/[{,]"\d+":/.test(json)) subject.omitted[name] = json.length;
  }
  return subject;
}

export const solutionOf = (problem: Problem, { from }: Item): Subject =>
  subjectOf(problem.solutions?.[from ?? -1] ?? {}, SOLUTION, []);

function caseJson(problem: Problem, item: Item): string {
  const subject = caseOf(problem, item);
  const first: [string, string][] = item.from === undefined
    ? CASE_TEXTS[kindOf(problem, item)].map((control) =>
      [control.name, within(control.label, () => control.form.json(textOf(subject, item, control) ?? ''))])
    : [['$from', String(item.from)]];
  return objectJson(new Map([...first, ...changesOf(subject, item)]));
}

function solutionJson(problem: Problem, item: Item): string {
  const subject = solutionOf(problem, item);
  const members = new Map(Object.entries({ code: '', ...subject.row })
    .map(([name, value]) => [name, JSON.stringify(value)]));
  changesOf(subject, item).forEach((json, name) => (json === 'null' ? members.delete(name) : members.set(name, json)));
  return objectJson(members);
}

/** The body of a PUT. Throws a mistake with its place. */
export function requestOf(problem: Problem, edits: ProblemEdits, from?: object): string {
  const members = changesOf(problem, edits);
  const add = (name: 'cases' | 'solutions', noun: string, json: typeof caseJson): void => {
    const [stored, edited] = [problem[name], edits[name]];
    if (!stored || !edited) return;
    const items = itemsOf(stored, edited).map((item, at) => within(`${noun} ${at + 1}`, () => json(problem, item)));
    members.set(name, `[${items.join(',')}]`);
  };
  add('cases', 'Case', caseJson);
  add('solutions', 'Solution', solutionJson);
  if (members.get('cases') === '[]' && members.has('tests') && !from) members.delete('cases');
  if (from) members.set('from', JSON.stringify(from));
  return objectJson(members);
}
