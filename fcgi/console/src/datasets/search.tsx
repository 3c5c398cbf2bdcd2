// The list of a dataset's problems, which the server searches.
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Load, useGet } from '../api/hooks';
import { setQuery, useQuery, withQuery } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { plural } from '../ui/format';
import { Empty } from '../ui/layout';
import { Pager } from '../ui/table';
import { type ListedProblem, type ProblemPage, searchRoute, TYPING_MS } from './api';

const PAGE_SIZE = 50;
const MOST_SOUGHT_BYTES = 256;

interface Search {
  sought: string;
  cursor: string;
  load: Load<ProblemPage>;
  /** With the one whose id is the very text first. */
  problems?: ListedProblem[];
}

/** As much as the server takes, which is enough to find a prompt that was pasted whole. */
const startOf = (text: string): string =>
  text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MOST_SOUGHT_BYTES)).read);

export function useSearch(dataset: string): Search {
  const [query] = useQuery();
  const sought = startOf(query.get('q') ?? '');
  const cursor = query.get('cursor') ?? '';
  const load = useGet<ProblemPage>(searchRoute(dataset, { q: sought, cursor, limit: String(PAGE_SIZE) }));
  const { exact, problems } = load.data ?? {};
  const others = problems?.filter(({ id }) => !exact || String(id) !== String(exact.id));
  return { sought, cursor, load, problems: others && exact ? [exact, ...others] : others };
}

function Marked({ text, sought }: { text: string; sought: string }) {
  const folded = (each: string) => each.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const at = sought ? folded(text).indexOf(folded(sought)) : -1;
  const end = at + sought.length;
  return at < 0 ? <>{text}</> : <>{text.slice(0, at)}<mark>{text.slice(at, end)}</mark>{text.slice(end)}</>;
}

function SearchBox({ sought }: { sought: string }) {
  const [text, setText] = useState(sought);
  const typed = startOf(text.trim());
  // Back and Forward change it too.
  useEffect(() => setText((old) => (startOf(old.trim()) === sought ? old : sought)), [sought]);
  useEffect(() => {
    const search = () => typed !== sought && setQuery({ q: typed, cursor: null }, { replace: true });
    const timer = setTimeout(search, TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <input type="search" aria-label="Find a problem" placeholder="Search ids and prompts" value={text}
      onInput={(event) => setText(event.currentTarget.value)} />
  );
}

/** The list is one stop for Tab, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const from = document.activeElement;
  const to = { ArrowDown: from?.nextElementSibling, ArrowUp: from?.previousElementSibling }[event.key];
  if (!(to instanceof HTMLElement)) return;
  event.preventDefault();
  to.focus();
}

export function ProblemIndex({ search: { sought, cursor, load, problems = [] }, current }: {
  search: Search; current?: string;
}) {
  const earlier = useRef(new Map<string, string>()).current;
  const next = load.data?.next;
  const stop = Math.max(0, problems.findIndex(({ id }) => String(id) === current));
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    const link = list.current?.children[stop];
    if (link instanceof HTMLElement) list.current?.scrollTo(0, link.offsetTop - list.current.clientHeight / 3);
  }, [load.data]);
  const draw = () => (problems.length ? (
    <nav ref={list} aria-label="Problems" onKeyDown={moveFocus}>
      {problems.map(({ id, prompt }, index) => (
        <a key={String(id)} href={withQuery(location.href, { id })} aria-label={`Problem ${id}`}
          aria-current={String(id) === current} tabIndex={index === stop ? 0 : -1}>
          <strong><Marked text={String(id)} sought={sought} /></strong>
          <span class="hint"><Marked text={prompt} sought={sought} /></span>
        </a>
      ))}
    </nav>
  ) : <Empty title="Nothing found">No id or prompt has this text.</Empty>);
  const turn = (to: string) => () => setQuery({ cursor: to });
  if (next) earlier.set(JSON.stringify([sought, next]), cursor);
  return (
    <section class="card index">
      <header class="card-head"><SearchBox sought={sought} /></header>
      <Loaded load={load}>{draw}</Loaded>
      <footer class="card-foot">
        <span class="hint" role="status">
          {load.data && (cursor || next ? `${problems.length} shown` : plural(problems.length, 'problem'))}
        </span>
        <div class="row">
          <Pager inOrder newer={cursor ? turn(earlier.get(JSON.stringify([sought, cursor])) ?? '') : undefined}
            older={next ? turn(next) : undefined} />
        </div>
      </footer>
    </section>
  );
}
