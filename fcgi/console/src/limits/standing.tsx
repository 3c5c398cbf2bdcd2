// How much of its limits the account has used, for every page.
import { type ComponentChildren, createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { ANSWERED } from '../api/client';
import { useGet } from '../api/hooks';
import type { Account } from '../api/types';
import { type Limit, type LimitName, LimitNotice } from './notice';

const REFUSED_BY: Record<string, LimitName[] | undefined> = {
  quota_exceeded: ['monthly_executions'],
  spending_limit: ['monthly_spend_micros', 'credit_micros'],
  storage_quota: ['storage_bytes'],
};

const PAGES_THAT_STORE = ['datasets', 'environments'];

const LimitsNow = createContext<Limit[] | undefined>(undefined);

/** Storage changes only when someone stores. The rest are used up by work from anywhere. */
const moves = ({ name }: Limit): boolean => name !== 'storage_bytes';

const left = ({ limit, used }: Limit): number => (limit === null || used === null ? Infinity : limit - used);

/** The limit that would refuse work which reserves so much; null for none, and undefined until that is known. */
export function useLimitAgainst(executions: number, micros: number | null): Limit | null | undefined {
  const needs = { monthly_executions: executions, monthly_spend_micros: micros, credit_micros: micros,
    requests_per_minute: 1, storage_bytes: 0 };
  const limits = useContext(LimitsNow);
  return limits && (limits.find((limit) => {
    const need = needs[limit.name];
    return need && (limit.reached || need > left(limit));
  }) ?? null);
}

/** Explains above the page each limit that is reached, and the one that has just refused something. */
export function Standing({ account, page, children }: { account: Account; page: string; children: ComponentChildren }) {
  const load = useGet<{ limits: Limit[] }>('limits', ({ limits }) => limits.some(moves));
  const [refusal, setRefusal] = useState<{ code: string; place: string }>();
  useEffect(() => {
    const hear = (event: Event): void => {
      const code = (event as CustomEvent<string | null>).detail;
      setRefusal(code ? { code, place: location.pathname } : undefined);
      load.reload();
    };
    addEventListener(ANSWERED, hear);
    return () => removeEventListener(ANSWERED, hear);
  }, []);

  const limits = load.data?.limits ?? [];
  const suspects = refusal?.place === location.pathname ? REFUSED_BY[refusal.code] : undefined;
  const [refuser] = limits.filter(({ name }) => suspects?.includes(name))
    .sort((one, other) => Number(other.reached) - Number(one.reached) || left(one) - left(other));
  const shown = limits.filter((limit) =>
    limit === refuser || (limit.reached && (moves(limit) || PAGES_THAT_STORE.includes(page))));
  return (
    <LimitsNow.Provider value={load.data?.limits}>
      {shown.length > 0 && (
        <section class={refuser ? 'standing stuck' : 'standing'} aria-label="Reached limits">
          {shown.map((limit) => <LimitNotice key={limit.name} limit={limit} account={account} />)}
        </section>
      )}
      {children}
    </LimitsNow.Provider>
  );
}
