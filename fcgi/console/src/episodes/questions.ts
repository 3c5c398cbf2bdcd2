// A challenge's tasks as they were written, for showing and answering. The parsed reply has null in place of NaN.
import { membersOf, partsOf, withoutInfinities } from './json-text';

export interface Question {
  name: string;
  /** Of its answer's draft: by its id, so that an answer stays with its question when the challenge is edited. */
  key: string;
  hidden: boolean;
  /** Its answer is a JSON value, and not text. */
  isCall: boolean;
  given: string;
  expected: string;
}

const shown = (json = ''): string => (json.startsWith('"') ? JSON.parse(json) as string : json);

function questionOf(task: string, at: number): Question {
  const members = membersOf(task);
  const first = (...names: string[]) => names.map((name) => members.get(name)).find((json) => json && json !== 'null');
  const id = first('id');
  const name = id ? shown(id) : String(at);
  const isCall = !!first('args');
  return {
    name,
    key: `${id ? 'id' : 'at'} ${name}`,
    // The server takes all of these for false.
    hidden: !/^(false|f|no|n|off|0|0\.0|)$/i.test(shown(first('hidden'))),
    isCall,
    // `input` is a model-only challenge's question, in a form of its author's own.
    given: shown(first('test', 'args', 'stdin', 'input')),
    // To a function, "1" is not 1.
    expected: isCall ? members.get('expected') ?? '' : shown(first('expected')),
  };
}

export const questionsOf = (definition: string): Question[] =>
  partsOf(membersOf(definition).get('tasks') ?? '').map(questionOf);

/** What was typed, as JSON. A function's result that is not JSON is taken for a string. */
export function answerJson({ isCall }: Question, text: string): string {
  try {
    JSON.parse(withoutInfinities(text));
    if (isCall) return text;
  } catch {
    // It is text.
  }
  return JSON.stringify(text);
}
