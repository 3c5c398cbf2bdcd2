import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useGet, useLoad } from '../api/hooks';
import type { Dataset, Language, ProblemId } from '../api/types';
import { href, navigate } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { count, plural } from '../ui/format';
import { Empty, Page } from '../ui/layout';
import { ProblemView, type Source } from './problem';

const IDS_AT_ONCE = 500;

function Browser({ source }: { source: Source }) {
  const ids = useLoad('', (signal) => call<ProblemId[]>('POST', 'list_ids', { body: source, signal }));
  const [filter, setFilter] = useState('');
  const [picked, setPicked] = useState(() => new URLSearchParams(location.search).get('id'));
  const pick = (id: ProblemId): void => {
    history.replaceState(null, '', `${href('datasets', source.dataset)}?id=${encodeURIComponent(id)}`);
    setPicked(String(id));
  };
  const draw = (all: ProblemId[]) => {
    const current = all.find((id) => String(id) === picked) ?? picked ?? all[0];
    const matches = all.filter((id) => String(id).toLowerCase().includes(filter.toLowerCase()));
    if (current === undefined) return <div class="card"><Empty icon="datasets" title="This dataset is empty" /></div>;
    return (
      <div class="browser">
        <section class="card index" aria-label="Problems">
          <header class="card-head">
            <input type="search" aria-label="Find a problem" placeholder="Find a problem" value={filter}
              onInput={(event) => setFilter(event.currentTarget.value)} />
          </header>
          {/* One stop for Tab, and the arrow keys within. */}
          <select size={2} aria-label="Problem" value={String(current)} onChange={(e) => pick(e.currentTarget.value)}>
            {matches.slice(0, IDS_AT_ONCE).map((id) => <option key={id} value={id}>{id}</option>)}
          </select>
          <footer class="card-foot hint">
            {matches.length > IDS_AT_ONCE && `The first ${IDS_AT_ONCE} of `}{plural(matches.length, 'problem')}
          </footer>
        </section>
        <ProblemView key={current} source={source} id={current} />
      </div>
    );
  };
  return <Loaded load={ids}>{draw}</Loaded>;
}

function LanguageOption({ value, onChange }: { value: string; onChange: (id: string) => void }) {
  const languages = useGet<{ languages: Language[] }>('languages').data?.languages ?? [];
  return (
    <select aria-label="Language" value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {languages.filter(({ id, available }) => available || id === value).map(({ id }) => <option>{id}</option>)}
    </select>
  );
}

function Chosen({ name, datasets }: { name: string; datasets: Dataset[] }) {
  const type = datasets.find((dataset) => dataset.name === name)?.type;
  const [chosenLanguage, setLanguage] = useState('python');
  const [chosenMode, setMode] = useState('output');
  // These two classes have no prompt until they are told which.
  const language = type === 'CommonOJDataset' ? chosenLanguage : undefined;
  const mode = type === 'CruxEvalDataset' ? chosenMode : undefined;
  const source = { dataset: name, config: { language, extra: mode ? { mode } : undefined } };
  return (
    <>
      <div class="row">
        <select aria-label="Dataset" value={name} onChange={(e) => navigate(href('datasets', e.currentTarget.value))}>
          {!type && <option>{name}</option>}
          {datasets.map((each) => <option value={each.name}>{each.name} ({count(each.problems)})</option>)}
        </select>
        {language && <LanguageOption value={language} onChange={setLanguage} />}
        {mode && (
          <select aria-label="Mode" value={mode} onChange={(event) => setMode(event.currentTarget.value)}>
            <option value="output">Predict the output</option>
            <option value="input">Predict the input</option>
          </select>
        )}
        <span class="hint">The operator adds more with <code>proctor dataset add NAME</code>.</span>
      </div>
      <Browser key={JSON.stringify(source)} source={source} />
    </>
  );
}

export function DatasetsPage({ name = 'starter' }: { name?: string }) {
  const load = useGet<{ datasets: Dataset[] }>('datasets');
  return (
    <Page title="Datasets" lead="Read a prompt, paste a completion, and see how it is judged.">
      <Loaded load={load}>{({ datasets }) => <Chosen name={name} datasets={datasets} />}</Loaded>
    </Page>
  );
}
