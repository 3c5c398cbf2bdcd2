// A stored problem in full: to read, to change, to copy or to delete.
import { useEffect, useMemo, useState } from 'preact/hooks';
import { ApiError, call } from '../../api/client';
import { useAction, useLoad } from '../../api/hooks';
import { navigate } from '../../shell/router';
import { DiscardDialog, FormDialog } from '../../ui/dialog';
import { useDraft, writeDraft } from '../../ui/draft';
import { Loaded, Notice, Problem as Refusal } from '../../ui/feedback';
import { InputField, NAME_RULE, onSubmit, Page } from '../../ui/layout';
import { type Dataset, NATIVE, pageOf, problemRoute, readProblem, requireVacant, type Row } from '../api';
import { auditName } from '../auditing';
import { Parts } from './parts';
import { type ProblemEdits, problemOf, requestOf } from './problem';
import { draftName, savedName, store } from './store';

const UNCHANGED: ProblemEdits = { fields: {} };

function Copy({ dataset, id, onClose }: { dataset: Dataset; id: string; onClose: () => void }) {
  const isOwn = dataset.owner === 'account';
  const [name, setName] = useState(isOwn ? dataset.name : `my-${dataset.name}`);
  const [newId, setNewId] = useState(isOwn ? `${id}-copy` : id);
  const copy = async (): Promise<void> => {
    await requireVacant(name, newId);
    await store(name, newId, JSON.stringify({ from: { dataset: dataset.name, problem: id } }));
    navigate(pageOf(name, 'problem', newId));
  };
  return (
    <FormDialog title="Copy the problem as it is stored" verb="Copy problem" submit={copy} onClose={onClose}>
      <InputField label="To the dataset" hint="One of yours in the same layout, or a new one." {...NAME_RULE}
        value={name} onText={setName} />
      <InputField label="With the id" required value={newId} onText={setNewId} />
    </FormDialog>
  );
}

function Stored({ dataset, id, row, reload }: { dataset: Dataset; id: string; row: Row; reload: () => void }) {
  const { name } = dataset;
  const problem = useMemo(() => problemOf(row, dataset.type === NATIVE), [row]);
  const version = String(row.$version);
  const [edits, setEdits, forget] = useDraft(draftName(name, id), UNCHANGED);
  const [warnings, setWarnings, forgetWarnings] = useDraft<string[] | null>(savedName(name, id), null);
  const [confirming, setConfirming] = useState(false);
  const [round, setRound] = useState(0);
  // Until the saved problem has been read again, the form shows the edits over the old one.
  const [saved, setSaved] = useState<{ row: Row; edits: ProblemEdits }>();
  const action = useAction();
  useEffect(() => forgetWarnings, []);
  if (dataset.owner === 'operator') return <Parts dataset={name} id={id} problem={problem} edits={UNCHANGED} />;

  const isSaving = action.busy || saved?.row === row;
  const isStale = edits !== UNCHANGED && edits.version !== version;
  const save = () => isSaving || action.run(async () => {
    try {
      setWarnings(await store(name, id, requestOf(problem, edits, { dataset: name, problem: id, version })));
    } catch (error) {
      if (!(error instanceof ApiError && error.code === 'problem_changed')) throw error;
      return reload();
    }
    setSaved({ row, edits });
    forget();
    reload();
  });
  return (
    <>
      <form class="stack" onSubmit={onSubmit(save)}>
        <div class="stack" inert={isSaving}>
          <Parts key={`${round} ${version}`} dataset={name} id={id} problem={problem}
            edits={saved?.row === row ? saved.edits : edits}
            onEdits={(next) => (forgetWarnings(), setEdits({ version, ...next }))} />
        </div>
        <footer class="card saving">
          <Refusal error={action.error} />
          {isStale && (
            <Notice>
              The problem has been changed elsewhere since you began. Your changes are shown over the new version, and
              cases go by their positions, so check them.{' '}
              <button type="button" class="small" onClick={() => setEdits({ ...edits, version })}>
                Keep my changes
              </button>
            </Notice>
          )}
          {!!warnings?.length && <Notice>These are stored, but have no effect:{'\n'}{warnings.join('\n')}</Notice>}
          <div class="row end">
            <span class="hint" role="status">
              {edits !== UNCHANGED ? 'Not saved yet' : warnings && !isSaving && 'Saved'}
            </span>
            {edits !== UNCHANGED && <button type="button" onClick={() => setConfirming(true)}>Discard changes</button>}
            <button class="primary" disabled={isStale} aria-disabled={isSaving}>Save problem</button>
          </div>
        </footer>
      </form>
      {confirming && (
        <DiscardDialog origin="the problem as it is stored" onDiscard={() => (forget(), setRound(round + 1))}
          onClose={() => setConfirming(false)} />
      )}
    </>
  );
}

export function ProblemPage({ dataset, id }: { dataset: Dataset; id: string }) {
  const { name } = dataset;
  const load = useLoad('', (signal) => readProblem(name, id, signal));
  const [dialog, setDialog] = useState<'copy' | 'delete'>();
  const close = () => setDialog(undefined);
  const isOwn = dataset.owner === 'account';
  const remove = async (): Promise<void> => {
    await call('DELETE', problemRoute(name, id));
    [draftName, savedName, auditName].forEach((named) => writeDraft(named(name, id), undefined));
    navigate(pageOf(name));
  };
  return (
    <Page title={`Problem ${id}`} parent={{ href: pageOf(name, undefined, id), title: name }}
      lead={!isOwn && 'The dataset is the operator\'s, and read-only. Copy the problem to change it.'}
      actions={load.data && (
        <>
          <a class="button" href={pageOf(name, undefined, id)}>Try an answer</a>
          <a class="button" href={pageOf(name, 'audit', id)}>Audit</a>
          <button type="button" onClick={() => setDialog('copy')}>Copy</button>
          {isOwn && <button type="button" class="danger" onClick={() => setDialog('delete')}>Delete</button>}
        </>
      )}>
      <Loaded load={load}>{(row) => <Stored dataset={dataset} id={id} row={row} reload={load.reload} />}</Loaded>
      {dialog === 'copy' && <Copy dataset={dataset} id={id} onClose={close} />}
      {dialog === 'delete' && (
        <FormDialog title={`Delete problem ${id}?`} verb="Delete problem" danger submit={remove} onClose={close}>
          <p>This deletes it from {name}, with its tests and solutions, and cannot be undone.</p>
        </FormDialog>
      )}
    </Page>
  );
}
