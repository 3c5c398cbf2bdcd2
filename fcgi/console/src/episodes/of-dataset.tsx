// The form that starts an episode of a dataset.
import { useMemo } from 'preact/hooks';
import { call } from '../api/client';
import { useAction, useGet, useLoad } from '../api/hooks';
import type { Language } from '../api/types';
import type { Dataset } from '../datasets/api';
import { href, setQuery } from '../shell/router';
import { useDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { Loaded, Problem } from '../ui/feedback';
import { count, plural } from '../ui/format';
import { Card, Empty, Field, Page } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { readDecimal } from '../ui/typed';
import { type Completions, readCompletions, textOf } from './completions';
import { greatestPrice, StartFooter, useStart } from './start';

/** Asking for a price sends every completion, so it waits for a pause in the typing. */
const PAUSE_MS = 400;

interface Price {
  task_count: number;
  executions: number;
  max_price_micros: number | null;
}

interface Options {
  language?: string;
  mode?: string;
  seconds?: string;
}

function tryReading(text: string): { completions?: Completions; error?: Error } {
  try {
    return { completions: readCompletions(text) };
  } catch (error) {
    return { error: error as Error };
  }
}

function OptionFields({ type, options, onChange }: {
  type?: string; options: Options; onChange: (options: Options) => void;
}) {
  const languages = useGet<{ languages: Language[] }>('languages').data?.languages ?? [];
  const menu = (name: keyof Options, label: string, choices: string[][]) => (
    <Field label={label}>
      {(tie) => (
        <select {...tie} value={options[name] ?? ''}
          onChange={(event) => onChange({ ...options, [name]: event.currentTarget.value })}>
          {choices.map(([value, text]) => <option value={value}>{text ?? value}</option>)}
        </select>
      )}
    </Field>
  );
  const ready = languages.filter(({ available }) => available).map(({ id }) => [id]);
  return (
    <>
      {type === 'CruxEvalDataset'
        ? menu('mode', 'Mode', [['', 'Predict the output'], ['input', 'Predict the input']])
        : menu('language', 'Language', [['', type === 'CommonOJDataset' ? 'python' : 'The dataset\'s own'], ...ready])}
      <NumberField label="Time limit (s)" placeholder="The dataset's own" read={readDecimal}
        value={options.seconds ?? ''} onText={(seconds) => onChange({ ...options, seconds })} />
    </>
  );
}

/** As `proctor eval` sends them. */
function bodyOf(dataset: string, type: string | undefined, options: Options, { items, whole }: Completions) {
  const mode = type === 'CruxEvalDataset' ? options.mode || 'output' : undefined;
  const config = {
    language: options.language || (type === 'CommonOJDataset' ? 'python' : undefined),
    run_timeout: readDecimal(options.seconds ?? '').value,
    extra: { as_written: true, is_freeform: whole, mode },
  };
  return { dataset, config, completions: items };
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
  const [file, setFile, dropFile] = useDraft<Completions & { name: string } | null>('completions.file', null);
  const [options, setOptions] = useDraft<Options>(`completions.options.${name}`, {});
  const { completions, error } = useMemo(() => (file ? { completions: file } : tryReading(pasted)), [file, pasted]);
  const isWhole = completions?.items.length && !readDecimal(options.seconds ?? '').error;
  const body = useMemo(() => (isWhole ? bodyOf(name, type, options, completions) : undefined),
    [name, completions, JSON.stringify(options)]);

  const price = useLoad(useMemo(() => JSON.stringify(body) ?? '', [body]), async (signal) => {
    if (!body) return null;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    return call<Price>('POST', 'episodes/price', { body, signal });
  });
  const [action, start] = useStart('dataset', () => body);
  const reading = useAction();
  const open = (input: HTMLInputElement) => reading.run(async () => {
    const chosen = input.files?.[0];
    // So that the same file can be chosen again once it is mended.
    input.value = '';
    if (!chosen) return;
    dropFile();
    const read = readCompletions(await textOf(chosen));
    if (!read.items.length) throw new Error('The file holds no completions.');
    setFile({ ...read, name: chosen.name });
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
      <Card title="Completions" flush class="answer" actions={(
        <label class="button small file">
          Choose a file
          <input type="file" class="offscreen" onChange={(event) => open(event.currentTarget)} />
        </label>
      )}>
        {file ? (
          <Empty icon="datasets" title={file.name}>
            <button type="button" class="small" onClick={dropFile}>Remove the file</button>
          </Empty>
        ) : (
          <Editor label="Completions" language="json" value={pasted} onChange={setPasted}
            hint={'JSON Lines or a JSON array, such as {"task_id": "HumanEval/0", "completion": "…"}'} />
        )}
        <Problem error={reading.error} />
        <Problem error={error ?? price.error} retry={price.error && price.reload} />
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
