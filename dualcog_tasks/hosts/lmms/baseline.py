"""The built-in models `dualcog_random` and `dualcog_blind`. The model adapter supplies their replies."""

from typing import Any, NoReturn

from lmms_eval.api.model import lmms


class Baseline(lmms):  # type: ignore[misc]
    is_simple = True
    kind: str

    def __init__(self, **_: Any) -> None:
        super().__init__()
        self.model_version, self.device = f"dualcog/{self.kind}", "cpu"

    def generate_until(self, requests: Any) -> NoReturn:
        raise NotImplementedError(f"dualcog_{self.kind} answers the uav_dualcog tasks only.")

    loglikelihood = generate_until_multi_round = generate_until


class Random(Baseline):
    kind = "random"


class Blind(Baseline):
    kind = "blind"
