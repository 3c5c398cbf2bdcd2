import type { Execution } from '../api/types';
import { href, navigate } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { duration, moment } from '../ui/format';
import { Card, Empty } from '../ui/layout';
import { type Column, Pager } from '../ui/table';
import { ProblemLink } from './problems';
import { LABEL, routeOf, useSteady, viewWith } from './query';
import { outcomeOf, RecordTable } from './records';
import { score } from './summary';

const labelsOf = ({ labels }: Execution) => (
  <div class="chips">
    {Object.entries(labels).map(([key, value]) => (
      <a class="chip" href={viewWith({ [LABEL + key]: [value] })} title={`${key}=${value}`}>
        <bdi class="key">{key}</bdi><bdi>{value}</bdi>
      </a>
    ))}
  </div>
);

const COLUMNS: Column<Execution>[] = [
  { title: 'Verdict', cell: (record) => outcomeOf(record, record.verdict) },
  { title: 'Score', kind: 'number', cell: (record) => record.verdict && score(record.score) },
  {
    title: 'Problem',
    cell: ({ dataset, problem, route }) =>
      (problem === null ? <span class="muted">{route}</span> : <ProblemLink dataset={dataset} problem={problem} />),
  },
  { title: 'Labels', cell: labelsOf },
  {
    title: 'Time',
    kind: 'number',
    cell: ({ same_as: first, execution_time_ms: ms }) => (first
      ? <a class="muted" href={href('runs', first)} title="The same answer ran only once">repeat</a> : duration(ms)),
  },
];

/** The page before each that has been reached from it. From an address that was pasted, Newer leads to the first. */
const earlier = new Map<string, string[]>();

export function RunList({ query }: { query: URLSearchParams }) {
  const cursor = query.getAll('cursor').filter(Boolean).slice(0, 1);
  const load = useSteady<{ executions: Execution[]; next: string | null }>(
    routeOf('executions', query, { limit: ['25'], cursor }));
  const place = (at = '') => routeOf(at, query);
  const next = !load.stale && load.data?.next;
  const older = next ? (): void => {
    earlier.set(place(next), cursor);
    navigate(viewWith({ cursor: [next] }));
  } : undefined;
  const newer = cursor.length ? () => navigate(viewWith({ cursor: earlier.get(place(cursor[0])) ?? [] })) : undefined;
  return (
    <Card title="Newest first" flush actions={<Pager newer={newer} older={older} />}>
      <div aria-busy={load.stale}>
        <Loaded load={load}>
          {({ executions: rows }) => (rows.length
            ? <RecordTable label="Runs" time={moment} columns={COLUMNS} rows={rows} />
            : <Empty title="No older runs" />)}
        </Loaded>
      </div>
    </Card>
  );
}
