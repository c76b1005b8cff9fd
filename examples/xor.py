"""One ADALINE can't learn XOR. Two and an OR can, in 16-bit fixed point too."""

import warnings

from adaline import Adaline, Madaline, Precision
from adaline.data import load
from adaline_cli import plots

xor = load("xor")
X, y = xor.inputs, xor.targets

with warnings.catch_warnings(record=True) as remarks:
    alone = Adaline().fit(X, y)
print(f"One ADALINE: {alone.score(X, y):.0%} right.", *(remark.message for remark in remarks))

pair = Madaline(units=2, vote="or", precision=Precision("Q4.12", "Q4.12", "Q4.12")).fit(X, y)
print(f"MADALINE: {pair.score(X, y):.0%} right after {pair.n_iter_} epochs.")
for (w1, w2), bias in zip(pair.coef_, pair.intercept_, strict=True):
    print(f"  net = {w1:+.4f}·x1 {w2:+.4f}·x2 {bias:+.4f}")
plots.decision_regions(pair.design_, xor).savefig("xor.png")
