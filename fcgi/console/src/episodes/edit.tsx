// A challenge's editor: a form, or its JSON.
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { ApiError, call, get } from '../api/client';
import { useAction, useLoad } from '../api/hooks';
import { Controls, Rest } from '../datasets/edit/controls';
import { Cases } from '../datasets/edit/lists';
import { itemsOf, type ProblemEdits } from '../datasets/edit/problem';
import { href, navigate } from '../shell/router';
import { DiscardDialog } from '../ui/dialog';
import { useDraft, writeDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { Loaded, Notice, Problem } from '../ui/feedback';
import { Card, InputField, onSubmit, Page, Prose } from '../ui/layout';
import { type Definition, definitionOf, definitionText, memberOfTask } from './definition';

const EXAMPLE = JSON.stringify({
  title: 'Double a number',
  runtime: 'python-restricted',
  task_seconds: 2,
  tasks: [
    { id: 'small', stdin: '2', expected: '4' },
    { id: 'negative', stdin: '-7', expected: '-14' },
    { id: 'large', stdin: '500000', expected: '1000000', hidden: true },
  ],
});

/** No challenge has this name, so it can stand for a new one in the address. */
export const NEW = '_new';

/** A stored definition. One that does not exist has no `etag`. */
interface Version {
  definition: string;
  etag?: string;
}

const UNCHANGED: ProblemEdits = { fields: {} };

const routeOf = (name: string): string => `challenges/${encodeURIComponent(name)}`;

/** What the last save was warned of, for the challenge's own page. */
export const warningsDraft = (name: string): string => `challenge.warnings.${name}`;

function tryParsing(text: string): Definition | undefined {
  try {
    return definitionOf(text);
  } catch {
    return undefined;
  }
}

/** Edits go by position, so the draft also holds the version that they were made to. */
const useBegun = (name: string) => useDraft<Version & { asJson?: boolean } | null>(`challenge.base.${name}`, null);

function useEditing(name: string, stored: Version) {
  const [begun, setBegun, forgetBegun] = useBegun(name);
  const [edits, setEdits, forgetEdits] = useDraft(`challenge.edits.${name}`, UNCHANGED);
  const base = begun ?? stored;
  const form = useMemo(() => (begun?.asJson ? undefined : tryParsing(base.definition)),
    [base.definition, begun?.asJson]);
  const text = (): string => (form ? definitionText(form, edits) : base.definition);
  return {
    base,
    form,
    edits,
    text,
    isBegun: !!begun,
    onEdits: (next: ProblemEdits): void => {
      if (!begun) setBegun(stored);
      setEdits(next);
    },
    onJson: (definition: string) => setBegun({ ...base, definition, asJson: true }),
    switchMode: (): void => {
      const definition = text();
      if (!form) definitionOf(definition);
      setBegun({ ...base, definition, asJson: !!form });
      forgetEdits();
    },
    rebase: () => setBegun({ ...base, etag: stored.etag }),
    forget: () => (forgetBegun(), forgetEdits()),
  };
}

function Form({ form, edits, onEdits }: {
  form: Definition; edits: ProblemEdits; onEdits: (edits: ProblemEdits) => void;
}) {
  const { problem } = form;
  const editing = { subject: problem, edits, onEdits };
  const storedText = (at: number, name: string) =>
    ({ file: `task-${at + 1}.${name}`, read: () => Promise.resolve(new Blob([memberOfTask(form, at, name)])) });
  return (
    <>
      <Card title="Challenge"><Controls {...editing} /></Card>
      <Cases noun="task" problem={problem} language="python" items={itemsOf(problem.cases, edits.cases)}
        storedText={storedText} onItems={(cases) => onEdits({ ...edits, cases })} />
      <Card title="Other fields"
        actions={<span class="hint"><Prose text="Such as `languages`, `checker`, `groups` or `signature`" /></span>}>
        <Rest {...editing} label="Other fields" />
      </Card>
    </>
  );
}

/** `place` is where the draft is kept, and `name` what it is saved as. */
function Editing({ place, name, stored, reload, children }: {
  place: string; name: string; stored: Version; reload?: () => void; children?: ComponentChildren;
}) {
  const editing = useEditing(place, stored);
  const { base, form } = editing;
  const [discarding, setDiscarding] = useState(false);
  // A new form, since a control remembers the line endings of the text that it began with.
  const [round, setRound] = useState(0);
  const action = useAction();
  const isStale = base.etag !== stored.etag;
  const save = () => isStale || action.run(async () => {
    const from = location.href;
    // Saving what was not changed would only spoil another tab's edit.
    if (editing.isBegun || !stored.etag) {
      const headers: Record<string, string> = base.etag ? { 'If-Match': base.etag } : { 'If-None-Match': '*' };
      const reply = await call<{ warnings?: string[] }>('PUT', routeOf(name), { text: editing.text(), headers })
        .catch((error: unknown) => {
          if (!(error instanceof ApiError && error.status === 412)) throw error;
          if (!reload) throw new Error(`There is a challenge named \`${name}\` already. Choose another name.`);
        });
      if (!reply) return reload?.();
      writeDraft(warningsDraft(name), reply.warnings);
    }
    if (location.href === from) navigate(href('challenges', name), { replace: true });
    editing.forget();
    writeDraft(`challenge.name.${place}`, undefined);
  });
  return (
    <>
      <form class="stack" onSubmit={onSubmit(save)}>
        <div class="stack" key={round} inert={action.busy}>
          {children}
          {form ? <Form form={form} edits={editing.edits} onEdits={editing.onEdits} /> : (
            <Card title="Definition" flush class="answer definition">
              <Editor label="Definition" language="json" value={base.definition} onChange={editing.onJson} />
            </Card>
          )}
        </div>
        <footer class="card saving">
          <Problem error={action.error} />
          {isStale && (
            <Notice>
              The challenge has been {stored.etag ? 'changed' : 'deleted'} elsewhere since you began, so yours is not
              saved. Discard your changes, or keep your version and save it over that.{' '}
              <button type="button" class="small" onClick={editing.rebase}>Keep my version</button>
            </Notice>
          )}
          <div class="row end">
            <button type="button" onClick={() => action.run(() => Promise.resolve().then(editing.switchMode))}>
              {form ? 'Edit as JSON' : 'Edit in a form'}
            </button>
            {editing.isBegun && <button type="button" onClick={() => setDiscarding(true)}>Discard changes</button>}
            <button class="primary" disabled={isStale} aria-disabled={action.busy}>
              {reload ? 'Save challenge' : 'Create challenge'}
            </button>
          </div>
        </footer>
      </form>
      {discarding && (
        <DiscardDialog origin={reload ? 'the challenge as it is stored' : 'the example'}
          onDiscard={() => (editing.forget(), setRound(round + 1))} onClose={() => setDiscarding(false)} />
      )}
    </>
  );
}

export function EditChallengePage({ name }: { name: string }) {
  const [begun] = useBegun(name);
  const load = useLoad(name, (signal) => get<Version>(`${routeOf(name)}/definition`, signal).catch((error: unknown) => {
    // What was typed is not lost with it.
    if (begun && error instanceof ApiError && error.status === 404) return { definition: begun.definition };
    throw error;
  }));
  return (
    <Page title={`Edit ${name}`} parent={{ href: href('challenges', name), title: name }}
      lead="Episodes that have started keep the challenge as it was.">
      <Loaded load={load}>
        {(stored) => <Editing place={name} name={name} stored={stored} reload={load.reload} />}
      </Loaded>
    </Page>
  );
}

export function NewChallengePage() {
  const [name, setName] = useDraft(`challenge.name.${NEW}`, 'double');
  return (
    <Page title="New challenge" parent={{ href: href('episodes'), title: 'Episodes' }}
      lead="Change the example, or choose Edit as JSON and paste your own.">
      <Editing place={NEW} name={name.trim()} stored={{ definition: EXAMPLE }}>
        <div class="card card-body">
          <InputField label="Name" hint="Letters, digits and _.- with a letter or digit first." required maxLength={127}
            pattern="\s*[A-Za-z0-9][A-Za-z0-9_.\-]*\s*" value={name} onText={setName} />
        </div>
      </Editing>
    </Page>
  );
}
