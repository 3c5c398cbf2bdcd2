// A challenge, and the form that starts an episode of it.
import { useMemo, useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction, useGet } from '../api/hooks';
import type { Challenge, ChallengeTask, Episode } from '../api/types';
import { href, navigate } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { useDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { Loaded, Problem } from '../ui/feedback';
import { literal, money } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Field, Page } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { ChallengeFacts, isModelOnly } from './facts';

const question = (task: ChallengeTask): string => literal(task.test ?? task.args ?? task.stdin ?? '');

const unlessHidden = (text: (task: ChallengeTask) => string) => (task: ChallengeTask) =>
  (task.hidden ? <span class="unavailable">hidden</span> : <pre>{text(task)}</pre>);

const COLUMNS: Column<ChallengeTask>[] = [
  { title: 'Task', cell: (task, index) => task.id ?? index },
  { title: 'Given', kind: 'text', cell: unlessHidden(question) },
  { title: 'Expected', kind: 'text', cell: unlessHidden(({ expected = '' }) => literal(expected)) },
];

function useStart(challenge: Challenge, answer: { code: string } | { answers: unknown[] }) {
  const action = useAction();
  const body = { challenge: challenge.name, ...answer };
  // If a reply is lost and the button is pressed again, the same episode comes back and is charged once.
  const once = useMemo(() => crypto.getRandomValues(new Uint32Array(4)).join('-'), [JSON.stringify(body)]);
  const start = () => action.run(async () => {
    const episode = await call<Episode>('POST', 'episodes', { body, headers: { 'Idempotency-Key': once } });
    navigate(href('episodes', episode.id));
  });
  const footer = (
    <>
      <Problem error={action.error} />
      <footer class="card-foot">
        <span class="hint">
          {challenge.max_price_micros === null
            ? 'The price is unavailable.' : `It costs at most ${money(challenge.max_price_micros)}.`}
        </span>
        <button type="button" class="primary" disabled={!challenge.available} aria-disabled={action.busy}
          onClick={start}>
          <Icon name="run" />Start episode
        </button>
      </footer>
    </>
  );
  return { start, footer };
}

function CodeForm({ challenge }: { challenge: Challenge }) {
  const [code, setCode] = useDraft(`challenge.${challenge.name}`, '');
  const { start, footer } = useStart(challenge, { code });
  const hint = challenge.function ? `Define ${challenge.function}.` : 'It runs once for each task.';
  return (
    <>
      <Card title="Your code" flush class="answer">
        <Editor label="Code" language={challenge.runtime ?? ''} hint={hint} value={code} onChange={setCode}
          onRun={start} />
        {footer}
      </Card>
      <Card title="Tasks" flush><Table label="Tasks" columns={COLUMNS} rows={challenge.tasks} /></Card>
    </>
  );
}

/** A function's result is compared as JSON, and anything else as text. */
function answerTo(task: ChallengeTask, text: string): unknown {
  try {
    return task.args ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function AnswersForm({ challenge }: { challenge: Challenge }) {
  const [texts, setTexts] = useState<Record<number, string>>({});
  const answers = challenge.tasks.map((task, at) => answerTo(task, texts[at] ?? ''));
  const { footer } = useStart(challenge, { answers });
  return (
    <Card title="Your answers" flush>
      <div class="card-body">
        {challenge.tasks.map((task, at) => (
          <Field label={`Task ${task.id ?? at}`}>
            {(tie) => (
              <>
                {!task.hidden && <pre>{question(task)}</pre>}
                <textarea {...tie} rows={1} value={texts[at] ?? ''}
                  onInput={(event) => setTexts({ ...texts, [at]: event.currentTarget.value })} />
              </>
            )}
          </Field>
        ))}
      </div>
      {footer}
    </Card>
  );
}

export function ChallengePage({ name }: { name: string }) {
  const route = `challenges/${encodeURIComponent(name)}`;
  const load = useGet<Challenge>(route);
  const [deleting, setDeleting] = useState(false);
  return (
    <Page title={load.data?.title || name} lead={load.data?.title && name}
      parent={{ href: href('episodes'), title: 'Episodes' }}
      actions={load.data && <button type="button" onClick={() => setDeleting(true)}>Delete</button>}>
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
          submit={() => call('DELETE', route).then(() => navigate(href('episodes')))}>
          <p>Its tasks cannot be recovered. Its episodes stay, and those that are running carry on.</p>
        </FormDialog>
      )}
    </Page>
  );
}
