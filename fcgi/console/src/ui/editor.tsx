import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, indentOnInput, indentUnit } from '@codemirror/language';
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { syntax } from './syntax';

const THEME = EditorView.theme({
  '&': { flex: '1', minWidth: '0', color: 'var(--text)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6', overflow: 'auto' },
  '.cm-content': { padding: '12px 0', caretColor: 'var(--text)' },
  '.cm-gutters': { background: 'var(--surface)', color: 'var(--faint)', border: 'none' },
  '.cm-lineNumbers .cm-gutterElement': { padding: '0 10px 0 16px' },
  '.cm-placeholder': { color: 'var(--faint)' },
});

/** Left to itself, Chromium gives text typed over a selection a style attribute, which violates the policy. */
function typeOverSelection(event: InputEvent, view: EditorView): boolean {
  const { from, to } = view.state.selection.main;
  const text = event.data;
  if (event.inputType !== 'insertText' || !event.cancelable || !text || from === to) return false;
  const insert = () => view.state.update(view.state.replaceSelection(text), { userEvent: 'input.type' });
  const handlers = view.state.facet(EditorView.inputHandler);
  if (!handlers.some((handle) => handle(view, from, to, text, insert))) view.dispatch(insert());
  return true;
}

const EDITING = [
  EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
  history(), indentOnInput(), indentUnit.of('    '), bracketMatching(), closeBrackets(),
  keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, indentWithTab]),
];

interface Props {
  label: string;
  language: string;
  value: string;
  hint?: string;
  onChange: (value: string) => void;
  /** For Ctrl+Enter. */
  onRun?: () => void;
}

export function Editor(props: Props) {
  const { label, language, value, hint } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts its style sheets. Outside it needs a <style>, which the policy forbids.
    const root = host.current?.shadowRoot ?? host.current?.attachShadow({ mode: 'open' });
    view.current = new EditorView({
      root,
      parent: root,
      doc: value,
      extensions: [
        keymap.of([{ key: 'Mod-Enter', run: () => (latest.current.onRun?.(), true) }]),
        EDITING, THEME, lineNumbers(), highlightSpecialChars(), syntax(language), hint ? placeholder(hint) : [],
        EditorView.contentAttributes.of({ 'aria-label': label, 'tabindex': '0' }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) latest.current.onChange(update.state.doc.toString());
        }),
      ],
    });
    return () => view.current?.destroy();
  }, [language]);

  useLayoutEffect(() => {
    const text = view.current?.state.doc.toString() ?? value;
    if (text !== value) view.current?.dispatch({ changes: { from: 0, to: text.length, insert: value } });
  }, [value]);

  // Escape lets Tab leave the editor, and must not also close a dialog around it.
  const keepDialog = (event: KeyboardEvent) => event.key === 'Escape' && event.preventDefault();
  return <div ref={host} class="editor" data-label={label} onKeyDown={keepDialog} />;
}

export function EditorKeys({ verb }: { verb: string }) {
  return (
    <span class="hint keys">
      <kbd>{/Mac|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl'} Enter</kbd> {verb} · <kbd>Esc</kbd> then{' '}
      <kbd>Tab</kbd> leaves the editor
    </span>
  );
}
