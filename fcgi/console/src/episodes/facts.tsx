// What the lists and the pages both say about a challenge or an episode.
import { headline } from '../limits/notice';
import { useLimitAgainst } from '../limits/standing';
import { href } from '../shell/router';
import { Badge } from '../ui/badge';
import { Notice } from '../ui/feedback';
import { count, money, percent } from '../ui/format';
import { Fact, Prose } from '../ui/layout';
import type { ChallengeSummary, EpisodeSummary } from './types';

const RUNTIMES: Record<string, string | undefined> = {
  'none': 'Answers are compared, and no sandbox starts.',
  'python-restricted': 'Python with its standard library only, and no network.',
};

export const isModelOnly = (challenge: ChallengeSummary): boolean => challenge.runtime === 'none';

export const isChanging = (episode: EpisodeSummary): boolean =>
  !episode.finished_at || episode.cleanup_status !== 'done';

function Readiness({ challenge }: { challenge: ChallengeSummary }) {
  const limit = useLimitAgainst(isModelOnly(challenge) ? 0 : challenge.task_count, challenge.max_price_micros);
  if (challenge.account_message) {
    return <Notice>{challenge.account_message}. <a href={href('settings')}>See Settings</a>.</Notice>;
  }
  if (challenge.runtime_message) return <Notice><Prose text={challenge.runtime_message} /></Notice>;
  if (limit) return <Notice>{headline(limit)}.</Notice>;
  const runtime = RUNTIMES[challenge.runtime ?? ''] ?? 'Each task gets a fresh sandbox.';
  return <p class="hint">{limit === null && 'Ready. '}{runtime}</p>;
}

export function ChallengeFacts({ challenge }: { challenge: ChallengeSummary }) {
  return (
    <>
      <dl class="facts">
        <Fact label="Runtime">{isModelOnly(challenge) ? 'Model only' : challenge.runtime}</Fact>
        <Fact label="Tasks">
          {count(challenge.task_count)}{!isModelOnly(challenge) && ` × ${challenge.task_seconds} s`}
        </Fact>
        <Fact label="To pass">{percent(challenge.pass_score)}</Fact>
        <Fact label="Price, at most">{money(challenge.max_price_micros)}</Fact>
      </dl>
      <Readiness challenge={challenge} />
    </>
  );
}

export function Result({ episode }: { episode: EpisodeSummary }) {
  if (episode.passed === null) return <span class="unavailable">{episode.finished_at ? 'no score' : 'not yet'}</span>;
  return <span class="row"><Badge word={episode.passed ? 'passed' : 'not_passed'} />{percent(episode.score)}</span>;
}
