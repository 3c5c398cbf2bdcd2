import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { usePaged } from '../api/hooks';
import { NewKey } from '../settings/keys';
import { href, navigate, useQuery } from '../shell/router';
import { Badge } from '../ui/badge';
import { FormDialog } from '../ui/dialog';
import { Loaded } from '../ui/feedback';
import { alignedMoney, count, date } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, InputField } from '../ui/layout';
import { type Column, Pager, Table } from '../ui/table';
import { PlanFields, usePlanForm } from './plan';
import type { ManagedAccount } from './types';

export const AccountLink = ({ name }: { name: string }) => <a href={href('operator', 'accounts', name)}>{name}</a>;

const COLUMNS: Column<ManagedAccount>[] = [
  { title: 'Name', kind: 'text', cell: ({ name }) => <AccountLink name={name} /> },
  { title: 'Status', cell: (account) => <Badge word={account.disabled ? 'disabled' : 'active'} /> },
  { title: 'Billing', cell: (account) => (account.prepaid ? 'Prepaid' : 'Postpaid') },
  { title: 'Executions this month', kind: 'number', cell: (account) => count(account.monthly_executions) },
  { title: 'Charged this month', kind: 'number', cell: (account) => alignedMoney(account.monthly_spend_micros) },
  { title: 'Balance', kind: 'number', cell: (account) => alignedMoney(account.balance_micros) },
  { title: 'Created', cell: (account) => date(account.created_at) },
];

/** A pasted key is cut to its id, so that the secret gets into no address and no log. */
export const withoutSecret = (text: string): string => text.replace(/(pk_[\da-f]{10})[\da-f]+/gi, '$1');

function CreateAccount({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('');
  const [made, setMade] = useState<{ name: string; key: string }>();
  const form = usePlanForm('operator.new-account');
  const create = async (): Promise<void> => {
    setMade(await call('POST', 'accounts', { body: { name: name.trim(), ...form.changes } }));
    form.forget();
  };
  if (made) {
    return (
      <NewKey title={`The first key of ${made.name}`} secret={made.key}
        onClose={() => navigate(href('operator', 'accounts', made.name))} />
    );
  }
  return (
    <FormDialog title="New account" verb="Create account" wide submit={create} onClose={onClose}>
      <InputField label="Name" hint="Letters, digits and _-. It cannot be changed later." required maxLength={63}
        autocomplete="off" value={name} onText={setName} />
      <PlanFields form={form} />
    </FormDialog>
  );
}

export function Accounts() {
  const [query, setQuery] = useQuery();
  const [creating, setCreating] = useState(false);
  const search = query.get('search') ?? '';
  const disabled = query.get('disabled') ?? '';
  const load = usePaged<ManagedAccount>(`accounts?${new URLSearchParams({ search: search.trim(), disabled })}`, 50);
  return (
    <Card title="Accounts" flush actions={(
      <>
        <input type="search" aria-label="Search accounts" placeholder="Name or key" maxLength={63} value={search}
          onInput={(event) => setQuery({ search: withoutSecret(event.currentTarget.value) }, { replace: true })} />
        <select aria-label="Status" value={disabled}
          onChange={(event) => setQuery({ disabled: event.currentTarget.value })}>
          <option value="">Any status</option>
          <option value="false">Active</option>
          <option value="true">Disabled</option>
        </select>
        <Pager {...load} />
        <button type="button" class="primary" onClick={() => setCreating(true)}><Icon name="add" />New account</button>
      </>
    )}>
      <Loaded load={load}>
        {(rows) => (rows.length
          ? <Table label="List of accounts" columns={COLUMNS} rows={rows} />
          : <Empty title="No account matches">Search for a part of a name, or paste a key or its id.</Empty>)}
      </Loaded>
      {creating && <CreateAccount onClose={() => setCreating(false)} />}
    </Card>
  );
}
