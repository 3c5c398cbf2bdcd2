import { useState } from 'preact/hooks';
import { get, send } from '../api/client';
import { useLoad } from '../api/hooks';
import type { Report } from '../api/types';
import { FormDialog } from '../ui/dialog';
import { download } from '../ui/export';
import { Loaded } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Field, Page } from '../ui/layout';
import { type Period, PRESETS, thisMonth } from './period';
import { Records } from './records';
import { Reports } from './report';
import { Statement } from './statement';

const CUSTOM = 'Custom';

const route = ({ from, to }: Period, group: string): string => `usage?from=${from}&to=${to}&group_by=${group}`;

function PeriodPicker({ period, onChange }: { period: Period; onChange: (period: Period) => void }) {
  const [preset, setPreset] = useState('This month');
  const choose = (name: string): void => {
    setPreset(name);
    onChange(PRESETS.get(name)?.() ?? period);
  };
  const end = (name: keyof Period, label: string) => (
    <input type="date" aria-label={label} value={period[name]} onChange={({ currentTarget: { value } }) => {
      if (value) onChange({ ...period, [name]: value });
    }} />
  );
  return (
    <>
      <select aria-label="Period" value={preset} onChange={(event) => choose(event.currentTarget.value)}>
        {[...PRESETS.keys(), CUSTOM].map((name) => <option>{name}</option>)}
      </select>
      {preset === CUSTOM && [end('from', 'From'), end('to', 'To')]}
    </>
  );
}

function CsvDialog({ period, onClose }: { period: Period; onClose: () => void }) {
  const [group, setGroup] = useState('day');
  const save = async (): Promise<void> => {
    const response = await send('GET', `${route(period, group)}&format=csv`);
    download(`usage-by-${group}-${period.from}-${period.to}.csv`, await response.blob());
    onClose();
  };
  return (
    <FormDialog title="Download usage" verb="Download" submit={save} onClose={onClose}>
      <Field label="One row for each"
        hint={`From ${period.from} to ${period.to}. An unavailable value is an empty cell.`}>
        {(tie) => (
          <select {...tie} value={group} onChange={(event) => setGroup(event.currentTarget.value)}>
            {['day', 'language', 'key'].map((name) => <option>{name}</option>)}
          </select>
        )}
      </Field>
    </FormDialog>
  );
}

export function UsagePage() {
  const [period, setPeriod] = useState(thisMonth);
  const [saving, setSaving] = useState(false);
  const load = useLoad(JSON.stringify(period), (signal) => Promise.all([
    get<Report<'day'>>(route(period, 'day'), signal), get<Report<'language'>>(route(period, 'language'), signal)]));
  return (
    <Page title="Usage" lead={`${period.from} to ${period.to}, in UTC.`} actions={(
      <>
        <PeriodPicker period={period} onChange={setPeriod} />
        <button type="button" onClick={() => setSaving(true)}><Icon name="download" />Download CSV</button>
      </>
    )}>
      <Loaded load={load}>{([byDay, byLanguage]) => <Reports byDay={byDay} byLanguage={byLanguage} />}</Loaded>
      <Statement />
      <Records />
      {saving && <CsvDialog period={period} onClose={() => setSaving(false)} />}
    </Page>
  );
}
