// The form that starts an episode of a dataset.
import { useMemo } from 'preact/hooks';
import { call } from '../api/client';
import { useAction, useGet, useLoad } from '../api/hooks';
import type { Dataset } from '../datasets/api';
import { headline } from '../limits/notice';
import { useLimitAgainst } from '../limits/standing';
import { href, setQuery } from '../shell/router';
import { useDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { Loaded, Notice, Problem } from '../ui/feedback';
import { FileDrop, FileList } from '../ui/file-drop';
import { count, plural } from '../ui/format';
import { Card, Field, Page } from '../ui/layout';
import { readDecimal } from '../ui/typed';
import { type Completions, readCompletions, textOf } from './completions';
import { bodyOf, OptionFields, type Options } from './options';
import { greatestPrice, StartFooter, useStart } from './start';

/** Asking for a price sends every completion, so it waits for a pause in the typing. */
const PAUSE_MS = 400;

interface Price {
  task_count: number;
  executions: number;
  max_price_micros: number | null;
}

type ReadFile = Completions & { name: string; bytes: number };

const NO_FILES: ReadFile[] = [];

async function readFile(file: File): Promise<ReadFile> {
  try {
    const completions = readCompletions(await textOf(file));
    if (!completions.items.length) throw new Error('It holds no completions.');
    return { ...completions, name: file.name, bytes: file.size };
  } catch (error) {
    throw new Error(`${file.name}: ${(error as Error).message}`, { cause: error });
  }
}

const joined = (files: ReadFile[]): Completions =>
  ({ items: files.flatMap(({ items }) => items), whole: files.every(({ whole }) => whole) });

function tryReading(text: string): { completions?: Completions; error?: Error } {
  try {
    return { completions: readCompletions(text) };
  } catch (error) {
    return { error: error as Error };
  }
}

function summary({ items }: Completions, price: Price): string {
  const problems = new Set(items.map(({ id }) => String(id))).size;
  const free = price.task_count - price.executions;
  return `${plural(items.length, 'completion')} for ${plural(problems, 'problem')}${
    free ? `, of which ${count(free)} will be decided without running` : ''}. ${greatestPrice(price.max_price_micros)}`;
}

function Form({ name, datasets }: { name: string; datasets: Dataset[] }) {
  const type = datasets.find((dataset) => dataset.name === name)?.type;
  // One for all datasets, since it is often pasted before the dataset is chosen.
  const [pasted, setPasted] = useDraft('completions', '');
  const [files, setFiles] = useDraft('completions.files', NO_FILES);
  const [options, setOptions] = useDraft<Options>(`completions.options.${name}`, {});
  const { completions, error } = useMemo(
    () => (files.length ? { completions: joined(files) } : tryReading(pasted)), [files, pasted]);
  const isReady = completions?.items.length && !readDecimal(options.seconds ?? '').error;
  const body = useMemo(() => (isReady ? bodyOf(name, type, options, completions) : undefined),
    [name, completions, JSON.stringify(options)]);

  const price = useLoad(useMemo(() => JSON.stringify(body) ?? '', [body]), async (signal) => {
    if (!body) return null;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    return call<Price>('POST', 'episodes/price', { body, signal });
  });
  const limit = useLimitAgainst(price.data?.executions ?? 0, price.data?.max_price_micros ?? null);
  const [action, start] = useStart('dataset', () => JSON.stringify(body));
  const reading = useAction();
  const add = (chosen: File[]) => reading.run(async () => {
    const read = await Promise.all(chosen.map(readFile));
    setFiles([...files.filter((old) => read.every((each) => each.name !== old.name)), ...read]);
  });

  return (
    <>
      <div class="card card-body choices">
        <Field label="Dataset">
          {(tie) => (
            <select {...tie} value={name}
              onChange={(event) => setQuery({ dataset: event.currentTarget.value }, { replace: true })}>
              {!type && <option>{name}</option>}
              {datasets.map((each) => <option value={each.name}>{each.name} ({count(each.rows)})</option>)}
            </select>
          )}
        </Field>
        <OptionFields type={type} options={options} onChange={setOptions} />
      </div>
      <Card title="Completions" flush class="answer">
        <div class="card-body">
          <FileDrop label="Files of completions" onFiles={add}>
            JSON Lines or JSON, plain or gzip. Each row has a <code>task_id</code> and a <code>completion</code>.
          </FileDrop>
          <FileList files={files} onRemove={(gone) => setFiles(files.filter((each) => each.name !== gone))} />
          {!files.length && (
            <div class="card">
              <Editor label="Completions" language="json" value={pasted} onChange={setPasted}
                hint={'Or paste them: {"task_id": "HumanEval/0", "completion": "…"}'} />
            </div>
          )}
        </div>
        <Problem error={reading.error} />
        <Problem error={error ?? price.error} retry={price.error && price.reload} />
        {price.data && limit && <Notice>{headline(limit)}.</Notice>}
        <StartFooter action={action} disabled={!price.data || reading.busy} onStart={start}>
          {price.data && completions ? summary(completions, price.data)
            : body ? !price.error && 'Working out the price…' : 'Paste completions, or choose a file of them.'}
        </StartFooter>
      </Card>
    </>
  );
}

export function DatasetEpisodePage({ name }: { name: string }) {
  const load = useGet<{ datasets: Dataset[] }>('datasets');
  return (
    <Page title="Episode of a dataset" parent={{ href: href('episodes'), title: 'Episodes' }}
      lead="Each completion is judged against its problem, in the background. A problem may have several.">
      <Loaded load={load}>{({ datasets }) => <Form name={name} datasets={datasets} />}</Loaded>
    </Page>
  );
}
