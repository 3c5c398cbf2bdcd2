// Who is signed in, and how that ends: here, in another tab, or because the key stopped working.
import { useEffect, useState } from 'preact/hooks';
import { ApiError, call, KEY_REFUSED } from '../api/client';
import { type Load, useLoad } from '../api/hooks';
import { announceSignOut, currentKey, forgetKey, obeySignOut, unstoreKey } from '../api/key';
import type { Account } from '../api/types';
import { forgetDrafts } from '../ui/draft';

interface State {
  /** Whose pages are drawn: null for nobody's, and undefined until the server has said. */
  account?: Account | null;
  /** Why the sign-in form is shown in place of those pages. */
  notice?: string;
  /** The key was refused. Its account's page is kept out of sight, with all that was typed into it. */
  isLocked?: boolean;
}

export interface Session extends State {
  load: Load<unknown>;
  /** Asks the server whose key is in use. */
  resume: () => void;
  signOut: () => void;
}

if (obeySignOut()) forgetDrafts();

async function identify(old: State, signal: AbortSignal): Promise<State> {
  const key = currentKey();
  try {
    // Without a key, this succeeds only in local mode.
    return { account: await call<Account>('GET', 'account', { signal, key }), notice: key ? undefined : old.notice };
  } catch (error) {
    if (!(error instanceof ApiError) || ![401, 403].includes(error.status)) throw error;
    if (!key) return { account: null, notice: old.notice };
    if (!signal.aborted) unstoreKey();
    return { account: old.account ?? null, notice: `You were signed out. ${error.message}.`, isLocked: true };
  }
}

export function useSession(): Session {
  const [state, setState] = useState<State>({});
  const load = useLoad('', async (signal) => {
    const next = await identify(state, signal);
    if (!signal.aborted) setState(next);
  });
  const leave = (notice?: string): void => {
    forgetDrafts();
    setState({ notice });
    load.reload();
  };

  useEffect(() => {
    const listeners = new AbortController();
    const { signal } = listeners;
    const obey = (): void => {
      const hadKey = currentKey();
      if (!obeySignOut()) return;
      if (hadKey) leave('You signed out in another tab.');
      else forgetDrafts();
    };
    obey();
    for (const event of ['storage', 'pageshow', 'visibilitychange']) addEventListener(event, obey, { signal });
    if (!state.isLocked) addEventListener(KEY_REFUSED, load.reload, { signal });
    return () => listeners.abort();
  }, [state.isLocked]);

  return {
    ...state,
    load,
    resume: () => {
      setState(state.isLocked ? state : {});
      load.reload();
    },
    signOut: () => {
      // Giving up a refused key must not end the tabs that have a new one.
      if (!state.isLocked) announceSignOut();
      forgetKey();
      leave();
    },
  };
}
