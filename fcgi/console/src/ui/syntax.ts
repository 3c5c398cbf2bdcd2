// Highlighting, by the API's language ids. The colours are in styles/tokens.css.
import { javascript } from '@codemirror/lang-javascript';
import { python } from '@codemirror/lang-python';
import { HighlightStyle, StreamLanguage, type StreamParser, syntaxHighlighting } from '@codemirror/language';
import { c, cpp, csharp, java, kotlin, scala } from '@codemirror/legacy-modes/mode/clike';
import { d } from '@codemirror/legacy-modes/mode/d';
import { go } from '@codemirror/legacy-modes/mode/go';
import { julia } from '@codemirror/legacy-modes/mode/julia';
import { lua } from '@codemirror/legacy-modes/mode/lua';
import { perl } from '@codemirror/legacy-modes/mode/perl';
import { r } from '@codemirror/legacy-modes/mode/r';
import { ruby } from '@codemirror/legacy-modes/mode/ruby';
import { rust } from '@codemirror/legacy-modes/mode/rust';
import { scheme } from '@codemirror/legacy-modes/mode/scheme';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { sqlite } from '@codemirror/legacy-modes/mode/sql';
import { swift } from '@codemirror/legacy-modes/mode/swift';
import { verilog } from '@codemirror/legacy-modes/mode/verilog';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';

const MODES = new Map<string, StreamParser<unknown>>(Object.entries({
  bash: shell, c, cpp, csharp, D_ut: d, go, go_test: go, java, julia, junit: java, kotlin_script: kotlin, lua, perl,
  php: perl, R: r, racket: scheme, ruby, rust, scala, sql: sqlite, swift, verilog,
}));

const COLOURS = syntaxHighlighting(HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], color: 'var(--code-keyword)' },
  { tag: [tags.string, tags.regexp], color: 'var(--code-string)' },
  { tag: [tags.number, tags.bool, tags.atom, tags.escape], color: 'var(--code-number)' },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.standard(tags.variableName),
    tags.typeName, tags.className], color: 'var(--code-name)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]));

function grammar(language: string): Extension {
  if (language.startsWith('py')) return python();
  if (['nodejs', 'typescript', 'jest', 'json'].includes(language)) return javascript({ typescript: true });
  const mode = MODES.get(language);
  return mode ? StreamLanguage.define(mode) : [];
}

export const syntax = (language: string): Extension => [grammar(language), COLOURS];
