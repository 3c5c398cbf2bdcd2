// A file of completions, in the layouts that `proctor eval` takes.
import { Exact, parseExact } from '../api/json';
import { STRING, withoutInfinities } from './json-text';

export interface Completions {
  items: { id: unknown; completion: string }[];
  /** They are whole programs, rather than what continues a prompt. */
  whole: boolean;
}

const MOST_FILE_MIB = 256;
const ID_FIELDS = ['task_id', 'question_id', 'instance_id', 'id'];

/** The first that a row has is judged. */
const ANSWER_FIELDS = [
  { name: 'model_patch', whole: true, mayBeNull: true },
  { name: 'solution', whole: true },
  { name: 'completion', whole: false },
  { name: 'code_list', whole: true, isList: true },
  { name: 'output_list', whole: true, isList: true },
];

type Row = Record<string, unknown>;

/** Each object's text and first line: they may be one to a line, in an array, or pretty-printed one after another. */
function* objectsIn(text: string): Generator<[string, number]> {
  let [depth, start, line, firstLine] = [0, 0, 1, 1];
  for (const { 0: token, index } of text.matchAll(new RegExp(`${STRING}|[{}\\n]|[^\\s{}[\\],"]+`, 'g'))) {
    if (token === '\n') {
      line += 1;
    } else if (token === '{') {
      if (!depth++) [start, firstLine] = [index, line];
    } else if (!depth && !token.startsWith('```')) {
      throw new Error(`Line ${line} is not a JSON object such as \`{"task_id": …, "completion": …}\`.`);
    } else if (token === '}' && !--depth) {
      yield [text.slice(start, index + 1), firstLine];
    }
  }
  if (depth) throw new Error(`Line ${firstLine} is cut short: its object does not end.`);
}

function addRow(row: Row, into: Completions): void {
  const id = ID_FIELDS.map((name) => row[name]).find((value) => value !== undefined && value !== null);
  if (typeof id !== 'string' && typeof id !== 'number' && !(id instanceof Exact)) {
    throw new Error('it needs a `task_id` or an `id`, which is a string or a whole number');
  }
  const field = ANSWER_FIELDS.find(({ name, mayBeNull }) => name in row && (row[name] !== null || mayBeNull));
  if (!field) throw new Error('it has no `completion`, `solution` or `code_list`, or has null there');
  const texts = field.isList ? row[field.name] : [row[field.name]];
  if (!Array.isArray(texts) || !texts.length || texts.some((each) => each !== null && typeof each !== 'string')) {
    throw new Error(`\`${field.name}\` must be a ${field.isList ? 'list of at least one string' : 'string'}`);
  }
  // A null is a generation that failed, which counts against the model.
  for (const each of texts as (string | null)[]) into.items.push({ id, completion: each ?? '' });
  into.whole &&= field.whole;
}

/** An object may also hold the rows: as the API's own `completions`, or by their ids, as SWE-agent writes them. */
function rowsOf(object: Row): Row[] {
  const isRow = (value: unknown): value is Row => typeof value === 'object' && value !== null;
  const members = Object.entries(object);
  if (Array.isArray(object.completions) && object.completions.every(isRow)) return object.completions;
  return members.length && members.every(([, row]) => isRow(row) && 'model_patch' in row)
    ? members.map(([id, row]) => ({ instance_id: id, ...row as Row })) : [object];
}

/** Throws an Error that names the line and the cause. */
export function readCompletions(text: string): Completions {
  const completions = { items: [], whole: true };
  for (const [object, line] of objectsIn(text)) {
    try {
      rowsOf(parseExact(withoutInfinities(object)) as Row).forEach((row) => addRow(row, completions));
    } catch (error) {
      const cause = error instanceof SyntaxError ? `it is not valid JSON (${error.message})` : (error as Error).message;
      throw new Error(`Line ${line}: ${cause}.`, { cause: error });
    }
  }
  return completions;
}

/** Plain or gzip; UTF-8, or UTF-16 with its byte-order mark, as PowerShell's `>` writes it. */
export async function textOf(file: Blob): Promise<string> {
  const mark = async (blob: Blob) => new Uint8Array(await blob.slice(0, 2).arrayBuffer()).join();
  const content = await mark(file) !== '31,139' ? file
    : await new Response(file.stream().pipeThrough(new DecompressionStream('gzip'))).blob().catch(() => {
      throw new Error('The file\'s compression is damaged, or it is cut short.');
    });
  if (content.size > MOST_FILE_MIB << 20) throw new Error(`The file holds more than ${MOST_FILE_MIB} MiB.`);
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[await mark(content)] ?? 'utf-8';
  const bytes = await content.arrayBuffer();
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error('The file is not text in UTF-8. It should be JSON or JSON Lines.');
  }
}
