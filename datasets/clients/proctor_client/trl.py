"""A reward function for TRL's GRPOTrainer and RLOOTrainer."""
from typing import Any, Dict, List, Mapping, Optional, Sequence

from . import scores
from .client import Client


class CodeReward:
    """Scores each completion, which is text or chat messages, against the tests in its row's `column`.

    Without that column, a row names a stored problem in `dataset` and `problem`, or has verl's `reward_model`. Given
    `dataset` here, the column holds the ids of its problems. A row whose tests are None gets None, so that in a mixed
    dataset the other reward functions score it. The options are `language`, `timeout`, `memory_limit_mb`, `tolerance`,
    `all_or_nothing` and `keep`. Each record gets the trainer's `step` as a label, beside any `labels`.
    """

    def __init__(self, client: Optional[Client] = None, *, column: Optional[str] = None, dataset: Optional[str] = None,
                 labels: Optional[Mapping[str, Any]] = None, **options: Any) -> None:
        self.client, self.dataset, self.defaults = client or Client(), dataset, scores.defaults_of(**options)
        self.labels = dict(labels or {})
        self.column = column or ("problem" if dataset else "ground_truth")
        self.__name__ = "code_reward"  # TRL names its metrics by this.

    def truths(self, columns: Dict[str, Any]) -> List[Any]:
        if self.column in columns and self.dataset:
            return [stored(self.dataset, problem) for problem in columns[self.column]]
        if self.column in columns:
            return list(columns[self.column])
        if self.column == "ground_truth" and "dataset" in columns and "problem" in columns:
            return list(map(stored, columns["dataset"], columns["problem"]))
        if self.column == "ground_truth" and "reward_model" in columns:
            return [cell and cell["ground_truth"] for cell in columns["reward_model"]]
        raise ValueError(f"there is no column {self.column!r} to take the tests from, only {', '.join(columns)}")

    def __call__(self, completions: Sequence[Any], **columns: Any) -> List[Optional[float]]:
        truths = self.truths(columns)
        if len(truths) != len(completions):
            raise ValueError(f"there are {len(completions)} completions, but tests for {len(truths)}")
        items = [{"completion": completion, "ground_truth": truth}
                 for completion, truth in zip(completions, truths) if truth is not None]
        labels = {"step": getattr(columns.get("trainer_state"), "global_step", None), **self.labels}
        found = map(scores.score_of, self.client.reward(items, labels=labels, **self.defaults))
        return [None if truth is None else next(found) for truth in truths]


def stored(dataset: Any, problem: Any) -> Optional[Dict[str, Any]]:
    return None if problem is None else {"dataset": dataset, "problem": problem}
