import { useEffect, useState } from 'preact/hooks';
import { ApiError } from '../api/client';
import { useGet, useLoad } from '../api/hooks';
import { useJob } from '../api/job';
import { href, useQuery } from '../shell/router';
import { useDraft } from '../ui/draft';
import { Notice, Problem } from '../ui/feedback';
import { FileDrop, FileList } from '../ui/file-drop';
import { count, plural, size } from '../ui/format';
import { Card, Fact, InputField, NAME_RULE, onSubmit, Page } from '../ui/layout';
import { Excerpt } from '../ui/table';
import { type Dataset, findDataset, layoutOf, type Listing, pageOf, TYPING_MS } from './api';
import { type Imported, importing, inReadingOrder, type Progress, suggestedName, totalBytes } from './importing';
import { NO_OPTIONS, UploadOptions } from './upload-options';

export const useUpload = () => useJob<Progress>('upload');

export function UploadUnderWay() {
  const { running, progress, cancel } = useUpload();
  return running && progress ? (
    <Card title={`Importing ${progress.name}`} actions={<button type="button" onClick={cancel}>Cancel upload</button>}>
      <progress class="whole" aria-label="Sent" max={progress.total || 1}
        {...(!progress.reading && { value: progress.sent })} key={progress.reading} />
      <p class="hint">
        {progress.reading ? 'The server is checking the rows of' : 'Sending'} <bdi>{progress.file}</bdi>:{' '}
        {size(progress.sent)} of {size(progress.total)} sent. It goes on while this tab is open.
      </p>
    </Card>
  ) : null;
}

/** For an upload that ended while another page was open. */
export function UploadOutcome() {
  const { running, progress, error } = useUpload();
  return !running && progress && (error ?? progress.imported) ? (
    <Notice tone={error ? 'warn' : 'plain'}>
      The import of {progress.name} has {error ? 'failed' : 'finished'}.{' '}
      <a href={href('upload')}>{error ? 'See why' : 'Read its report'}</a>
    </Notice>
  ) : null;
}

function Report({ imported, onDone }: { imported: Imported; onDone: () => void }) {
  const { dataset, added, ignored_columns: columns, skipped, skipped_count: skippedCount } = imported;
  return (
    <Card title={`Imported into ${dataset}`} actions={(
      <>
        <button type="button" onClick={onDone}>Upload another</button>
        <a class="button" href={pageOf(dataset, 'audit')}>Audit it</a>
        <a class="button primary" href={pageOf(dataset)} onClick={onDone}>Open the dataset</a>
      </>
    )}>
      {!added && <Notice tone="plain">The dataset was made of this very file, so nothing has changed.</Notice>}
      <dl class="facts">
        <Fact label="Imported">{count(added)}</Fact>
        <Fact label="Replaced or removed">{count(imported.replaced)}</Fact>
        <Fact label="Left out">{count(skippedCount)}</Fact>
        <Fact label="Problems now">{count(imported.problems)}</Fact>
        <Fact label="Layout">{layoutOf(imported.type)}</Fact>
      </dl>
      <Excerpt label="Columns that were ignored" text={columns.join(', ')} />
      <Excerpt label="Files that were ignored" text={imported.ignored_files.join('\n')} />
      <Excerpt text={skipped.join('\n')}
        label={skippedCount > skipped.length ? `The first ${count(skipped.length)} bad rows` : 'Bad rows'} />
    </Card>
  );
}

/** Says what becomes of the dataset that has the name now. An account's own needs a choice. */
function Namesake({ dataset: { name, rows, owner }, mode, onMode }: {
  dataset: Dataset; mode?: string; onMode: (mode: string) => void;
}) {
  if (name === 'starter') return <Notice><code>starter</code> is built in. Choose another name.</Notice>;
  if (owner === 'operator') {
    return (
      <Notice>
        The operator has a dataset <code>{name}</code>, with {plural(rows, 'problem')}. It stays as it is, but this
        account will see yours in its place, on every route, until you delete yours.
      </Notice>
    );
  }
  const choice = (value: string, text: string) => (
    <label class="choice">
      <input type="radio" name="mode" required checked={mode === value} onChange={() => onMode(value)} />{text}
    </label>
  );
  return (
    <div class="field" role="radiogroup" aria-label="What becomes of the dataset">
      <Notice>You have a dataset <code>{name}</code> already, with {plural(rows, 'problem')}.</Notice>
      {choice('add', 'Add to it, and replace the problems that have the same ids')}
      {choice('replace', 'Replace it, and delete all of its problems')}
    </div>
  );
}

