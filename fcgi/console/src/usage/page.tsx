import { useState } from 'preact/hooks';
import { ApiError, get, send } from '../api/client';
import { useLoad } from '../api/hooks';
import type { Report } from '../api/types';
import { setQuery, useQuery } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { download } from '../ui/export';
import { Loaded } from '../ui/feedback';
import { words } from '../ui/format';
import { Icon } from '../ui/icon';
import { Field, Page } from '../ui/layout';
import { CUSTOM, type Period, periodOf, periodText, PRESETS, queryOf } from './period';
import { Records } from './records';
import { Reports } from './report';
import { Statement } from './statement';

const route = (base: string, period: Period, group: string): string =>
  `${base}usage?${queryOf(period)}&group_by=${group}`;

export function PeriodPicker({ period: { name, from, to } }: { period: Period & { name: string } }) {
  const choose = (period: string) =>
    setQuery(period === CUSTOM ? { period: null, from, to } : { period, from: null, to: null });
  const end = (which: keyof Period, label: string) => (
    <input type="date" aria-label={label} value={{ from, to }[which]} onChange={({ currentTarget: { value } }) => {
      // Not while the year is still being typed.
      if (value >= '1970') setQuery({ from, to, [which]: value }, { replace: true });
    }} />
  );
  return (
    <>
      <select aria-label="Period" value={name} onChange={(event) => choose(event.currentTarget.value)}>
        {[...PRESETS.keys(), CUSTOM].map((each) => <option value={each}>{words(each)}</option>)}
      </select>
      {name === CUSTOM && [end('from', 'From'), end('to', 'To')]}
    </>
  );
}

function CsvDialog({ base, period, onClose }: { base: string; period: Period; onClose: () => void }) {
  const [group, setGroup] = useState('day');
  const save = async (): Promise<void> => {
    const response = await send('GET', `${route(base, period, group)}&format=csv`);
    download(`usage-by-${group}-${period.from}-${period.to}.csv`, await response.blob());
    onClose();
  };
  return (
    <FormDialog title="Download usage" verb="Download" submit={save} onClose={onClose}>
      <Field label="One row for each"
        hint={`From ${periodText(period)}. An unavailable value is an empty cell.`}>
        {(tie) => (
          <select {...tie} value={group} onChange={(event) => setGroup(event.currentTarget.value)}>
            {['day', 'language', 'key'].map((name) => <option>{name}</option>)}
          </select>
        )}
      </Field>
    </FormDialog>
  );
}

/** With `of`, an admin looks at another account: `base` is its route, and the rest leads back to its page. */
export function UsagePage({ of }: { of?: { base: string; title: string; href: string } }) {
  const base = of?.base ?? '';
  const period = periodOf(useQuery()[0]);
  const [saving, setSaving] = useState(false);
  const load = useLoad(base + queryOf(period), (signal) => Promise.all([
    get<Report<'day'>>(route(base, period, 'day'), signal),
    get<Report<'language'>>(route(base, period, 'language'), signal)]));
  const isPeriod = !(load.error instanceof ApiError && load.error.code === 'bad_query');
  return (
    <Page title="Usage" parent={of} lead={`${periodText(period)}.`} actions={(
      <>
        <PeriodPicker period={period} />
        <button type="button" onClick={() => setSaving(true)}><Icon name="download" />Download CSV</button>
      </>
    )}>
      <Loaded load={load}>{([byDay, byLanguage]) => <Reports byDay={byDay} byLanguage={byLanguage} />}</Loaded>
      {isPeriod && <Statement base={base} period={period} />}
      {isPeriod && !of && <Records key={queryOf(period)} period={period} />}
      {saving && <CsvDialog base={base} period={period} onClose={() => setSaving(false)} />}
    </Page>
  );
}
