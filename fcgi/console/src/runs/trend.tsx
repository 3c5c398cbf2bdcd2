// Verdicts and the mean score, over time or over the values of a label.
import { navigate } from '../shell/router';
import { BarChart, type Series } from '../ui/chart';
import { Loaded } from '../ui/feedback';
import { count, moment, plural, words, zone } from '../ui/format';
import { Card, Empty } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { type Changes, LABEL, routeOf, titleOf, useSteady, viewWith } from './query';
import { type Counts, type Group, joined, score, SUMMARY, type Summary, UNJUDGED, VERDICTS } from './summary';

const DAY_SECONDS = 86_400;
const MOST_BARS = 200;
const MOST_NAMED_BARS = 60;
const FIELDS = ['time', 'dataset', 'language', 'route'];

interface Bar extends Counts {
  name: string;
  /** The filters that leave only its runs. */
  changes: Changes;
}

function periodBars({ rows, period_seconds: seconds }: Summary, query: URLSearchParams): Bar[] {
  const name = (from: string): string => {
    if (!seconds || seconds >= DAY_SECONDS) return from.slice(0, 10);
    return seconds < 60 ? moment(from).slice(11, 19) : moment(from).slice(5, 16);
  };
  // The first and the last may reach past the period that is in view, whose ends then stay.
  const within = (end: 'from' | 'to', time: string, isOuter: boolean): Changes => {
    const text = query.get(end) ?? '';
    const given = Date.parse(end === 'to' && text.length === 10 ? `${text}T23:59:59Z` : text);
    return isOuter && (end === 'from' ? given > Date.parse(time) : given < Date.parse(time)) ? {} : { [end]: [time] };
  };
  return rows.map(({ from = '', to = '', ...counts }, at) => ({
    ...counts,
    name: name(from),
    changes: { ...within('from', from, at === 0), ...within('to', to, at === rows.length - 1) },
  }));
}

/** More numbers than can be drawn are joined with their neighbours. Of other values, the rarer are left out. */
function valueBars({ rows, group_by: field }: Summary): Bar[] {
  const bar = (groups: Group[]): Bar => {
    const values = groups.map((group) => group.value ?? '');
    const name = values.length > 1 ? `${values[0]}–${values.at(-1)}` : values[0] || '(empty)';
    return { ...joined(groups), name, changes: { [field]: values } };
  };
  if (!rows.every((row) => /^\D{0,12}[\d.e+-]{1,20}$/.test(row.value ?? ''))) {
    const largest = new Set([...rows].sort((a, b) => b.runs - a.runs).slice(0, MOST_NAMED_BARS));
    return rows.filter((row) => largest.has(row)).map((row) => bar([row]));
  }
  const size = [1, 2, 5, 10, 20, 50].find((each) => each * MOST_BARS >= rows.length) ?? 100;
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, at) => bar(rows.slice(at * size, (at + 1) * size)));
}

function stacksOf(bars: Bar[]): Series[] {
  const series = (kind: 'verdicts' | 'unjudged', colours: Map<string, string>, suffix: string) =>
    [...colours].map(([name, colour]) =>
      ({ label: words(name) + suffix, colour, values: bars.map((bar) => bar[kind][name] ?? 0) }));
  return [...series('verdicts', VERDICTS, ''), ...series('unjudged', UNJUDGED, ', not judged')]
    .filter(({ values }) => values.some(Boolean));
}

function noteOn(summary: Summary, bars: Bar[]): string {
  const { group_by: field, period_seconds: seconds, runs_without_value: without } = summary;
  if (seconds) return seconds < DAY_SECONDS ? `Times are ${zone(summary.rows.at(-1)?.from)}.` : 'Days are UTC.';
  const left = summary.totals.runs - without - joined(bars).runs;
  return [
    without > 0 && `${plural(without, 'run')} without ${titleOf(field)} ${without === 1 ? 'is' : 'are'} left out.`,
    left > 0 && `There are too many values to draw, so ${count(left)} of the runs are left out.`,
  ].filter(Boolean).join(' ');
}

function Drawing({ summary, query }: { summary: Summary; query: URLSearchParams }) {
  const field = summary.group_by;
  const bars = field === 'time' ? periodBars(summary, query) : valueBars(summary);
  const stacks = stacksOf(bars);
  const chosen = query.getAll(field);
  const marked = chosen.length === 1 ? bars.findIndex((bar) => bar.changes[field]?.includes(chosen[0] ?? '')) : -1;
  const line = { label: 'Mean score', colour: 'text', values: bars.map((bar) => bar.mean_score) };
  const columns: Column<Bar>[] = [
    { title: titleOf(field), kind: 'text', cell: (bar) => <a href={viewWith(bar.changes)}><bdi>{bar.name}</bdi></a> },
    { title: 'Runs', kind: 'number', cell: (bar) => count(bar.runs) },
    { title: line.label, kind: 'number', cell: (bar) => score(bar.mean_score) },
    ...stacks.map(({ label, values }): Column<Bar> =>
      ({ title: label, kind: 'number', cell: (_, at) => count(values[at]) })),
  ];
  if (!bars.length) return <Empty title="Nothing to draw">None of these runs has a value for it.</Empty>;
  return (
    <>
      <div class="card-body">
        <BarChart label={`Verdicts and mean score by ${titleOf(field)}`} names={bars.map((bar) => bar.name)}
          stacks={stacks} line={summary.totals.scored ? line : undefined} marked={marked < 0 ? undefined : marked}
          onPick={(at) => bars[at]?.runs && navigate(viewWith(at === marked && bars[at].changes[field]?.length === 1
            ? { [field]: [] } : bars[at].changes))} />
      </div>
      <details class="figures">
        <summary>
          Show the figures <span class="hint">Click a bar to see its runs. {noteOn(summary, bars)}</span>
        </summary>
        <Table label="Figures" columns={columns} rows={bars} />
      </details>
    </>
  );
}

/** With one value chosen the others stay in view, since a single bar would say nothing. */
function ByValue({ field, query }: { field: string; query: URLSearchParams }) {
  const load = useSteady<Summary>(routeOf(SUMMARY, query,
    { group_by: [field], limit: ['20000'], ...query.getAll(field).length === 1 && { [field]: [] } }));
  const draw = (summary: Summary) => <Drawing summary={summary} query={query} />;
  return <div aria-busy={load.stale}><Loaded load={load}>{draw}</Loaded></div>;
}

export function Trend({ byTime, query }: { byTime: Summary; query: URLSearchParams }) {
  const field = query.get('group_by') || 'time';
  const others = [...new Set([...byTime.labels.map((key) => LABEL + key), field])]
    .filter((name) => !FIELDS.includes(name));
  const option = (name: string) => <option value={name}>by {titleOf(name)}</option>;
  return (
    <Card title="Verdicts and mean score" flush actions={(
      <select aria-label="Chart by" class="small" value={field} onChange={({ currentTarget: { value } }) =>
        navigate(viewWith({ group_by: value === 'time' ? [] : [value] }))}>
        {FIELDS.map(option)}
        {others.length > 0 && <optgroup label="Labels">{others.map(option)}</optgroup>}
      </select>
    )}>
      {field === 'time' ? <Drawing summary={byTime} query={query} /> : <ByValue field={field} query={query} />}
    </Card>
  );
}
