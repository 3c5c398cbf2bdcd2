// A problem's cases and its solutions: a table each, whose rows unfold into controls.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { count, size, words } from '../../ui/format';
import { Icon } from '../../ui/icon';
import { Card } from '../../ui/layout';
import { type Column, Pager, Table } from '../../ui/table';
import { type Control, restText, type Subject, textOf } from './changes';
import { Controls, Rest, type StoredText } from './controls';
import { CASE_TEXTS, caseOf, HIDDEN, type Item, type Kind, kindOf, type Problem, solutionOf, WEIGHT } from './problem';

const PAGE_SIZE = 25;
const PREVIEW_CHARACTERS = 48;

interface ListProps {
  problem: Problem;
  items: Item[];
  language: string;
  onItems?: (items: Item[]) => void;
}

function preview(subject: Subject, item: Item, control?: Control): ComponentChildren {
  if (!control) return null;
  const text = textOf(subject, item, control);
  if (text === undefined) return <span class="hint">{size(subject.omitted[control.name])}</span>;
  const start = text.slice(0, PREVIEW_CHARACTERS).trimEnd().replace(/\r?\n/g, ' ↵ ');
  return <bdi class="id">{start}{text.length > PREVIEW_CHARACTERS && '…'}</bdi>;
}

function List({ noun, items, onItems, subjectOf, columns, additions, empty, languageOf, storedText }: {
  noun: string; items: Item[]; onItems?: (items: Item[]) => void; subjectOf: (item: Item) => Subject;
  columns: Column<Item>[]; additions: [string, Item][]; empty: string; languageOf: (item: Item) => string;
  storedText?: (from: number, name: string) => StoredText;
}) {
  // `round` makes a new table, which unfolds `open`.
  const [view, setView] = useState({ first: 0, open: items.length === 1 ? 0 : -1, round: 0 });
  const first = view.first < items.length ? view.first : 0;
  const show = (at: number, open = at) => setView({ first: at - at % PAGE_SIZE, open, round: view.round + 1 });
  const splice = (at: number, gone: number, added: Item[], open: number): void => {
    onItems?.([...items.slice(0, at), ...added, ...items.slice(at + gone)]);
    show(open < 0 ? Math.max(0, at - 1) : open, open);
  };
  const move = (label: string, act: () => void) => <button type="button" class="small" onClick={act}>{label}</button>;
  const details = (item: Item, row: number) => {
    const at = first + row;
    const { from } = item;
    const onEdits = onItems && ((edits: Item) => onItems(items.map((each) => (each === item ? edits : each))));
    const editing = { subject: subjectOf(item), edits: item, onEdits };
    const [before, after] = [items[at - 1], items[at + 1]];
    return (
      <>
        <Controls {...editing} language={languageOf(item)}
          storedText={storedText && from !== undefined ? (name) => storedText(from, name) : undefined} />
        <details open={item.rest !== undefined || restText(editing.subject, item) !== '{}'}>
          <summary>Its other fields</summary>
          <Rest {...editing} label={`Other fields of the ${noun}`} />
        </details>
        {onItems && (
          <div class="row end">
            {before && move('Move up', () => splice(at - 1, 2, [item, before], at - 1))}
            {after && move('Move down', () => splice(at, 2, [after, item], at + 1))}
            <button type="button" class="small danger" onClick={() => splice(at, 1, [], -1)}>Remove {noun}</button>
          </div>
        )}
      </>
    );
  };
  const title = `${words(noun)}s`;
  const end = Math.min(first + PAGE_SIZE, items.length);
  return (
    <Card title={title} flush actions={onItems && additions.map(([label, item]) => (
      <button type="button" class="small" aria-label={`Add ${label.toLowerCase()}`}
        onClick={() => splice(items.length, 0, [{ ...item }], items.length)}><Icon name="add" />{label}</button>
    ))}>
      {items.length ? (
        <Table key={view.round} label={title} rows={items.slice(first, end)} details={details} open={view.open - first}
          columns={[{ title: words(noun), cell: (_, row) => first + row + 1 }, ...columns]} />
      ) : <p class="card-body hint">{empty}</p>}
      {items.length > PAGE_SIZE && (
        <footer class="card-foot">
          <span class="hint">{count(first + 1)} to {count(end)} of {count(items.length)}</span>
          <div class="row">
            <Pager inOrder newer={first ? () => show(first - PAGE_SIZE, -1) : undefined}
              older={end < items.length ? () => show(end, -1) : undefined} />
          </div>
        </footer>
      )}
    </Card>
  );
}

const KINDS: Record<Kind, string> = { stdin: 'Stdin', function: 'Function', assertion: 'Assertion' };

export function Cases({ problem, storedText, noun = 'case', ...list }: ListProps & {
  noun?: string; storedText: (from: number, name: string) => StoredText;
}) {
  const subjectOf = (item: Item) => caseOf(problem, item);
  const text = (index: number) => (item: Item) =>
    preview(subjectOf(item), item, CASE_TEXTS[kindOf(problem, item)][index]);
  const columns: Column<Item>[] = [
    { title: 'Kind', cell: (item) => KINDS[kindOf(problem, item)] },
    { title: 'Input', cell: text(0) },
    { title: 'Expected', cell: text(1) },
    { title: 'Shown', cell: (item) => (textOf(subjectOf(item), item, HIDDEN) ? 'Hidden' : 'Visible') },
    { title: 'Weight', kind: 'number', cell: (item) => textOf(subjectOf(item), item, WEIGHT) || '1' },
  ];
  const additions = (Object.keys(KINDS) as Kind[]).map((kind): [string, Item] =>
    [`${KINDS[kind]} ${noun}`, { kind, fields: {} }]);
  return (
    <List {...list} noun={noun} subjectOf={subjectOf} columns={columns} additions={additions} storedText={storedText}
      languageOf={() => 'python'} empty={`At least one ${noun} is needed.`} />
  );
}

export function Solutions({ problem, language, ...list }: ListProps) {
  const subjectOf = (item: Item) => solutionOf(problem, item);
  const control = (item: Item, name: string) => subjectOf(item).controls.find((each) => each.name === name);
  const text = (item: Item, name: string): string => {
    const found = control(item, name);
    return (found && textOf(subjectOf(item), item, found)) ?? '';
  };
  const columns: Column<Item>[] = [
    { title: 'Name', kind: 'text', cell: (item) => text(item, 'name') },
    { title: 'Language', cell: (item) => text(item, 'language') || language },
    { title: 'Should be', cell: (item) => words(text(item, 'expect') || 'accepted') },
    { title: 'Code', cell: (item) => preview(subjectOf(item), item, control(item, 'code')) },
  ];
  return (
    <List {...list} noun="solution" subjectOf={subjectOf} columns={columns} additions={[['Solution', { fields: {} }]]}
      languageOf={(item) => text(item, 'language') || language}
      empty="Add right and wrong ones, and the audit will see whether the tests tell them apart." />
  );
}
