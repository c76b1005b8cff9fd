"""The batch delta rule on four points, epoch by epoch, and the paraboloid that it walks down."""

from adaline import Options, least_squares
from adaline.data import load
from adaline.planning import plan
from adaline_cli import plots

table = load("batch-table")
by_hand = Options(step=0.05, update="batch", epochs=33, init=0.1, scale=False)
planned = plan(table, by_hand, fixed=False)
history = planned.train().history

print("epoch        w1        w2      bias         E")
for epoch, (weights, mse) in enumerate(zip(history.weights[:, 0], history.mse, strict=True)):
    print(f"{epoch:5}", *(f"{value:9.6f}" for value in (*weights, mse * len(table) / 2)))

best = least_squares(table.inputs, 2 * table.targets - 1)
print("limit", *(f"{value:9.6f}" for value in (*best.weights, best.least_error)))
print(f"The rule diverges at steps above {best.batch_step_bound:.5f}.")
plots.error_surface(planned).savefig("error-surface.png")
