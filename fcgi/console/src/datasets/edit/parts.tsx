// The cards of a problem's form, for a stored problem and for a new one.
import type { ComponentChildren } from 'preact';
import { send } from '../../api/client';
import { Card, Prose } from '../../ui/layout';
import { problemRoute } from '../api';
import { Controls, Rest } from './controls';
import { Cases, Solutions } from './lists';
import { itemsOf, packed, type Problem, type ProblemEdits } from './problem';

export function Parts({ dataset, id, problem, edits, onEdits, children }: {
  dataset: string; id: string; problem: Problem; edits: ProblemEdits; onEdits?: (edits: ProblemEdits) => void;
  children?: ComponentChildren;
}) {
  const { cases, solutions, row } = problem;
  const language = (edits.fields.language ?? (typeof row.language === 'string' && row.language)) || 'python';
  const editing = { subject: problem, edits, onEdits };
  const storedText = (from: number, name: string) => ({
    file: `case-${from + 1}.${name}`,
    read: async () => (await send('GET', problemRoute(dataset, id, { text: `${from}.${name}` }))).blob(),
  });
  return (
    <>
      <Card title="Problem">{children}<Controls {...editing} language={language} /></Card>
      {cases && (
        <Cases problem={problem} language={language} items={itemsOf(cases, edits.cases)} storedText={storedText}
          onItems={onEdits && ((items) => onEdits({ ...edits, cases: packed(items) }))} />
      )}
      {solutions && (onEdits ?? solutions.length > 0) && (
        <Solutions problem={problem} language={language} items={itemsOf(solutions, edits.solutions)}
          onItems={onEdits && ((items) => onEdits({ ...edits, solutions: packed(items) }))} />
      )}
      <Card title="Other fields" actions={cases && (
        <span class="hint"><Prose text="Such as `checker`, `groups`, `signature` or `labels`" /></span>
      )}>
        <Rest {...editing} label="Other fields" />
      </Card>
    </>
  );
}
