// The problems that always fail or always pass. Neither kind teaches a model anything, and the first may be broken.
import { navigate } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { count, plural, words } from '../ui/format';
import { Card, Empty } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { routeOf, useSteady, viewWith } from './query';
import { FAILURES, type Group, SUMMARY, type Summary } from './summary';

const LEAST_RUNS = ['1', '2', '4', '8', '16', '32'];
const USUAL_LEAST = '2';

export const ProblemLink = ({ dataset, problem }: { dataset?: string | null; problem: string }) => (
  <a class="problem" href={viewWith({ problem: [problem], dataset: dataset ? [dataset] : [] })} title={problem}>
    {dataset && <><bdi class="muted">{dataset}</bdi><span class="muted"> / </span></>}<bdi>{problem}</bdi>
  </a>
);

const commonestFailure = ({ verdicts }: Group): string =>
  [...FAILURES.keys()].reduce((most, name) => ((verdicts[name] ?? 0) > (verdicts[most] ?? 0) ? name : most));

const PROBLEM: Column<Group> = {
  title: 'Problem', cell: (row) => <ProblemLink dataset={row.dataset} problem={row.value ?? ''} />,
};

const COLUMNS: Record<'fail' | 'pass', Column<Group>[]> = {
  fail: [
    PROBLEM,
    { title: 'Mostly', cell: (row) => words(commonestFailure(row)) },
    { title: 'Failed', kind: 'number', cell: (row) => count(row.failed) },
  ],
  pass: [PROBLEM, { title: 'Passed', kind: 'number', cell: (row) => count(row.verdicts.accepted) }],
};

export function Problems({ always, query }: { always: 'fail' | 'pass'; query: URLSearchParams }) {
  const least = query.get('min_runs') || USUAL_LEAST;
  const title = `Problems that always ${always}`;
  // Among only the wrong answers, every problem would always fail.
  const load = useSteady<Summary>(routeOf(SUMMARY, query, {
    verdict: [], status: [], reason: [], kept: [],
    group_by: ['problem'], always: [always], min_runs: [least], limit: ['1000'],
  }));
  const draw = ({ rows, groups, runs_not_grouped: left }: Summary) => (
    <>
      {rows.length
        ? <Table label={title} columns={COLUMNS[always]} rows={rows} />
        : <Empty title="None">No problem that was judged so often {always}ed every time.</Empty>}
      {(groups > rows.length || left > 0) && (
        <footer class="card-foot hint">
          {groups > rows.length && `These are the ${count(rows.length)} with the most runs. `}
          {left > 0 && `There are too many problems to count, so the oldest ${plural(left, 'run')} are left out.`}
        </footer>
      )}
    </>
  );
  return (
    <Card title={title} class="problems" flush actions={(
      <>
        {load.data && <span class="badge">{count(load.data.groups)}</span>}
        <select aria-label={`Fewest runs that ${always}`} class="small" value={least} onChange={({ currentTarget }) =>
          navigate(viewWith({ min_runs: currentTarget.value === USUAL_LEAST ? [] : [currentTarget.value] }))}>
          {[...new Set([...LEAST_RUNS, least])].map((each) => <option value={each}>{each}+ runs</option>)}
        </select>
      </>
    )}>
      <div class="listing" aria-busy={load.stale}><Loaded load={load}>{draw}</Loaded></div>
    </Card>
  );
}
