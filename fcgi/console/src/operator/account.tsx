// One account, as an admin manages it.
import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction, useGet } from '../api/hooks';
import type { Account } from '../api/types';
import { amountsOf, headline, type Limit } from '../limits/notice';
import { Keys } from '../settings/keys';
import { useLastAdmin } from '../settings/last-admin';
import { href } from '../shell/router';
import { Badge } from '../ui/badge';
import { FormDialog } from '../ui/dialog';
import { Loaded, Notice, Problem } from '../ui/feedback';
import { count, date, money } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Fact, onSubmit, Page } from '../ui/layout';
import { AccountChanges } from './changes';
import { Credit } from './credit';
import { PlanFields, usePlanForm } from './plan';
import { type ManagedAccount, routeOf } from './types';

interface Props {
  account: ManagedAccount;
  onDone: () => void;
}

function PlanCard({ account, onDone }: Props) {
  // The reply is shown until the page has loaded the account again, or the old values would come back for a moment.
  const [saved, setSaved] = useState<{ of: ManagedAccount; now: ManagedAccount }>();
  const form = usePlanForm(`operator.plan.${account.name}`, saved?.of === account ? saved.now : account);
  const action = useAction();
  const edited = Object.keys(form.changes).length > 0;
  const save = () => edited && action.run(async () => {
    setSaved({ of: account, now: await call('PATCH', routeOf(account.name), { body: form.changes }) });
    form.forget();
    onDone();
  });
  return (
    <form onSubmit={onSubmit(save)}>
      <Card title="Plan" flush>
        <div class="card-body"><PlanFields form={form} /></div>
        <Problem error={action.error} />
        <footer class="card-foot">
          <span class="hint" role="status">{edited ? 'Unsaved changes' : saved && 'Saved'}</span>
          <div class="row">
            {edited && <button type="button" onClick={form.forget}>Discard</button>}
            <button class="primary" aria-disabled={!edited || action.busy}>Save plan</button>
          </div>
        </footer>
      </Card>
    </form>
  );
}

function Switch({ account: { name, disabled }, admin, onDone, onClose }: Props & {
  admin: Account; onClose: () => void;
}) {
  const guard = useLastAdmin();
  const verb = disabled ? 'Enable' : 'Disable';
  const submit = async (): Promise<void> => {
    await guard.call('PATCH', routeOf(name), { disabled: !disabled });
    onClose();
    onDone();
  };
  return (
    <FormDialog title={`${verb} ${name}?`} verb={`${verb} account`} danger={!disabled}
      submit={submit} onClose={onClose}>
      <p>
        {disabled ? 'Its keys work again at once.' : 'Its requests are refused. Its keys, data and balance stay.'}
      </p>
      {name === admin.name && <Notice>You are signed in with a key of this account, and will be signed out.</Notice>}
      {guard.consent}
    </FormDialog>
  );
}

function Reached({ limits }: { limits: Limit[] }) {
  return (
    <>
      {limits.filter((limit) => limit.reached).map((limit) => (
        <Notice key={limit.name}>
          <strong>{headline(limit)}</strong>: {amountsOf(limit)}.
          {limit.set_by === 'account' && ' The account set this limit itself.'}
        </Notice>
      ))}
    </>
  );
}

export function AccountPage({ name, admin }: { name: string; admin: Account }) {
  const load = useGet<ManagedAccount>(routeOf(name));
  const limits = useGet<{ limits: Limit[] }>(`${routeOf(name)}/limits`);
  const [dialog, setDialog] = useState<'credit' | 'switch'>();
  const [round, setRound] = useState(0);
  const onClose = () => setDialog(undefined);
  const onDone = (): void => {
    load.reload();
    limits.reload();
    setRound((old) => old + 1);
  };
  const draw = (account: ManagedAccount) => (
    <>
      <Reached limits={limits.data?.limits ?? []} />
      <dl class="tiles">
        <Fact label="Status"><Badge word={account.disabled ? 'disabled' : 'active'} /></Fact>
        <Fact label="Balance">{money(account.balance_micros)}</Fact>
        <Fact label="Executions this month">{count(account.monthly_executions)}</Fact>
        <Fact label="Charged this month">{money(account.monthly_spend_micros)}</Fact>
      </dl>
      <PlanCard account={account} onDone={onDone} />
      <Keys account={admin} base={`${routeOf(name)}/`} onChange={onDone} />
      <AccountChanges key={round} name={name} />
      {dialog === 'credit' && <Credit account={account} onDone={onDone} onClose={onClose} />}
      {dialog === 'switch' && <Switch account={account} admin={admin} onDone={onDone} onClose={onClose} />}
    </>
  );
  return (
    <Page title={name} parent={{ href: href('operator'), title: 'Accounts' }}
      lead={load.data && `Created ${date(load.data.created_at)}.`} actions={load.data && (
        <>
          <a class="button" href={href('operator', 'accounts', name, 'usage')}>Usage and statement</a>
          <button type="button" onClick={() => setDialog('switch')}>{load.data.disabled ? 'Enable' : 'Disable'}</button>
          <button type="button" class="primary" onClick={() => setDialog('credit')}><Icon name="add" />Credit</button>
        </>
      )}>
      <Loaded load={load}>{draw}</Loaded>
    </Page>
  );
}
