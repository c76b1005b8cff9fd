"""Scores one pass over a signal, block by block."""

from adaline.course.scoring import Score, decibels
from adaline.learner import energy
from adaline.parts import Values


class Spread:
    """A signal's power, with its offset and without."""

    def __init__(self) -> None:
        self.count, self.energy = 0, 0.0
        self.origin: complex = 0.0
        self.total: complex = 0.0

    def add(self, values: Values) -> None:
        if not values.size:
            return
        if not self.count:  # measured from here, a large offset costs no digits
            self.origin = values.flat[0].item()
        deviations = values - self.origin
        self.count += values.size
        self.total += deviations.sum().item()
        self.energy += energy(deviations)

    @property
    def variance(self) -> float:
        return max(self.energy / self.count - abs(self.total / self.count) ** 2, 0.0)

    @property
    def mean_square(self) -> float:
        return self.variance + abs(self.origin + self.total / self.count) ** 2


class SignalMeter:
    def __init__(self, final: range, mean: complex = 0.0) -> None:
        """`final` holds the samples that the settled score rests on. `mean` is the target's."""
        self.mean = mean
        self.final, self.seen, self.error_energy = final, 0, 0.0
        self.final_error, self.final_target = Spread(), Spread()
        self.stretch_start, self.stretch_energy, self.stretch_target = 0, 0.0, 0.0

    def add(self, desired: Values, output: Values) -> None:
        error = desired - output
        final = slice(max(self.final.start - self.seen, 0), max(self.final.stop - self.seen, 0))
        block_energy = energy(error)
        self.error_energy += block_energy
        self.stretch_energy += block_energy
        self.stretch_target += energy(desired - self.mean)
        self.final_error.add(error[final])
        self.final_target.add(desired[final])
        self.seen += len(error)

    def stretch(self) -> tuple[float, float]:
        """The error's power and the target's, over the samples since the last call."""
        count = self.seen - self.stretch_start
        powers = self.stretch_energy / count, self.stretch_target / count
        self.stretch_start, self.stretch_energy, self.stretch_target = self.seen, 0.0, 0.0
        return powers

    def score(self) -> Score:
        """An offset is no signal, unless there is nothing else."""
        target, error = self.final_target, self.final_error
        power, left = target.variance, error.variance
        if not power:
            power, left = target.mean_square, error.mean_square
        return Score(
            mse=self.error_energy / self.seen,
            final_mse=error.mean_square,
            reduction_db=decibels(power, left),
            power=power,
        )
