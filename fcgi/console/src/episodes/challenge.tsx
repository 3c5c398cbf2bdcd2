// A challenge's page.
import { useState } from 'preact/hooks';
import { call, get } from '../api/client';
import { useLoad } from '../api/hooks';
import { href, navigate } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { useDraft, writeDraft } from '../ui/draft';
import { Loaded, Notice } from '../ui/feedback';
import { Page } from '../ui/layout';
import { AnswersForm, CodeForm } from './answer';
import { EditChallengePage, NEW, NewChallengePage, warningsDraft } from './edit';
import { ChallengeFacts, isModelOnly } from './facts';
import { questionsOf } from './questions';
import type { Challenge } from './types';

async function read(route: string, signal: AbortSignal) {
  const [challenge, { definition }] = await Promise.all([
    get<Challenge>(route, signal), get<{ definition: string }>(`${route}/definition`, signal)]);
  return { challenge, questions: questionsOf(definition) };
}

function StoredChallenge({ name }: { name: string }) {
  const route = `challenges/${encodeURIComponent(name)}`;
  const load = useLoad(route, (signal) => read(route, signal));
  const title = load.data?.challenge.title;
  const [warnings] = useDraft<string[]>(warningsDraft(name), []);
  const [deleting, setDeleting] = useState(false);
  const remove = async (): Promise<void> => {
    await call('DELETE', route);
    writeDraft(warningsDraft(name), undefined);
    navigate(href('episodes'));
  };
  return (
    <Page title={title || name} lead={title && name}
      parent={{ href: href('episodes'), title: 'Episodes' }}
      actions={load.data && (
        <>
          <a class="button" href={href('challenges', name, 'edit')}>Edit</a>
          <button type="button" class="danger" onClick={() => setDeleting(true)}>Delete</button>
        </>
      )}>
      {warnings.length > 0 && <Notice>These are stored, but have no effect:{'\n'}{warnings.join('\n')}</Notice>}
      <Loaded load={load}>
        {(data) => (
          <>
            <div class="card card-body"><ChallengeFacts challenge={data.challenge} /></div>
            {isModelOnly(data.challenge) ? <AnswersForm {...data} /> : <CodeForm {...data} />}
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
