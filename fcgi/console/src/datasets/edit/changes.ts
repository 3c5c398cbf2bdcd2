// What a form has changed. Only that is sent, so whatever it does not know, or cannot show exactly, stays as stored.
import { parseExact } from '../../api/json';
import { decimalText, readDecimal, type Reading, readWhole } from '../../ui/typed';
import type { Row } from '../api';

/** How a member of a row is shown as text, and how text becomes JSON again. */
export interface Form {
  /** Undefined for a value that the control cannot hold, which is then edited as JSON. */
  show: (value: unknown) => string | undefined;
  /** Throws what is wrong with the text. */
  json: (text: string) => string;
  /** For a number's field. */
  read?: (text: string) => Reading<unknown>;
}

export interface Control {
  name: string;
  label: string;
  form: Form;
  hint?: string;
  /** With either of these it has several lines. */
  lines?: number;
  code?: boolean;
  /** Each value, with its name. */
  choices?: Record<string, string>;
}

/** Typed text by member, and the JSON of the members that have no control. */
export interface Edits {
  fields: Record<string, string>;
  rest?: string;
}

/** A stored object, the controls that suit it, and what is not to be shown as JSON either. */
export interface Subject {
  row: Row;
  controls: Control[];
  reserved: string[];
  /** The sizes of the members that the server has left out. */
  omitted: Record<string, number | undefined>;
}

const isNumber = (value: unknown): value is number => typeof value === 'number' || value instanceof Number;
const showText = (value: unknown) => (typeof value === 'string' ? value : undefined);

export const TEXT: Form = { show: showText, json: (text) => JSON.stringify(text) };

/** Empty is none. */
export const WORD: Form = { show: showText, json: (text) => JSON.stringify(text.trim() || null) };

/** A table's cell may have it as 1 or "yes". */
export const FLAG: Form = {
  show: (value) => (/^"?(1|t|y|on)/i.test(JSON.stringify(value)) ? 'true' : ''), json: (text) => text || 'false',
};

/** It is sent as it was typed, since parsing would reorder keys such as "2" and "1". */
export const JSON_VALUE: Form = {
  show: (value) => JSON.stringify(value),
  json: (text) => {
    try {
      JSON.parse(text.replace(/\b(NaN|Infinity)\b/g, '0'));
    } catch {
      throw new Error('This is not JSON. Text needs double quotes, and True and None are true and null.');
    }
    return text;
  },
};

const numeric = (read: (text: string) => Reading<number | bigint>, write: (value: number) => string): Form => ({
  read,
  show: (value) => (isNumber(value) && Number(read(write(value)).value) === Number(value) ? write(value) : undefined),
  json: (text) => {
    const { value, error } = read(text);
    if (error) throw new Error(error);
    return String(value ?? null);
  },
});

export const DECIMAL = numeric(readDecimal, (value) => decimalText(Number(value)));
export const WHOLE = numeric(readWhole, String);
export const TOLERANCE = numeric(
  (text) => (/^\s*\d*\.?\d+e-?\d{1,2}\s*$/i.test(text) ? { value: Number(text) } : readDecimal(text)), String);

const has = (row: Row, name: string): boolean => Object.hasOwn(row, name);

export function subjectOf(row: Row, controls: Control[], reserved: string[], omitted: unknown = {}): Subject {
  const suits = ({ name, form }: Control) => (row[name] ?? null) === null || form.show(row[name]) !== undefined;
  return { row, controls: controls.filter(suits), reserved, omitted: { ...omitted as Subject['omitted'] } };
}

const storedText = ({ row }: Subject, { name, form }: Control): string =>
  (has(row, name) ? form.show(row[name]) ?? '' : '');

/** Undefined for a member that was left out, until it is replaced. */
export function textOf(subject: Subject, edits: Edits, control: Control): string | undefined {
  if (has(edits.fields, control.name)) return edits.fields[control.name];
  return has(subject.omitted, control.name) ? undefined : storedText(subject, control);
}

const restOf = ({ row, controls, reserved }: Subject): Row => Object.fromEntries(Object.entries(row)
  .filter(([name]) => !reserved.includes(name) && controls.every((control) => control.name !== name)));

export const restText = (subject: Subject, edits: Edits): string =>
  edits.rest ?? JSON.stringify(restOf(subject), null, 2);

/** Puts the place of a mistake before its message. */
export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Error(`${place}: ${(error as Error).message}`, { cause: error });
  }
}

function restChanges(subject: Subject, edits: Edits): [string, string][] {
  if (edits.rest === undefined) return [];
  const before = restOf(subject);
  const after = parseExact(edits.rest.trim() || '{}') as Row | null;
  if (!after || Object.getPrototypeOf(after) !== Object.prototype) throw new Error('This must be a JSON object.');
  const isTaken = (name: string) => subject.reserved.includes(name)
    || subject.controls.some((control) => control.name === name && textOf(subject, edits, control) !== '');
  const taken = Object.keys(after).find(isTaken);
  if (taken !== undefined) throw new Error(`\`${taken}\` is set elsewhere on this page.`);
  const json = (row: Row, name: string) => JSON.stringify(has(row, name) ? row[name] : null);
  return Object.keys({ ...before, ...after }).filter((name) => json(before, name) !== json(after, name))
    .map((name) => [name, json(after, name)]);
}

/** The JSON of each member that has changed; null for one that has gone. */
export function changesOf(subject: Subject, edits: Edits): Map<string, string> {
  const changes = new Map<string, string>();
  for (const control of subject.controls) {
    const text = textOf(subject, edits, control);
    if (text === undefined || (text === storedText(subject, control) && !has(subject.omitted, control.name))) continue;
    changes.set(control.name, within(control.label, () => control.form.json(text)));
  }
  return new Map([...changes, ...within('Other fields', () => restChanges(subject, edits))]);
}

export const objectJson = (members: Iterable<[string, string]>): string =>
  `{${[...members].map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(',')}}`;
