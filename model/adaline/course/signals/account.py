"""What a canceller took out of the desired signal and what it left there, in sentences."""

import numpy as np
from numpy.typing import NDArray

from adaline.course.protocol import Terms
from adaline.course.run import History
from adaline.course.scaling import user_weights
from adaline.course.scoring import decibels
from adaline.course.signals.talk import MARGIN, talking
from adaline.design import Design

_PAUSE = 8  # stretches between two words
_SHORTEST_TALK = 16  # blocks; the guard also holds for a moment as the path changes
_MOST_LISTED, _FAINTEST = 3, 0.005


def hum_account(design: Design, history: History) -> tuple[str, ...]:
    if not (shares := _cancelled_and_kept(history)):
        return ()
    return (
        f"Cancelled: {_hum(design, history)}. That was {shares[0]} of the whole run's power.",
        f"Kept: the other {shares[1]}, which is the error signal{_less_offset(design)}.",
    )


def echo_account(design: Design, history: History, terms: Terms) -> tuple[str, ...]:
    """Nothing for a filter without a guard, which may be no canceller."""
    if history.held is None or history.power is None:
        return ()
    if not (shares := _cancelled_and_kept(history)):
        return ()
    (cancelled, kept), edges = shares, np.append(0, history.samples)
    held = float(np.average(history.held, weights=np.diff(edges)))
    talks = _runs(talking(history.mse, history.power, history.held))
    shortest = _SHORTEST_TALK * design.guard_block
    talks = [talk for talk in talks if edges[talk.stop] - edges[talk.start] >= shortest]
    settled = history.samples > history.samples[-1] / 4
    for talk in talks:
        settled[max(talk.start - MARGIN, 0) : talk.stop + MARGIN] = False
    settled &= history.power >= np.median(history.power[settled]) if settled.any() else False
    depths = list(map(decibels, history.power[settled], history.mse[settled]))
    depth = np.median(depths or [0])
    alone = " where nobody else talks" * bool(talks)
    falls = f" Once learned, its louder stretches usually fall by {depth:z.1f} dB{alone}." * bool(
        settled.any()
    )
    return (
        f"Cancelled: what follows the reference, which was {cancelled} of the desired signal's "
        f"power.{falls}",
        f"Kept: the other {kept}, which is the error signal{_when(talks, edges, terms)}. The "
        f"guard held the weights for {_share(held)} of the time.",
    )


def _cancelled_and_kept(history: History) -> tuple[str, str] | None:
    """Shares of the desired signal's power. None if nothing was taken away."""
    if history.power is None:
        return None
    lengths = np.diff(history.samples, prepend=0)
    heard, left = float(history.power @ lengths), float(history.mse @ lengths)
    return (_share(1 - left / heard), _share(left / heard)) if left < heard else None


def _share(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or not share else f"{share:.2%}"


def _hum(design: Design, history: History) -> str:
    assert history.mains is not None
    sizes = np.hypot(*user_weights(design)[0][0].reshape(-1, 2).T)
    strongest = sorted(
        n for n in np.argsort(-sizes)[:_MOST_LISTED] if sizes[n] >= _FAINTEST * sizes.max()
    )
    listed = ", ".join(f"{sizes[n]:.3g} at {(n + 1) * design.hum:g} Hz" for n in strongest)
    tuned = np.median(history.mains[len(history.mains) // 2 :])
    return f"hum, with the core tuned to {tuned:.2f} Hz. Its amplitude ends as {listed}"


def _less_offset(design: Design) -> str:
    return "".join(f", less its offset of {offset:.6g}" for offset in design.target_offset)


def _runs(flags: NDArray[np.bool_]) -> list[range]:
    places = np.flatnonzero(flags)
    runs = np.split(places, np.flatnonzero(np.diff(places) > _PAUSE) + 1)
    return [range(run[0], run[-1] + 1) for run in runs if len(run)]


def _when(talks: list[range], edges: NDArray[np.int64], terms: Terms) -> str:
    if not talks:
        return ""
    times, places = edges / terms.samples_per_time, int(terms.samples_per_time > 1)
    spans = [f"{times[t.start]:,.{places}f} to {times[t.stop]:,.{places}f}" for t in talks]
    later = ", and later" * (len(talks) > _MOST_LISTED)
    return f", with a talker or a noise at {', '.join(spans[:_MOST_LISTED])} {terms.time}{later}"
