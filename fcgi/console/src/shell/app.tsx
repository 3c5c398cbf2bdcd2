// Chooses the page, once it is known who is asking.
import type { ComponentChildren } from 'preact';
import { useEffect, useErrorBoundary, useState } from 'preact/hooks';
import { ApiError, call, KEY_REFUSED } from '../api/client';
import { useLoad } from '../api/hooks';
import { currentKey, forgetKey } from '../api/key';
import type { Account } from '../api/types';
import { DatasetsPage } from '../datasets/page';
import { UploadPage } from '../datasets/upload';
import { EnvironmentsPage } from '../environments/page';
import { ChallengePage } from '../episodes/challenge';
import { EpisodePage } from '../episodes/episode';
import { EpisodesPage } from '../episodes/page';
import { Standing } from '../limits/standing';
import { OperatorPage } from '../operator/page';
import { PlaygroundPage } from '../playground/page';
import { ReferencePage } from '../reference/page';
import { SettingsPage } from '../settings/page';
import { forgetDrafts, setDraftOwner } from '../ui/draft';
import { Loaded, Problem } from '../ui/feedback';
import { Empty, Page } from '../ui/layout';
import { UsagePage } from '../usage/page';
import { Frame } from './frame';
import { href, usePath } from './router';
import { SignIn } from './sign-in';

interface Route {
  needsFullKey?: boolean;
  needsAdminKey?: boolean;
  section?: string;
  draw: (rest: string[], account: Account) => ComponentChildren;
}

const ROUTES = new Map<string, Route>(Object.entries({
  playground: { draw: () => <PlaygroundPage /> },
  datasets: { draw: ([name, view], { scope }) => <DatasetsPage name={name} view={view} full={scope !== 'run'} /> },
  upload: { needsFullKey: true, section: 'datasets', draw: () => <UploadPage /> },
  environments: {
    draw: ([name, view], { scope }) => <EnvironmentsPage name={name} view={view} full={scope !== 'run'} />,
  },
  episodes: { needsFullKey: true, draw: ([id]) => (id ? <EpisodePage key={id} id={id} /> : <EpisodesPage />) },
  challenges: {
    needsFullKey: true,
    section: 'episodes',
    draw: ([name]) => (name ? <ChallengePage key={name} name={name} /> : <EpisodesPage />),
  },
  usage: { needsFullKey: true, draw: () => <UsagePage /> },
  settings: { needsFullKey: true, draw: (_, account) => <SettingsPage account={account} /> },
  operator: { needsAdminKey: true, draw: (path, account) => <OperatorPage path={path} admin={account} /> },
} satisfies Record<string, Route>));

function DeadEnd({ title, children }: { title: string; children: string }) {
  return (
    <Page title={title}>
      <div class="card"><Empty title={children}><a href={href('playground')}>Go to the playground</a></Empty></div>
    </Page>
  );
}

function Content({ name, rest, account }: { name: string; rest: string[]; account: Account | null }) {
  const [error, retry] = useErrorBoundary() as [Error | undefined, () => void];
  const route = ROUTES.get(name);
  if (error) return <Problem error={new Error(`This page could not be drawn: ${error.message}`)} retry={retry} />;
  if (name === 'reference') return <ReferencePage />;
  if (!route || !account) return <DeadEnd title="Not found">The console has no page at this address.</DeadEnd>;
  if (route.needsFullKey && account.scope === 'run') {
    return <DeadEnd title="This page needs a full key">Your key can run and judge code, and nothing else.</DeadEnd>;
  }
  if (route.needsAdminKey && account.scope !== 'admin') {
    return <DeadEnd title="This page needs an admin key">Only the operator of this service can make one.</DeadEnd>;
  }
  return <Standing account={account} page={route.section ?? name}>{route.draw(rest, account)}</Standing>;
}

export function App() {
  const [name = 'playground', ...rest] = usePath();
  const [session, setSession] = useState<{ round: number; notice?: string; wantsKey?: boolean }>({ round: 0 });
  const restart = (notice?: string) => setSession(({ round }) => ({ round: round + 1, notice }));
  const signOut = (notice?: string): void => {
    forgetKey();
    restart(notice);
  };

  // Without a key, this succeeds only in local mode.
  const load = useLoad(String(session.round), (signal) =>
    call<Account>('GET', 'account', { signal, key: currentKey() }).catch((error: unknown) => {
      if (!(error instanceof ApiError) || ![401, 403].includes(error.status)) throw error;
      if (currentKey()) signOut(`You were signed out. ${error.message}.`);
      return null;
    }));
  useEffect(() => {
    const recheck = () => restart();
    addEventListener(KEY_REFUSED, recheck);
    return () => removeEventListener(KEY_REFUSED, recheck);
  }, []);

  const draw = (account: Account | null) => {
    // A key that stopped working must not turn its owner into the local account unnoticed.
    if (name !== 'reference' && (!account || session.notice) || session.wantsKey) {
      const done = () => restart();
      return <SignIn notice={session.notice} onDone={done} onCancel={account ? done : undefined} />;
    }
    setDraftOwner(account?.name ?? '');
    return (
      <Frame section={ROUTES.get(name)?.section ?? name} place={location.pathname}
        account={account} onSignOut={() => (forgetDrafts(), signOut())}
        onSignIn={() => setSession({ ...session, wantsKey: true })}>
        <Content key={name} name={name} rest={rest} account={account} />
      </Frame>
    );
  };
  return load.data === undefined ? <main class="front"><Loaded load={load}>{draw}</Loaded></main> : draw(load.data);
}
