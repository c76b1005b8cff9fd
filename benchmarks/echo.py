"""The two-path rule beside NLMS and speexdsp: true echo reduction, and speed.

The one argument is a folder that holds echo-far.wav, echo-near.wav and g168_echo_paths.csv.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from speex import Speex

sys.path.insert(0, str(Path(__file__).parents[1]))
from adaline import AdaptiveFilter, Precision
from tests.model import echo_scenes as scenes

WORDS = Precision("Q1.15", "Q2.30", "Q2.15")
PATHS, ONSETS = [f"D{n}" for n in range(3, 10)], (13.5, 17.0, 22.0)
speex = Speex()


def ours(rule, scene):
    """The echo as the canceller hears it, and what it leaves of that."""
    output = AdaptiveFilter(scene.taps, rule=rule, precision=WORDS).process(scene.far, scene.mic)[0]
    return scene.echo, scene.echo - output


def theirs(frame, scene):
    far, mic = (np.round(32768 * signal).astype(np.int16) for signal in (scene.far, scene.mic))
    left = speex.cancel(far, mic, scene.taps, frame) / 32768
    return speex.notched(scene.echo), left - speex.notched(scene.mic - scene.echo)


CANCELLERS = {
    "two-path": partial(ours, "two-path"),
    "NLMS": partial(ours, "nlms"),
    "speexdsp, frames of 128": partial(theirs, 128),
    "speexdsp, frames of 256": partial(theirs, 256),
}


def calls(data, level):
    print(f"\nAt {20 * np.log10(level):.0f} dB: median (worst) of {len(PATHS) * len(ONSETS)}\n")
    print("| Canceller | One talker | Double talk | Talker 6 dB louder | Seconds to 30 dB |")
    print("|---|--:|--:|--:|--:|")
    for name, cancel in CANCELLERS.items():
        rows = []
        for number, path in enumerate(PATHS):
            for onset in ONSETS:
                call = partial(scenes.call, data, path, onset=onset, level=level)
                talk = slice(round(onset * scenes.RATE), round((onset + 4) * scenes.RATE))
                row = [scenes.reduction(*cancel(call(near_db=db)), talk) for db in (None, 0, 6)]
                changed = cancel(call(new_path=PATHS[(number + 1) % len(PATHS)]))
                rows.append([*row, scenes.seconds_to_30_db(*changed, talk.start)])
        *depths, seconds = np.transpose(rows)
        cells = [f"{np.median(each):.1f} ({each.min():.1f})" for each in depths]
        print(f"| {name} | {' | '.join(cells)} | {np.median(seconds):.2f} ({seconds.max():.2f}) |")


def hard_cases(data):
    print("\n| Scene | two-path | NLMS |\n|---|--:|--:|")
    far = scenes.call(data, "D5").far
    for name, scene in scenes.hard_scenes(far, scenes.path(data, "D5"), seed=7).items():
        late = slice(len(far) // 2, None)
        depths = (scenes.reduction(*ours(rule, scene), late) for rule in ("two-path", "nlms"))
        print(f"| {name} | {' | '.join(f'{depth:.1f}' for depth in depths)} |")


def speed(data):
    scene = scenes.call(data, "D4", near_db=0)
    far, mic = (np.round(32768 * signal).astype(np.int16) for signal in (scene.far, scene.mic))

    def run(taps, precision):
        AdaptiveFilter(taps, rule="two-path", precision=precision).process(scene.far, scene.mic)

    print("\n| Taps | speexdsp, M samples/s | float | ratio | bit-true |\n|--:|--:|--:|--:|--:|")
    for taps in 128, 256, 1024:
        jobs = (
            partial(speex.cancel, far, mic, taps, 128),
            *(partial(run, taps, q) for q in (None, WORDS)),
        )
        best = [np.inf] * len(jobs)
        for _ in range(15):
            for number, job in enumerate(jobs):
                start = time.process_time()
                job()
                best[number] = min(best[number], time.process_time() - start)
        peer, real, fixed = len(far) / np.array(best) / 1e6
        print(f"| {taps} | {peer:.1f} | {real:.1f} | {real / peer:.2f} | {fixed:.1f} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    speed(folder)
    calls(folder, 1)
    calls(folder, 0.1)
    hard_cases(folder)
