import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useGet } from '../api/hooks';
import type { Account, Key, Scope } from '../api/types';
import { Badge } from '../ui/badge';
import { Dialog, FormDialog } from '../ui/dialog';
import { CopyButton } from '../ui/export';
import { Loaded, Notice } from '../ui/feedback';
import { count, date } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Field, InputField } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { useLastAdmin } from './last-admin';

/** Each includes those before it. */
const SCOPES: Record<Scope, string> = {
  run: 'Runs and judges code, and nothing else.',
  full: 'Also starts episodes, reads usage, and changes settings and keys.',
  operator: 'Also reads the whole service\'s metrics.',
  admin: 'Also manages every account: its plan, its credit and its keys.',
};

const rank = (scope: string): number => Object.keys(SCOPES).indexOf(scope);

const mayManage = (account: Account, scope: string): boolean => rank(scope) <= rank(account.scope);

export function NewKey({ title, secret, onClose }: { title: string; secret: string; onClose: () => void }) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Notice>Copy it now. It is stored only as a hash, and cannot be shown again.</Notice>
      <code class="secret">{secret}</code>
      <div class="row end">
        <CopyButton label="Copy key" text={secret} />
        <button type="button" class="primary" onClick={onClose}>Done</button>
      </div>
    </Dialog>
  );
}

interface Props {
  account: Account;
  route: string;
  onDone: () => void;
  onClose: () => void;
}

function CreateKey({ account, route, onDone, onClose }: Props) {
  const [name, setName] = useState('');
  const [scope, setScope] = useState<Scope>('run');
  const [secret, setSecret] = useState<string>();
  const create = async (): Promise<void> => {
    setSecret((await call<{ key: string }>('POST', route, { body: { name, scope } })).key);
    onDone();
  };
  if (secret) return <NewKey title="Your new key" secret={secret} onClose={onClose} />;
  return (
    <FormDialog title="New key" verb="Create key" submit={create} onClose={onClose}>
      <InputField label="Name" hint="Optional. It tells you what the key is for." maxLength={100}
        value={name} onText={setName} />
      <Field label="Scope" hint={SCOPES[scope]}>
        {(tie) => (
          <select {...tie} value={scope} onChange={(event) => setScope(event.currentTarget.value as Scope)}>
            {Object.keys(SCOPES).filter((each) => mayManage(account, each)).map((each) => <option>{each}</option>)}
          </select>
        )}
      </Field>
    </FormDialog>
  );
}

function RevokeKey({ account, route, onDone, onClose, doomed }: Props & { doomed: Key }) {
  const guard = useLastAdmin();
  const revoke = async (): Promise<void> => {
    await guard.call('DELETE', `${route}/${doomed.id}`);
    onClose();
    onDone();
  };
  return (
    <FormDialog title={`Revoke ${doomed.name ?? doomed.id}?`} verb="Revoke key" danger submit={revoke}
      onClose={onClose}>
      <p>Requests with this key are refused from now on. This cannot be undone.</p>
      {doomed.id === account.key && <Notice>You are signed in with this key, and will be signed out.</Notice>}
      {guard.consent}
    </FormDialog>
  );
}

/** `account` is who is signed in. With `base`, the keys are those of the account at that route. */
export function Keys({ account, base = '', onChange }: { account: Account; base?: string; onChange?: () => void }) {
  const route = `${base}keys`;
  const load = useGet<{ keys: Key[]; truncated: boolean }>(route);
  const [creating, setCreating] = useState(false);
  const [doomed, setDoomed] = useState<Key>();
  const onDone = (): void => {
    load.reload();
    onChange?.();
  };
  const shared = { account, route, onDone };
  const columns: Column<Key>[] = [
    { title: 'Name', kind: 'text', cell: (key) => key.name ?? <span class="unavailable">unnamed</span> },
    { title: 'Key', cell: (key) => <span class="id">{key.id}…</span> },
    { title: 'Scope', cell: (key) => key.scope },
    { title: 'Created', cell: (key) => date(key.created_at) },
    {
      title: 'Status',
      cell: (key) => (
        <span class="row">
          <Badge word={key.revoked_at ? 'revoked' : 'active'} />
          {key.id === account.key && <span class="hint">in use here</span>}
        </span>
      ),
    },
    {
      title: 'Action',
      kind: 'number',
      cell: (key) => !key.revoked_at && mayManage(account, key.scope) && (
        <button type="button" class="small" aria-label={`Revoke ${key.id}`} onClick={() => setDoomed(key)}>
          Revoke
        </button>
      ),
    },
  ];
  return (
    <Card title="API keys" flush actions={(
      <button type="button" class="small" onClick={() => setCreating(true)}><Icon name="add" />New key</button>
    )}>
      {load.data?.truncated && (
        <p class="card-body hint">
          Only {count(load.data.keys.length)} keys are listed: those in force first, and of each kind the newest.
        </p>
      )}
      <Loaded load={load}>
        {({ keys }) => (keys.length
          ? <Table label="Keys" columns={columns} rows={keys} />
          : <Empty title="No keys yet">Requests from the server's own machine need none. Others do.</Empty>)}
      </Loaded>
      {creating && <CreateKey {...shared} onClose={() => setCreating(false)} />}
      {doomed && <RevokeKey {...shared} doomed={doomed} onClose={() => setDoomed(undefined)} />}
    </Card>
  );
}
