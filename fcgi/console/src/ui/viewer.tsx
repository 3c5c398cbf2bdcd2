// Read-only text of any size: outputs, inputs and logs.
import { standardKeymap } from '@codemirror/commands';
import { EditorState, type Text } from '@codemirror/state';
import { Decoration, EditorView, highlightSpecialChars, keymap, ViewPlugin } from '@codemirror/view';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { CopyButton, download } from './export';
import { plural } from './format';
import { LONGEST_LINE, Transcript } from './transcript';

/** Up to these the text is simply in the page, where the browser's own search finds it. */
const SHORT_CHARACTERS = LONGEST_LINE;
const SHORT_PARTS = 500;

/** Characters that would be invisible, or would reorder their neighbours. */
// eslint-disable-next-line no-control-regex
const CONTROLS = /([\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069])/g;

/** As source code would write it. Few fonts have Unicode's own pictures. */
const picture = (code: number): string =>
  (code === 13 ? '\\r' : `\\${code < 256 ? 'x' : 'u'}${code.toString(16).padStart(2, '0')}`);

const withControls = (text: string): ComponentChildren[] => text.split(CONTROLS).map((part, index) =>
  (index % 2 ? <span class="control" data-picture={picture(part.charCodeAt(0))}>{part}</span> : part));

const isAtEnd = (box: Element): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < 8;

/** A stretch of the text to draw attention to, in the manner that tokens.css has for its kind. */
export interface Mark {
  from: number;
  to: number;
  kind: 'found' | 'near' | 'wanted' | 'differs';
}

/** A marked text opens at its first mark that is more than a surrounding. */
const leadingMark = (marks: Mark[]): Mark | undefined => marks.find(({ kind }) => kind !== 'near');

function withMarks(text: string, marks: Mark[]): ComponentChildren[] {
  return [
    ...marks.flatMap(({ from, to, kind }, index) => [
      withControls(text.slice(marks[index - 1]?.to ?? 0, from)),
      <mark class={kind}>{withControls(text.slice(from, to))}</mark>,
    ]),
    withControls(text.slice(marks.at(-1)?.to ?? 0)),
  ];
}

interface Part {
  marks?: Mark[];
  label: string;
  transcript: Transcript;
  /** Whether the end is kept in view. It lasts from the short form to the long one. */
  follows: { current: boolean };
}

function Short({ label, transcript: { doc, turns }, follows, marks, children }: Part & {
  children: ComponentChildren;
}) {
  const box = useRef<HTMLPreElement>(null);
  if (box.current && box.current.scrollHeight > box.current.clientHeight) follows.current = isAtEnd(box.current);
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  useLayoutEffect(() => {
    const mark = box.current?.querySelector('mark:not(.near)');
    if (!box.current || !mark) return;
    const below = mark.getBoundingClientRect().top - box.current.getBoundingClientRect().top;
    if (below > box.current.clientHeight / 2) box.current.scrollTop += below - box.current.clientHeight / 4;
  }, [marks]);
  return (
    <pre ref={box} tabIndex={0} role="group" aria-label={label}>
      {[0, ...turns].map((from, index) => {
        const text = doc.sliceString(from, turns[index]);
        return text && <span class={index % 2 ? 'stderr' : 'stdout'}>{withMarks(text, marks ?? [])}</span>;
      })}
      {!doc.length && children}
    </pre>
  );
}

