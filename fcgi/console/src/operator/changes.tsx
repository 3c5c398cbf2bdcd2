// Who changed what.
import { type Paged, usePaged } from '../api/hooks';
import { useQuery } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { count, moment, money } from '../ui/format';
import { Card, Empty, Field, InputField } from '../ui/layout';
import { type Column, Pager, Table } from '../ui/table';
import { AccountLink, withoutSecret } from './accounts';
import type { Change } from './types';

const ACTIONS: Record<string, string> = {
  'account.create': 'Account created',
  'account.change': 'Plan or status changed',
  'account.credit': 'Credited',
  'key.create': 'Key created',
  'key.revoke': 'Key revoked',
  'settings.change': 'Settings changed',
  'callback_secret.rotate': 'Callback secret rotated',
};

function shown(name: string, value: unknown): string {
  if (Number.isInteger(value)) return (name.endsWith('_micros') ? money : count)(value as number);
  if (Array.isArray(value)) return value.join(', ') || 'none';
  return typeof value === 'string' ? value : JSON.stringify(value ?? undefined) ?? 'none';
}

function Values({ change: { key, before, after, note } }: { change: Change }) {
  // Of something new, only what was set.
  const values = Object.entries(after).filter(([, value]) => before ?? value);
  return (
    <ul class="values">
      {key && <li class="id">{key}…</li>}
      {values.map(([name, value]) => (
        <li>
          <span class="muted">{name.replace(/_micros$/, '')}</span>{' '}
          {before && <><bdi>{shown(name, before[name])}</bdi> → </>}<bdi>{shown(name, value)}</bdi>
        </li>
      ))}
      {note && <li><span class="muted">note</span> <bdi>{note}</bdi></li>}
    </ul>
  );
}

function Actor({ actor: { account, key, user, sudo_user } }: Pick<Change, 'actor'>) {
  const how = account ? key ?? 'local mode' : `command${sudo_user ? `, as ${user}` : ''}`;
  return <><bdi>{account ?? sudo_user ?? user}</bdi> <span class="hint">{how}</span></>;
}

const COLUMNS: Column<Change>[] = [
  { title: 'When', cell: (change) => moment(change.created_at) },
  { title: 'Who', kind: 'text', cell: (change) => <Actor actor={change.actor} /> },
  { title: 'Account', kind: 'text', cell: (change) => <AccountLink name={change.account} /> },
  { title: 'What', cell: (change) => ACTIONS[change.action] ?? change.action },
  { title: 'Values', kind: 'text', cell: (change) => <Values change={change} /> },
];

function Entries({ load, columns }: { load: Paged<Change>; columns: Column<Change>[] }) {
  return (
    <Loaded load={load}>
      {(rows) => (rows.length
        ? <Table label="Log of changes" columns={columns} rows={rows} />
        : <Empty title="No changes" />)}
    </Loaded>
  );
}

export function AccountChanges({ name }: { name: string }) {
  const load = usePaged<Change>(`changes?${new URLSearchParams({ account: name })}`, 10);
  return (
    <Card title="Changes" flush actions={<Pager {...load} />}>
      <Entries load={load} columns={COLUMNS.filter(({ title }) => title !== 'Account')} />
    </Card>
  );
}

export function ChangeLog() {
  const [query, setQuery] = useQuery();
  const filters = Object.fromEntries(['account', 'actor', 'action', 'from', 'to']
    .map((name) => [name, query.get(name)?.trim() ?? '']));
  const load = usePaged<Change>(`changes?${new URLSearchParams(filters)}`, 50);
  const search = (name: string, label: string, placeholder: string) => (
    <InputField type="search" label={label} placeholder={placeholder} maxLength={63} value={query.get(name) ?? ''}
      onText={(text) => setQuery({ [name]: withoutSecret(text) }, { replace: true })} />
  );
  // Not while the year is still being typed.
  const day = (name: string, label: string) => (
    <InputField type="date" label={label} value={filters[name]}
      onText={(text) => (!text || text >= '1970') && setQuery({ [name]: text }, { replace: true })} />
  );
  return (
    <Card title="Changes" flush actions={<Pager {...load} />}>
      <div class="card-body">
        <div class="form-grid">
          {search('account', 'Account', 'Its whole name')}
          {search('actor', 'Who', 'Name or key')}
          <Field label="What">
            {(tie) => (
              <select {...tie} value={filters.action}
                onChange={(event) => setQuery({ action: event.currentTarget.value })}>
                <option value="">Anything</option>
                {Object.entries(ACTIONS).map(([name, title]) => <option value={name}>{title}</option>)}
              </select>
            )}
          </Field>
          {day('from', 'First day (UTC)')}
          {day('to', 'Last day (UTC)')}
        </div>
      </div>
      <Entries load={load} columns={COLUMNS} />
    </Card>
  );
}
