// What one task was asked, and what came of it.
import { get } from '../api/client';
import { useLoad } from '../api/hooks';
import { href } from '../shell/router';
import { Loaded } from '../ui/feedback';
import { count } from '../ui/format';
import { Fact } from '../ui/layout';
import { signalName } from '../ui/signals';
import { Excerpt } from '../ui/table';
import type { Episode, Task, TaskOutput } from './types';

const WITHOUT_OUTPUT: Record<string, string | undefined> = {
  queued: 'The task has not started.',
  running: 'The task has not ended.',
  cancelled: 'The task was cancelled.',
};

/** Output can be large, so it is left out of the polling, and fetched for one task when someone asks to see it. */
export const useOutput = (id: string, position: number, identity = '') => useLoad(`${position} ${identity}`,
  (signal) => get<Episode>(`episodes/${id}?output=true&offset=${position}&limit=1`, signal));

/** Unlike an excerpt, it says so when there is nothing: an empty output is often the fault. */
function Side({ label, text }: { label: string; text?: string }) {
  return text ? <Excerpt label={label} text={text} />
    : <figure class="excerpt"><figcaption>{label}</figcaption><p class="unavailable">nothing</p></figure>;
}

function Output({ output }: { output: TaskOutput }) {
  const { args, expected, difference, stdout } = output;
  const result = output.answer ?? output.returned ?? output.output_file;
  const isPrinted = result === undefined && args === undefined;
  const label = output.answer !== undefined ? 'Answer' : args !== undefined || output.returned ? 'Returned' : 'Output';
  return (
    <>
      {output.hidden && <p class="hint">The case is hidden, and so is what the program did with it.</p>}
      <Excerpt label="Message" text={output.message} />
      <Excerpt label="Input" text={output.stdin} />
      <Excerpt label="Arguments" text={args} />
      <Excerpt label="Test" text={output.test} />
      {expected === undefined ? <Excerpt label={label} text={result} /> : (
        <div class="halves">
          <Side label="Expected" text={expected} />
          <Side label={label} text={isPrinted ? stdout : result} />
        </div>
      )}
      {difference && difference.line > 1 && <p class="hint">They first differ on line {count(difference.line)}.</p>}
      {(expected === undefined || !isPrinted) && <Excerpt label="Stdout" text={stdout} />}
      <Excerpt label="Stderr" text={output.stderr} />
      <Excerpt label="Extracted code" text={output.extracted_code} />
      {output.truncated && <p class="hint">Only the first 16 KiB of each text were kept.</p>}
    </>
  );
}

export function TaskDetails({ episode, task }: { episode: Episode; task: Task }) {
  const draw = ({ tasks, output_expired }: Episode) => {
    const output = tasks[0]?.output;
    const why = output_expired ? 'The output has expired.' : WITHOUT_OUTPUT[task.status];
    return (
      <>
        <dl class="facts">
          {output?.case !== undefined && <Fact label="Deciding case">{count(output.case + 1)}</Fact>}
          {output?.exit_code !== undefined && <Fact label="Exit code">{output.exit_code}</Fact>}
          {output?.signal !== undefined && <Fact label="Signal">{output.signal}, {signalName(output.signal)}</Fact>}
          {task.execution && (
            <Fact label="Record"><a class="id" href={href('runs', task.execution)}>{task.execution}</a></Fact>
          )}
        </dl>
        {why && <p class="hint">{why}</p>}
        {output ? <Output output={output} /> : !why && <p class="hint">Nothing ran for this task.</p>}
      </>
    );
  };
  return <Loaded load={useOutput(episode.id, task.position, task.status)}>{draw}</Loaded>;
}