function UploadForm({ fixedName }: { fixedName?: string }) {
  const job = useUpload();
  const [files, setFiles] = useState<File[]>([]);
  const [typed, setTyped, forgetName] = useDraft<string | null>(`upload.name.${fixedName ?? ''}`, null);
  const [options, setOptions, forgetOptions] = useDraft('upload.options', NO_OPTIONS);
  const name = (typed ?? fixedName ?? (files[0] ? suggestedName(files[0]) : '')).trim();
  const namesake = useLoad(`${name} ${job.running}`, async (signal) => {
    await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    return new RegExp(`^${NAME_RULE.pattern}$`).test(name) ? findDataset(name, signal) : null;
  });
  const [chosen, setChosen] = useState<{ name: string; mode: string }>();
  // With `create`, the server refuses to touch a dataset that the page has not warned of.
  const mode = namesake.data?.owner === 'account' && chosen?.name === name ? chosen.mode : 'create';
  const quota = useGet<Listing>('datasets').data?.storage.max_bytes ?? Infinity;
  const tooLarge = files.find((file) => file.size > quota);
  const isBadFile = job.error instanceof ApiError && job.error.code === 'invalid_file';
  const [unfolded, setUnfolded] = useState(options !== NO_OPTIONS);
  useEffect(() => setUnfolded((was) => was || isBadFile), [isBadFile]);

  const add = (more: File[]) =>
    setFiles(inReadingOrder([...files.filter((file) => more.every((each) => each.name !== file.name)), ...more]));
  const start = () => job.start(async (signal, report) => {
    await importing(name, mode, files, options)(signal, report);
    forgetName();
    forgetOptions();
  });
  if (job.running) return <UploadUnderWay />;
  return (
    <form class="card" onSubmit={onSubmit(start)}>
      <div class="card-body">
        <FileDrop label="Files of problems" onFiles={add}>
          JSON, JSON Lines or Parquet, or a zip or tar of those or of Kattis packages, compressed or not. Several
          files make one dataset.
        </FileDrop>
        <FileList files={files.map((file) => ({ name: file.name, bytes: file.size }))}
          onRemove={(gone) => setFiles(files.filter((file) => file.name !== gone))} />
        {tooLarge && <Notice>{tooLarge.name} is larger than the account's storage quota of {size(quota)}.</Notice>}
        <InputField label="Dataset name" hint="Letters, digits and _.-" {...NAME_RULE} maxLength={127} value={name}
          onText={setTyped} />
        <Problem error={namesake.error} retry={namesake.reload} />
        {namesake.data && (
          <Namesake dataset={namesake.data} mode={mode} onMode={(value) => setChosen({ name, mode: value })} />
        )}
        <details open={unfolded} onToggle={(event) => setUnfolded(event.currentTarget.open)}>
          <summary>Options</summary>
          <div class="stack"><UploadOptions file={files[0]} options={options} onChange={setOptions} /></div>
        </details>
        <Problem error={job.error} />
        {isBadFile && <p class="hint">Nothing was changed. Correct the file, or use the options above.</p>}
        {job.cancelled && (
          <Notice tone="plain">The upload was cancelled. A dataset changes wholly or not at all.</Notice>
        )}
      </div>
      <footer class="card-foot">
        <span class="hint">A file that has to be converted is charged as one execution.</span>
        <button class={mode === 'replace' ? 'danger' : 'primary'}
          disabled={!files.length || !!tooLarge || namesake.data === undefined || name === 'starter'}>
          {mode === 'replace' ? 'Replace dataset' : 'Import'}
          {files.length > 1 && ` (${files.length} files, ${size(totalBytes(files))})`}
        </button>
      </footer>
    </form>
  );
}

export function UploadPage() {
  const job = useUpload();
  const name = useQuery()[0].get('name') ?? undefined;
  const imported = job.running ? undefined : job.progress?.imported;
  // An outcome that has been seen does not greet the next visit.
  useEffect(() => job.forget, []);
  return (
    <Page title="Upload a dataset" parent={{ href: href('datasets'), title: 'Datasets' }}
      lead="Files are taken as they are published, and every row is checked before anything changes.">
      {imported ? <Report imported={imported} onDone={job.forget} /> : <UploadForm key={name} fixedName={name} />}
    </Page>
  );
}
