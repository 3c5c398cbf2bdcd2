"""Reward functions for verl. They take the options of datasets/verl_reward.py and give the same scores, each with the
verdict and the record's id, which verl logs. verl loads this file by its path, so its imports are absolute."""
import functools
from typing import Any, Iterable, List, Mapping, Optional, TypedDict

from proctor_client import Client, scores, shared

OPTIONS = ("language", "timeout", "memory_limit_mb", "tolerance", "all_or_nothing", "keep")
shared_client = functools.lru_cache(maxsize=8)(Client)


class Score(TypedDict):
    """verl needs the same keys in every row, and averages whatever is not text."""
    score: float
    verdict: str
    id: str


def has_tests(ground_truth: Any) -> bool:
    truth = shared.decoded(ground_truth)
    return bool(shared.find_tests(truth) or shared.find_stored(truth))


def score_by_verl(*row: Any) -> Score:
    result = shared.score_by_verl(*row)
    return Score(score=float(result["score"] if isinstance(result, Mapping) else result), verdict="", id="")


def compute_scores(data_sources: Iterable[Any], solution_strs: Iterable[str], ground_truths: Iterable[Any],
                   extra_infos: Optional[Iterable[Any]] = None, *, url: Optional[str] = None,
                   key: Optional[str] = None, attempts: int = 8, retry_seconds: float = 1,
                   durable: bool = False, labels: Optional[Mapping[str, Any]] = None, **options: Any) -> List[Score]:
    """For the `batch` reward manager: a whole step in one call. A row without tests is verl's to score."""
    answers = list(solution_strs)
    extras = [None] * len(answers) if extra_infos is None else extra_infos
    rows = list(zip(data_sources, answers, ground_truths, extras))
    ours = [index for index, row in enumerate(rows) if has_tests(row[2])]
    client = shared_client(url, key, attempts=attempts, retry_seconds=retry_seconds, durable=durable)
    items = ({"completion": answer, "ground_truth": truth, "labels": shared.labels_of(source, extra, labels)}
             for source, answer, truth, extra in map(rows.__getitem__, ours))
    results = client.reward(items, **scores.defaults_of(**{name: options[name] for name in OPTIONS if name in options}))
    judged = {index: Score(score=scores.score_of(result), verdict=result["verdict"], id=result["id"] or "")
              for index, result in zip(ours, results)}
    return [judged.get(index) or score_by_verl(*row) for index, row in enumerate(rows)]


def compute_score(data_source: Any, solution_str: str, ground_truth: Any, extra_info: Any = None,
                  **options: Any) -> Score:
    """For the other reward managers: one answer."""
    return compute_scores([data_source], [solution_str], [ground_truth], [extra_info], **options)[0]
