// What surrounds every page: the navigation, the theme and the account.
import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Account } from '../api/types';
import { Icon, type IconName } from '../ui/icon';
import { href } from './router';
import { ThemePicker } from './theme';

const SECTIONS: [IconName, string][] = [
  ['playground', 'Playground'], ['datasets', 'Datasets'], ['episodes', 'Episodes'], ['runs', 'Runs'],
  ['environments', 'Environments'], ['usage', 'Usage'],
  ['settings', 'Settings'], ['operator', 'Operator'], ['reference', 'API'],
];

function Identity({ account, onSignIn, onSignOut }: { account: Account | null; onSignIn: () => void;
  onSignOut: () => void }) {
  if (!account) return <a class="button small" href={href()}>Sign in</a>;
  return (
    <div class="identity">
      <div>
        <strong title={account.name}>{account.name}</strong>
        <span class="hint">{account.key ? `${account.scope} key` : 'no key needed'}</span>
      </div>
      {account.key
        ? <button type="button" class="small" onClick={onSignOut}>Sign out</button>
        : <button type="button" class="small" onClick={onSignIn}>Use a key</button>}
    </div>
  );
}

/** `place` changes with the page, of which a section can have several. */
export function Frame({ section, place, hidden, children, ...identity }: Parameters<typeof Identity>[0] & {
  section: string; place: string; hidden: boolean; children: ComponentChildren;
}) {
  const main = useRef<HTMLElement>(null);
  const shown = useRef(place);
  const sections = SECTIONS.filter(([name]) => name !== 'operator' || identity.account?.scope === 'admin');
  // As a page load would, so that the keyboard and a screen reader start at the new page.
  useEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);
  // In a narrow window the entries scroll sideways.
  const nav = useRef<HTMLElement>(null);
  useEffect(() => {
    nav.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [section]);
  return (
    <div class="frame" hidden={hidden}>
      <a class="skip button" href="#main">Skip to the page</a>
      <aside class="sidebar">
        <a class="brand" href={href()}><img src={href('icon.svg')} width={28} height={28} alt="" />Proctor</a>
        <nav ref={nav} aria-label="Pages">
          {sections.map(([name, title]) => (
            <a href={href(name)} aria-current={name === section ? 'page' : undefined}><Icon name={name} />{title}</a>
          ))}
        </nav>
        <ThemePicker />
        <Identity {...identity} />
      </aside>
      <main id="main" ref={main} tabIndex={-1}>{children}</main>
    </div>
  );
}
