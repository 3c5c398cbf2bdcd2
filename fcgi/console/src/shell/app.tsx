// Chooses the page, once it is known who is asking.
import type { ComponentChildren } from 'preact';
import { useEffect, useErrorBoundary, useState } from 'preact/hooks';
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
import { RunsPage } from '../runs/page';
import { RunPage } from '../runs/run';
import { SettingsPage } from '../settings/page';
import { OutOfSight } from '../ui/dialog';
import { KEYLESS, setDraftOwner } from '../ui/draft';
import { Loaded, Problem } from '../ui/feedback';
import { Empty, Page } from '../ui/layout';
import { UsagePage } from '../usage/page';
import { Frame } from './frame';
import { href, usePath } from './router';
import { useSession } from './session';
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
    draw: ([name, view]) => (name ? <ChallengePage key={name} name={name} view={view} /> : <EpisodesPage />),
  },
  runs: { needsFullKey: true, draw: ([id]) => (id ? <RunPage key={id} id={id} /> : <RunsPage />) },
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
  if (name === 'reference') return <ReferencePage withKey={account?.key !== null} />;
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
  const { account, notice, isLocked = false, load, resume, signOut } = useSession();
  const [wantsKey, setWantsKey] = useState(false);
  useEffect(() => {
    const drop = () => setWantsKey(false);
    addEventListener('popstate', drop);
    return () => removeEventListener('popstate', drop);
  }, []);
  if (account === undefined) return <main class="front"><Loaded load={load}>{() => null}</Loaded></main>;

  const asksForKey = wantsKey || (name !== 'reference' && (!account || notice !== undefined));
  const done = (): void => {
    setWantsKey(false);
    resume();
  };
  const shown = notice && name === 'reference' ? null : account;
  const owner = account?.key ? account.name : KEYLESS;
  setDraftOwner(owner);
  return (
    <>
      {asksForKey && (
        <SignIn notice={notice} error={load.error} keepsWork={isLocked} onDone={done}
          onCancel={isLocked ? signOut : account ? done : undefined} />
      )}
      {(!asksForKey || (isLocked && account)) && (
        <OutOfSight.Provider key={owner} value={asksForKey}>
          <Frame section={ROUTES.get(name)?.section ?? name} place={location.pathname}
            hidden={asksForKey} account={shown} onSignOut={signOut} onSignIn={() => setWantsKey(true)}>
            <Content key={name} name={name} rest={rest} account={shown} />
          </Frame>
        </OutOfSight.Provider>
      )}
    </>
  );
}