const THEME = EditorView.theme({
  '&': { flex: '1', minWidth: '0' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6', overflow: 'auto' },
  '.cm-content': { padding: '10px 0', caretColor: 'var(--text)' },
  '.cm-line': { padding: '0 var(--inset)' },
  '.control': { background: 'var(--hover)', color: 'var(--faint)' },
  '.stderr': { color: 'var(--bad)' },
  'mark': { color: 'inherit' },
  ...Object.fromEntries(['found', 'near', 'wanted', 'differs']
    .map((kind) => [`mark.${kind}`, { background: `var(--mark-${kind})` }])),
});
const CONTROL_MARKS = highlightSpecialChars({
  specialChars: new RegExp(CONTROLS),
  render: (code) => Object.assign(document.createElement('span'), { className: 'control', textContent: picture(code) }),
});
const ERROR = Decoration.mark({ class: 'stderr' });

function errorMarks(transcript: Transcript) {
  const marksIn = (view: EditorView) => Decoration.set(view.visibleRanges
    .flatMap(({ from, to }) => transcript.errorsIn(from, to)).map(([from, to]) => ERROR.range(from, to)));
  return ViewPlugin.define((view) => ({
    marks: marksIn(view),
    update() {
      this.marks = marksIn(view);
    },
  }), { decorations: ({ marks }) => marks });
}

/** CodeMirror draws only what is in view. */
function Long({ label, transcript, follows, marks = [], children }: Part & { children: ComponentChildren }) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const rewinds = useRef(0);
  const { doc } = transcript;
  const endOf = (text: Text) => EditorView.scrollIntoView(text.length, { y: 'end', yMargin: 20 });

  useLayoutEffect(() => {
    // As in the editor, the policy allows CodeMirror's styles only in a shadow root.
    const root = host.current?.shadowRoot ?? host.current?.attachShadow({ mode: 'open' });
    const leading = leadingMark(marks);
    let top = 0;
    const toEnd = (box: Element): true => {
      box.scrollTop = box.scrollHeight;
      top = box.scrollTop;
      return true;
    };
    rewinds.current = transcript.rewinds;
    view.current = new EditorView({
      root,
      parent: root,
      doc,
      extensions: [
        THEME, EditorView.lineWrapping, EditorState.readOnly.of(true), keymap.of(standardKeymap),
        CONTROL_MARKS, errorMarks(transcript),
        EditorView.decorations.of(Decoration.set(marks.filter(({ from, to }) => from < to)
          .map(({ from, to, kind }) => Decoration.mark({ tagName: 'mark', class: kind }).range(from, to)))),
        EditorView.contentAttributes.of({ 'aria-label': label, 'inputmode': 'none' }),
        EditorView.clipboardOutputFilter.of((text, { selection: { main } }) =>
          (main.empty ? text : transcript.slice(main.from, main.to))),
        // The page around it stays where it is.
        EditorView.scrollHandler.of(({ scrollDOM }, _, { y }) => y === 'end' && toEnd(scrollDOM)),
        // Heights are estimates until their lines are drawn.
        EditorView.updateListener.of((update) => {
          const box = update.view.scrollDOM;
          if (update.geometryChanged && follows.current && box.scrollTop >= top) toEnd(box);
        }),
        EditorView.domEventObservers({
          scroll: (_, { scrollDOM }) => {
            follows.current = isAtEnd(scrollDOM) || (follows.current && scrollDOM.scrollTop >= top);
            top = scrollDOM.scrollTop;
          },
        }),
      ],
      scrollTo: follows.current ? endOf(doc)
        : leading && EditorView.scrollIntoView(leading.from, { y: 'start', yMargin: 80 }),
    });
    return () => view.current?.destroy();
  }, [transcript]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc;
    if (!shown || (shown.length === doc.length && rewinds.current === transcript.rewinds)) return;
    const from = rewinds.current === transcript.rewinds ? shown.length : shown.line(shown.lines).from;
    rewinds.current = transcript.rewinds;
    view.current?.dispatch({
      changes: { from, to: shown.length, insert: doc.slice(from) }, effects: follows.current ? endOf(doc) : [],
    });
  }, [doc]);

  const jump = (toEnd: boolean): void => {
    follows.current = toEnd;
    view.current?.dispatch({ effects: toEnd ? endOf(view.current.state.doc) : EditorView.scrollIntoView(0) });
  };
  const lines = doc.lines - transcript.folds.length - (doc.line(doc.lines).length ? 0 : 1);
  const file = `${label.toLowerCase().replace(/\W+/g, '-')}.txt`;
  return (
    <>
      <div ref={host} class="long" data-label={label} />
      <div class="row tools">
        <span class="hint">{plural(lines, 'line')}</span>
        <button type="button" class="small" onClick={() => jump(false)}>Start</button>
        <button type="button" class="small" onClick={() => jump(true)}>End</button>
        <CopyButton label="Copy all" small text={() => transcript.written} />
        <button type="button" class="small" onClick={() => download(file, new Blob([transcript.written]))}>
          Download
        </button>
        {children}
      </div>
    </>
  );
}

/** A string that has only grown, as a polled log does, goes on in the same transcript, so the reader keeps a place. */
function useTranscript(text: string | Transcript, isTerminal: boolean): Transcript {
  const last = useRef<{ text: string; transcript: Transcript }>();
  if (typeof text !== 'string') return text;
  if (!last.current || (text !== last.current.text && !text.startsWith(last.current.text))) {
    last.current = { text: '', transcript: new Transcript(isTerminal) };
  }
  last.current.transcript.append(text.slice(last.current.text.length));
  last.current.text = text;
  return last.current.transcript;
}

/**
 * Every character is shown, control characters as escapes. A `log` instead reads as it would on a terminal, opens at
 * its end and follows it. `empty` stands in for no text, and `tools` are further buttons for a long one. `marks`
 * are in order and apart, for a string that is no log and does not change.
 */
export function Viewer({ label, text, log = false, empty, tools, marks, class: extra = '' }: {
  label: string; text: string | Transcript; log?: boolean; empty?: ComponentChildren; tools?: ComponentChildren;
  marks?: Mark[]; class?: string;
}) {
  const transcript = useTranscript(text, log);
  const shownMarks = useMemo(() => marks?.map(({ from, to, kind }) =>
    ({ from: transcript.shownAt(from), to: transcript.shownAt(to), kind })), [marks, transcript]);
  const part = { label, transcript, marks: shownMarks, follows: useRef(log) };
  const { doc, turns } = transcript;
  const isShort = doc.length <= SHORT_CHARACTERS
    && turns.length + (doc.toString().match(CONTROLS)?.length ?? 0) <= SHORT_PARTS;
  return (
    <div class={`viewer ${extra}`}>
      {isShort ? <Short {...part}>{empty}</Short> : <Long {...part}>{tools}</Long>}
    </div>
  );
}
