import { useId, useState } from 'preact/hooks';
import { get } from '../api/client';
import { useLoad } from '../api/hooks';
import { navigate } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { moment, words, zone } from '../ui/format';
import { Icon } from '../ui/icon';
import { InputField, onSubmit } from '../ui/layout';
import { FIELDS, filtersOf, isLabel, LABEL, routeOf, titleOf, viewWith } from './query';
import { FAILURES, SUMMARY, type Summary, VERDICTS } from './summary';

const HOUR_MS = 3_600_000;
const RECENT = new Map([['Last hour', 1], ['Last 24 hours', 24], ['Last 7 days', 7 * 24], ['Last 30 days', 30 * 24]]);
const ANY_FAILURE = [...FAILURES.keys()].join(',');
const VERDICT_CHOICES = new Map([
  ['', 'Any verdict'], [ANY_FAILURE, 'Any failure'],
  ...[...VERDICTS.keys()].map((name) => [name, words(name)] as const), ['none', 'Not judged'],
]);
/** The other fields' values are those that records have. */
const CHOICES = new Map([
  ['status', ['completed', 'error', 'timeout', 'sandbox_error', 'running']],
  ['reason', ['exit_code', 'signal', 'compile_error', 'time_limit', 'memory_limit', 'output_limit', 'cancelled']],
  ['kept', ['true', 'false']],
]);

const stamp = (time: string | number): string => new Date(time).toISOString().replace('.000Z', 'Z');

const hasZone = (text: string): boolean => /T.*(Z|[+-]\d\d:\d\d)$/.test(text) && !Number.isNaN(Date.parse(text));

function VerdictPicker({ query }: { query: URLSearchParams }) {
  const value = query.getAll('verdict').join(',');
  return (
    <select aria-label="Verdict" value={value} onChange={({ currentTarget }) =>
      navigate(viewWith({ verdict: currentTarget.value ? [currentTarget.value] : [] }))}>
      {[...VERDICT_CHOICES].map(([name, title]) => <option value={name}>{title}</option>)}
      {!VERDICT_CHOICES.has(value) && <option value={value}>Chosen verdicts</option>}
    </select>
  );
}

function PeriodDialog({ query, onClose }: { query: URLSearchParams; onClose: () => void }) {
  const local = (name: string): string => {
    const text = query.get(name) ?? '';
    return hasZone(text) ? moment(text).slice(0, 16).replace(' ', 'T') : '';
  };
  const [from, setFrom] = useState(local('from'));
  const [to, setTo] = useState(local('to'));
  const apply = (): Promise<void> => {
    if (from && to && from > to) return Promise.reject(new Error('The period ends before it starts.'));
    navigate(viewWith({ from: from ? [stamp(from)] : [], to: to ? [stamp(Date.parse(to) + 59_000)] : [] }));
    return Promise.resolve(onClose());
  };
  const field = { type: 'datetime-local', max: '9999-12-30T00:00' };
  return (
    <FormDialog title="Choose a period" verb="Show" submit={apply} onClose={onClose}>
      <InputField label="From" {...field} value={from} onText={setFrom} />
      <InputField label="To" {...field} value={to} onText={setTo}
        hint={`In your own time, which is now ${zone()}. Either may be left empty.`} />
    </FormDialog>
  );
}

function PeriodPicker({ query }: { query: URLSearchParams }) {
  const [asking, setAsking] = useState(false);
  const value = query.get('from') || query.get('to') ? 'chosen' : '';
  const choose = (select: HTMLSelectElement): void => {
    const hours = RECENT.get(select.value);
    const from = hours ? [stamp(Math.floor(Date.now() / 1000) * 1000 - hours * HOUR_MS)] : [];
    if (select.value === 'other') setAsking(true);
    else navigate(viewWith({ from, to: [] }));
    select.value = value;
  };
  return (
    <>
      <select aria-label="Period" value={value} onChange={(event) => choose(event.currentTarget)}>
        <option value="">All time</option>
        {value && <option value={value}>Chosen period</option>}
        {[...RECENT.keys()].map((name) => <option>{name}</option>)}
        <option value="other">Another period…</option>
      </select>
      {asking && <PeriodDialog query={query} onClose={() => setAsking(false)} />}
    </>
  );
}

function FieldPicker({ query, labels }: { query: URLSearchParams; labels: string[] }) {
  const [field, setField] = useState('problem');
  const [value, setValue] = useState('');
  const [wanted, setWanted] = useState(false);
  const list = useId();
  const route = routeOf(SUMMARY, query, { [field]: [], group_by: [field], limit: ['500'] });
  // Only once they can be seen: each search reads all the records.
  const known = useLoad(wanted ? route : '', async (signal) => CHOICES.get(field)
    ?? (wanted ? (await get<Summary>(route, signal)).rows.map((row) => row.value ?? '') : []));
  const add = (): void => {
    // Blanks that were pasted with a value are no part of it.
    const meant = known.data?.includes(value) ? value : value.trim();
    if (meant) navigate(viewWith({ [field]: [meant] }));
    setValue('');
  };
  const keys = [...new Set([...labels.map((key) => LABEL + key), ...[field].filter(isLabel)])];
  return (
    <form class="row adder" onSubmit={onSubmit(add)}>
      <select aria-label="Filter by" value={field} onChange={(event) => setField(event.currentTarget.value)}>
        {FIELDS.map((name) => <option value={name}>{words(name)}</option>)}
        {keys.length > 0 && (
          <optgroup label="Labels">{keys.map((name) => <option value={name}>{titleOf(name)}</option>)}</optgroup>
        )}
      </select>
      <input aria-label="Value" placeholder="is exactly…" list={list} autocomplete="off" spellcheck={false}
        value={value} onFocus={() => setWanted(true)} onBlur={() => setWanted(false)}
        onInput={(event) => setValue(event.currentTarget.value)} />
      <datalist id={list}>{[...new Set(known.data)].map((each) => <option value={each} />)}</datalist>
      <button><Icon name="add" />Add filter</button>
    </form>
  );
}

function described(name: string, values: string[]): string {
  const [first = ''] = values;
  if (name === 'from' || name === 'to') return hasZone(first) ? moment(first) : first.replace(/^[\d-]+$/, '$& UTC');
  if (name === 'verdict' && first === ANY_FAILURE) return 'any failure';
  return values.length > 3 ? `${first} … ${values.at(-1)} (${values.length} values)` : values.join(', ') || '(empty)';
}

/** `labels` are the keys that the runs in view have. */
export function Filters({ query, labels }: { query: URLSearchParams; labels: string[] }) {
  const names = [...new Set(filtersOf(query).map(([name]) => name))];
  return (
    <section class="stack filters" aria-label="Filters">
      <div class="row">
        <VerdictPicker query={query} />
        <PeriodPicker query={query} />
        <FieldPicker query={query} labels={labels} />
      </div>
      {names.length > 0 && (
        <div class="row">
          {names.map((name) => (
            <a class="chip chosen" href={viewWith({ [name]: [] })} aria-label={`Remove the filter ${name}`}>
              <bdi class="key">{titleOf(name)}</bdi>
              <bdi>{described(name, query.getAll(name))}</bdi>
              <span aria-hidden="true">×</span>
            </a>
          ))}
          <a class="hint" href={viewWith(Object.fromEntries(names.map((name) => [name, []])))}>Remove all</a>
        </div>
      )}
    </section>
  );
}
