// The forms that start an episode of a challenge: one for code, and one for typed answers.
import { useDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { count } from '../ui/format';
import { Card } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { answerJson, type Question } from './questions';
import { greatestPrice, StartFooter, useStart } from './start';
import type { Challenge } from './types';

/** The editor has the rest. */
const PREVIEW_CHARACTERS = 1000;

const preview = (text: string): string =>
  (text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text);

/** Also what only looks empty, as the server has it. */
const isBlank = (text: string): boolean => !/[^\s\u200b-\u200d]/.test(text);

const unlessHidden = (text: (task: Question) => string) => (task: Question) =>
  (task.hidden ? <span class="unavailable">hidden</span> : <pre>{text(task)}</pre>);

const NAME: Column<Question> = { title: 'Task', kind: 'text', cell: (task) => task.name };

const COLUMNS: Column<Question>[] = [
  NAME,
  { title: 'Given', kind: 'text', cell: unlessHidden((task) => preview(task.given)) },
  { title: 'Expected', kind: 'text', cell: unlessHidden((task) => preview(task.expected)) },
];

interface Props {
  challenge: Challenge;
  questions: Question[];
}

export function CodeForm({ challenge, questions }: Props) {
  const { name, runtime, max_price_micros: price } = challenge;
  const languages = [...new Set([runtime ?? '', ...Array.isArray(challenge.languages) ? challenge.languages : []])];
  const [code, setCode] = useDraft(`challenge.code.${name}`, '');
  const [chosen, setChosen] = useDraft(`challenge.language.${name}`, '');
  const language = chosen !== runtime && languages.includes(chosen) ? chosen : undefined;
  const [action, start] = useStart(`challenge.${name}`, () => {
    if (isBlank(code)) throw new Error('There is no code to run. Write some first.');
    return JSON.stringify({ challenge: name, code, language });
  });
  const hint = challenge.function ? `Define ${challenge.function}.` : 'It runs once for each task.';
  return (
    <>
      <Card title="Your code" flush class="answer" actions={languages.length > 1 && (
        <select aria-label="Language" value={language ?? runtime ?? ''}
          onChange={(event) => setChosen(event.currentTarget.value)}>
          {languages.map((each) => <option>{each}</option>)}
        </select>
      )}>
        <Editor label="Code" language={language ?? runtime ?? ''} hint={hint} value={code} onChange={setCode}
          onRun={start} />
        <StartFooter action={action} disabled={!challenge.available && !language} onStart={start}>
          {greatestPrice(price)}
        </StartFooter>
      </Card>
      <Card title="Tasks" flush><Table label="Tasks" columns={COLUMNS} rows={questions} /></Card>
    </>
  );
}

export function AnswersForm({ challenge: { name, available }, questions }: Props) {
  const [texts, setTexts] = useDraft<Record<string, string>>(`challenge.answers.${name}`, {});
  const textOf = (task: Question): string => texts[task.key] ?? '';
  const answered = questions.filter((task) => !isBlank(textOf(task))).length;
  const [action, start] = useStart(`challenge.${name}`, () => {
    if (!answered) throw new Error('There is no answer yet. Type one first.');
    const answers = questions.map((task) => answerJson(task, textOf(task)));
    return `{"challenge": ${JSON.stringify(name)}, "answers": [${answers.join()}]}`;
  });
  const field = (task: Question) => (
    <textarea aria-label={`Task ${task.name}`} rows={1} value={textOf(task)}
      onInput={(event) => setTexts({ ...texts, [task.key]: event.currentTarget.value })} />
  );
  const columns: Column<Question>[] = [
    NAME,
    { title: 'Given', kind: 'text', cell: unlessHidden((task) => task.given) },
    { title: 'Answer', cell: field },
  ];
  return (
    <Card title="Your answers" flush class="typed-answers">
      <Table label="Your answers" columns={columns} rows={questions} />
      <StartFooter action={action} disabled={!available} onStart={start}>
        {count(answered)} of {count(questions.length)} answered. It is free.
      </StartFooter>
    </Card>
  );
}
