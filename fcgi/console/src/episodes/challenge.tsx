// A challenge, and the form that starts an episode of it.
import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useLoad } from '../api/hooks';
import { parseExact } from '../api/json';
import { href, navigate } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { useDraft, writeDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { Loaded, Notice } from '../ui/feedback';
import { literal } from '../ui/format';
import { Card, Field, Page } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { EditChallengePage, NEW, NewChallengePage, warningsDraft } from './edit';
import { ChallengeFacts, isModelOnly } from './facts';
import { greatestPrice, StartFooter, useStart } from './start';
import type { Challenge, ChallengeTask } from './types';

/** The editor has the rest. */
const PREVIEW_CHARACTERS = 1000;

const question = (task: ChallengeTask): string => literal(task.test ?? task.args ?? task.stdin ?? task.input ?? '');

const nameOf = (task: ChallengeTask, index: number): string => String(task.id ?? index);

const preview = (text: string): string =>
  (text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text);

/** Also what only looks empty, as the server has it. */
const isBlank = (text: string): boolean => !/[^\s\u200b-\u200d]/.test(text);

const unlessHidden = (text: (task: ChallengeTask) => string) => (task: ChallengeTask) =>
  (task.hidden ? <span class="unavailable">hidden</span> : <pre>{preview(text(task))}</pre>);

const COLUMNS: Column<ChallengeTask>[] = [
  { title: 'Task', kind: 'text', cell: nameOf },
  { title: 'Given', kind: 'text', cell: unlessHidden(question) },
  { title: 'Expected', kind: 'text', cell: unlessHidden(({ expected = '' }) => literal(expected)) },
];

function CodeForm({ challenge }: { challenge: Challenge }) {
  const { name, runtime, max_price_micros: price } = challenge;
  const languages = [...new Set([runtime ?? '', ...Array.isArray(challenge.languages) ? challenge.languages : []])];
  const [code, setCode] = useDraft(`challenge.code.${name}`, '');
  const [chosen, setChosen] = useDraft(`challenge.language.${name}`, '');
  const language = chosen !== runtime && languages.includes(chosen) ? chosen : undefined;
  const [action, start] = useStart(`challenge.${name}`, () => {
    if (isBlank(code)) throw new Error('There is no code to run. Write some first.');
    return { challenge: name, code, language };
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
      <Card title="Tasks" flush><Table label="Tasks" columns={COLUMNS} rows={challenge.tasks} /></Card>
    </>
  );
}

/** A function's result is compared as JSON, and anything else as text. */
function answerTo(task: ChallengeTask, text: string): unknown {
  try {
    return task.args ? parseExact(text) : text;
  } catch {
    return text;
  }
}

function AnswersForm({ challenge }: { challenge: Challenge }) {
  // By each task's id, so that an answer stays with its question when the challenge is edited.
  const [texts, setTexts] = useDraft<Record<string, string>>(`challenge.answers.${challenge.name}`, {});
  const keyOf = (task: ChallengeTask, at: number) => `${task.id === undefined ? 'at' : 'id'} ${nameOf(task, at)}`;
  const textOf = (task: ChallengeTask, at: number): string => texts[keyOf(task, at)] ?? '';
  const [action, start] = useStart(`challenge.${challenge.name}`, () => {
    if (challenge.tasks.map(textOf).every(isBlank)) throw new Error('There is no answer yet. Type one first.');
    return { challenge: challenge.name, answers: challenge.tasks.map((task, at) => answerTo(task, textOf(task, at))) };
  });
  return (
    <Card title="Your answers" flush>
      <div class="card-body">
        {challenge.tasks.map((task, at) => (
          <Field label={`Task ${nameOf(task, at)}`}>
            {(tie) => (
              <>
                {!task.hidden && <pre>{question(task)}</pre>}
                <textarea {...tie} rows={1} value={textOf(task, at)}
                  onInput={(event) => setTexts({ ...texts, [keyOf(task, at)]: event.currentTarget.value })} />
              </>
            )}
          </Field>
        ))}
      </div>
      <StartFooter action={action} disabled={!challenge.available} onStart={start}>It is free.</StartFooter>
    </Card>
  );
}

function StoredChallenge({ name }: { name: string }) {
  const route = `challenges/${encodeURIComponent(name)}`;
  const load = useLoad(route, (signal) => call<Challenge>('GET', route, { signal, exact: true }));
  const [warnings] = useDraft<string[]>(warningsDraft(name), []);
  const [deleting, setDeleting] = useState(false);
  const remove = async (): Promise<void> => {
    await call('DELETE', route);
    writeDraft(warningsDraft(name), undefined);
    navigate(href('episodes'));
  };
  return (
    <Page title={load.data?.title || name} lead={load.data?.title && name}
      parent={{ href: href('episodes'), title: 'Episodes' }}
      actions={load.data && (
        <>
          <a class="button" href={href('challenges', name, 'edit')}>Edit</a>
          <button type="button" class="danger" onClick={() => setDeleting(true)}>Delete</button>
        </>
      )}>
      {warnings.length > 0 && <Notice>These are stored, but have no effect:{'\n'}{warnings.join('\n')}</Notice>}
      <Loaded load={load}>
        {(challenge) => (
          <>
            <div class="card card-body"><ChallengeFacts challenge={challenge} /></div>
            {isModelOnly(challenge) ? <AnswersForm challenge={challenge} /> : <CodeForm challenge={challenge} />}
          </>
        )}
      </Loaded>
      {deleting && (
        <FormDialog title={`Delete ${name}?`} verb="Delete challenge" danger onClose={() => setDeleting(false)}
          submit={remove}>
          <p>Its tasks cannot be recovered. Its episodes stay, and those that are running carry on.</p>
        </FormDialog>
      )}
    </Page>
  );
}

export function ChallengePage({ name, view }: { name: string; view?: string }) {
  if (name === NEW) return <NewChallengePage />;
  return view === 'edit' ? <EditChallengePage name={name} /> : <StoredChallenge name={name} />;
}
