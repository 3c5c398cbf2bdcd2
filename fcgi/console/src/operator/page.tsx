// The operator's views, for an admin key.
import type { ComponentChildren } from 'preact';
import type { Account } from '../api/types';
import { href } from '../shell/router';
import { Page } from '../ui/layout';
import { UsagePage } from '../usage/page';
import { AccountPage } from './account';
import { Accounts } from './accounts';
import { ChangeLog } from './changes';
import { LoadNow } from './load';
import { routeOf } from './types';
import { ServiceUsage } from './usage';

const VIEWS: [string, string, () => ComponentChildren][] = [
  ['accounts', 'Accounts', () => <Accounts />],
  ['load', 'Load', () => <LoadNow />],
  ['usage', 'All usage', () => <ServiceUsage />],
  ['changes', 'Changes', () => <ChangeLog />],
];

export function OperatorPage({ path: [view = 'accounts', name, part], admin }: { path: string[]; admin: Account }) {
  if (name && part === 'usage') {
    return <UsagePage of={{ base: `${routeOf(name)}/`, title: name, href: href('operator', 'accounts', name) }} />;
  }
  if (name) return <AccountPage key={name} name={name} admin={admin} />;
  const current = VIEWS.find(([each]) => each === view) ?? VIEWS[0];
  return (
    <Page title="Operator" lead="Every account of this service." actions={(
      <nav class="segments" aria-label="Operator">
        {VIEWS.map((each) => (
          <a href={href('operator', each[0])} aria-current={each === current ? 'page' : undefined}>{each[1]}</a>
        ))}
      </nav>
    )}>
      {current?.[2]()}
    </Page>
  );
}
