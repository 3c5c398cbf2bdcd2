import { useGet } from '../api/hooks';
import type { Account, Plan, Settings } from '../api/types';
import { Loaded } from '../ui/feedback';
import { count, money } from '../ui/format';
import { Card, Fact, Page } from '../ui/layout';
import { CEILINGS } from './ceilings';
import { Keeping } from './keeping';
import { Keys } from './keys';
import { Limits } from './limits';
import { Origins } from './origins';

function PlanCard({ plan }: { plan: Plan }) {
  return (
    <Card title="Plan"
      actions={<span class="hint">{plan.prepaid && 'Prepaid. '}The operator sets these ceilings.</span>}>
      <dl class="facts grid">
        {CEILINGS.map(({ name, label, unit }) => {
          const value = plan[name];
          const format = name.endsWith('_micros') ? money : count;
          return <Fact label={label}>{value === null ? 'Not set' : `${format(value)} ${unit ?? ''}`.trim()}</Fact>;
        })}
      </dl>
    </Card>
  );
}

export function SettingsPage({ account }: { account: Account }) {
  const load = useGet<Settings>('settings');
  return (
    <Page title="Settings" lead={<>For the account <strong>{account.name}</strong>.</>}>
      <Loaded load={load}>{(settings) => <Limits settings={settings} />}</Loaded>
      {load.data && <Keeping settings={load.data} />}
      <Keys account={account} />
      {load.data && <Origins settings={load.data} />}
      {load.data && <PlanCard plan={load.data.plan} />}
    </Page>
  );
}
