"""For the authors of games."""

from stridelab import contract
from stridelab.api.problems import GameChoice, as_game


def check(game: GameChoice, *, trials: int = 4, seed: int = 0) -> None:
    """Run the contract suite on `trials` instances; raise `AssertionError` at any breach."""
    findings = contract.check_game(as_game(game), trials, seed)
    if broken := [finding for finding in findings if finding.verdict == "broken"]:
        raise AssertionError("\n".join(f"{f.promise}: {f.detail}" for f in broken))
