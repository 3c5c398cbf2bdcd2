"""What the reward functions share."""
from typing import Any, Dict, Optional

from .replies import Reward
from .shared import ProctorError


def defaults_of(*, language: Optional[str] = None, timeout: Optional[float] = None,
                memory_limit_mb: Optional[int] = None, tolerance: Optional[float] = None,
                all_or_nothing: bool = False, keep: Optional[str] = None) -> Dict[str, Any]:
    return {"language": language, "timeout": timeout, "memory_limit_MB": memory_limit_mb, "tolerance": tolerance,
            "all_or_nothing": all_or_nothing, "keep": keep}


def score_of(result: Reward) -> float:
    """A trainer would take a missing score for 0, and teach the model that a right answer was wrong."""
    if result["score"] is None:
        raise ProctorError(f"{result.get('code', result['verdict'])}: {result.get('message', 'there is no score')}")
    return result["score"]
