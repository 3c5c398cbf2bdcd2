import { useState } from 'preact/hooks';
import { get, send } from '../api/client';
import { curl } from '../api/curl';
import { useAction } from '../api/hooks';
import { currentKey } from '../api/key';
import { pageOf } from '../datasets/api';
import { href, useQuery } from '../shell/router';
import { CopyButton, download } from '../ui/export';
import { Loaded, Notice, Problem } from '../ui/feedback';
import { count, percent, plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Fact, Page } from '../ui/layout';
import { Filters } from './filters';
import { RunList } from './list';
import { Problems } from './problems';
import { filtersOf, routeOf, useSteady } from './query';
import { type Counts, score, SUMMARY, type Summary } from './summary';
import { Trend } from './trend';

const MOST_CSV_LINES = 100_000;

const EXAMPLE = {
  dataset: 'starter', problem: 'sum-of-line', code: 'print(input())', labels: { run: 'first', step: '1' }, keep: 'all',
};

function Tiles({ totals }: { totals: Counts }) {
  const { accepted = 0, checker_error: tests = 0, sandbox_error: judged = 0 } = totals.verdicts;
  const decided = accepted + totals.failed;
  const ours = judged + (totals.unjudged.sandbox_error ?? 0);
  return (
    <dl class="tiles">
      <Fact label="Runs" note={`${count(totals.failed)} judged to fail`}>{count(totals.runs)}</Fact>
      <Fact label="Accepted" note={`${count(accepted)} of ${count(decided)}`}>
        {percent(decided ? accepted / decided : null)}
      </Fact>
      <Fact label="Mean score" note={`Of ${plural(totals.scored, 'scored run')}`}>{score(totals.mean_score)}</Fact>
      <Fact label="Not the answer's fault" note={`${count(tests)} in the tests, ${count(ours)} in the service`}>
        {count(tests + ours)}
      </Fact>
    </dl>
  );
}

function Start() {
  const command = curl('POST', 'judge', { withKey: Boolean(currentKey()), body: EXAMPLE, indent: true });
  return (
    <Card title="Send labels, and keep what ran" actions={<CopyButton label="Copy as curl" text={command} />}>
      <p>
        Give any request <code>labels</code>, such as the training step, to filter and chart by them here. A run's code
        and output are stored only if you ask: send <code>keep</code> as <code>failures</code> or <code>all</code>, or
        choose that for every run in <a href={href('settings')}>Settings</a>.
      </p>
      <figure class="excerpt"><pre tabIndex={0}>{command}</pre></figure>
    </Card>
  );
}

function View({ query }: { query: URLSearchParams }) {
  const load = useSteady<Summary>(routeOf(SUMMARY, query));
  const filtered = filtersOf(query).length > 0;
  const draw = (summary: Summary) => {
    if (!summary.totals.runs) {
      return filtered
        ? <div class="card"><Empty icon="runs" title="No run matches">Remove a filter to see more.</Empty></div>
        : <><div class="card"><Empty icon="runs" title="Nothing has run yet" /></div><Start /></>;
    }
    return (
      <>
        <Tiles totals={summary.totals} />
        <Trend byTime={summary} query={query} />
        {Object.keys(summary.totals.verdicts).length > 0 && (
          <div class="halves"><Problems always="fail" query={query} /><Problems always="pass" query={query} /></div>
        )}
        <RunList query={query} />
        {!filtered && !summary.labels.length && <Start />}
      </>
    );
  };
  return (
    <>
      <Filters query={query} labels={load.data?.labels ?? []} />
      <div class="stack" aria-busy={load.stale}><Loaded load={load}>{draw}</Loaded></div>
    </>
  );
}

export function RunsPage() {
  const [query] = useQuery();
  const [round, setRound] = useState(0);
  const [isCut, setCut] = useState(false);
  const saving = useAction();
  const [dataset, problem] = ['dataset', 'problem'].map((name) => query.getAll(name).length === 1 && query.get(name));
  const save = async (): Promise<void> => {
    const { totals } = await get<Summary>(routeOf(SUMMARY, query));
    const sheet = await (await send('GET', routeOf('executions', query, { format: ['csv'] }))).blob();
    // Without this mark, Excel does not take the file for UTF-8.
    download('runs.csv', new Blob(['\ufeff', sheet], { type: sheet.type }));
    setCut(totals.runs > MOST_CSV_LINES);
  };
  return (
    <Page title="Runs" lead="What ran, and how it was judged." actions={(
      <>
        {dataset && problem && <a class="button" href={pageOf(dataset, 'problem', problem)}>Open the problem</a>}
        <button type="button" onClick={() => setRound(round + 1)}>Refresh</button>
        <button type="button" aria-disabled={saving.busy} onClick={() => saving.run(save)}>
          <Icon name="download" />Download CSV
        </button>
      </>
    )}>
      <Problem error={saving.error} />
      {isCut && <Notice>The file has only the newest {count(MOST_CSV_LINES)} runs. Filter for the others.</Notice>}
      <View key={round} query={query} />
    </Page>
  );
}
