// A limit in plain words: which it is, how much is used, when it resets and who can raise it.
import type { Account } from '../api/types';
import { href } from '../shell/router';
import { Notice } from '../ui/feedback';
import { count, memory, moment, money } from '../ui/format';

export type LimitName =
  'monthly_executions' | 'monthly_spend_micros' | 'credit_micros' | 'requests_per_minute' | 'storage_bytes';

export interface Limit {
  name: LimitName;
  /** These two are null for money that the key may not see. */
  limit: number | null;
  used: number | null;
  reached: boolean;
  resets_at: string | null;
  set_by: 'account' | 'operator';
}

interface Wording {
  title: string;
  amounts: (used: number, limit: number) => string;
  outlook: (resets: string) => string;
}

const monthly = (resets: string): string => `It resets with the month, at ${moment(resets)}.`;

export const WORDINGS: Record<LimitName, Wording> = {
  monthly_executions: {
    title: 'monthly quota of executions',
    amounts: (used, limit) => `${count(used)} of ${count(limit)} used or reserved`,
    outlook: monthly,
  },
  monthly_spend_micros: {
    title: 'monthly spending limit',
    amounts: (used, limit) => `${money(used)} of ${money(limit)} spent or reserved`,
    outlook: monthly,
  },
  credit_micros: {
    title: 'prepaid credit',
    amounts: (used, limit) =>
      `${money(limit)} left${used ? `, of which unfinished work has reserved ${money(used)}` : ''}`,
    outlook: () => 'Credit does not renew by itself.',
  },
  requests_per_minute: {
    title: 'request rate',
    amounts: (used, limit) => `${count(used)} of ${count(limit)} a minute used, by all of the account's keys`,
    outlook: () => 'It refills within a minute. You can still look, cancel work and revoke keys.',
  },
  storage_bytes: {
    title: 'storage quota',
    amounts: (used, limit) => `${memory(used / 1024)} of ${memory(limit / 1024)} used`,
    outlook: () => 'Deleting datasets or environments makes room.',
  },
};

export const amountsOf = ({ name, used, limit }: Limit): string =>
  (used === null || limit === null ? '' : WORDINGS[name].amounts(used, limit));

export const headline = ({ name, reached }: Limit): string => (reached
  ? `The ${WORDINGS[name].title} is ${name === 'credit_micros' ? 'used up' : 'reached'}`
  : `This could need more than is left of the ${WORDINGS[name].title}`);

function Remedy({ limit: { name, set_by }, account }: { limit: Limit; account: Account }) {
  const isCredit = name === 'credit_micros';
  const act = isCredit ? 'add credit' : 'raise it';
  if (set_by === 'account') {
    return account.scope === 'run'
      ? <>The account set it, and someone with a full key can raise it.</>
      : <>The account set it, and you can <a href={href('settings')}>raise it in Settings</a>.</>;
  }
  if (account.scope === 'admin') return <>You can <a href={href('operator', 'accounts', account.name)}>{act}</a>.</>;
  const link = <a href={href(isCredit ? 'usage' : 'settings')}>See the {isCredit ? 'statement' : 'plan and keys'}</a>;
  return <>The operator of this service can {act}.{account.scope !== 'run' && <> {link}.</>}</>;
}

export function LimitNotice({ limit, account }: { limit: Limit; account: Account }) {
  const amounts = amountsOf(limit);
  return (
    <Notice>
      <strong role="status">{headline(limit)}</strong>{amounts && `: ${amounts}`}.{' '}
      {WORDINGS[limit.name].outlook(limit.resets_at ?? '')} <Remedy limit={limit} account={account} />
    </Notice>
  );
}
