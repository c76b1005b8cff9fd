"""A saved design that is changed gives a core that still works, or a refusal with the cure."""

import re
from pathlib import Path

import numpy as np
import pytest

from adaline import AdaptiveFilter, design_file
from adaline.comparison import compare
from adaline.data.examples import EXAMPLES
from adaline.options import Options
from adaline.revision import revised
from tests.model.analysis.tasks import example_plan


@pytest.fixture
def pair(adaline):
    """design.toml, trained on a slow signal through a path with a weight of 3."""
    rng = np.random.default_rng(0)
    x = np.convolve(rng.normal(0, 0.02, 8000), np.ones(20))[:8000]
    d = np.convolve(x, [3, -2, 1.5])[:8000] + rng.normal(0, 1e-3, 8000)
    np.save("pair.npy", np.c_[x, d])
    adaline("train pair.npy --taps 16 --rule nlms --step 1")
    return x, d


def reduction_db(pair):
    x, d = pair
    _, error = AdaptiveFilter.from_design(design_file.load("out/design.toml")).process(x, d)
    return 10 * np.log10(d[4000:].var() / error[4000:].var())


@pytest.mark.parametrize(
    "change",
    [
        *("--weight-format Q1.15", "--weight-format Q4.3", "--coefficient-bits 7"),
        *("--output-format Q2.4", "--input-format Q1.4", "--step 4", "--rule lms --step 2"),
        *("--weight-format Q4.12 --rounding truncate", "--arch pipelined --step 1"),
    ],
)
def test_a_harmful_change_is_refused_and_its_cure_works(adaline, pair, change):
    error = adaline(f"generate design.toml {change}", status=2).err
    assert not Path("out").exists()
    for _ in range(3):
        change += " " + " ".join(re.findall(r"--[a-z-]+ [^ ,]+", error.strip()))
        if not (error := adaline(f"generate design.toml {change}", status=None).err):
            break
    assert reduction_db(pair) > 35


@pytest.mark.parametrize("arch", ["pipelined", "folded"])
def test_another_architecture_still_works(adaline, pair, arch):
    notes = adaline(f"generate design.toml --arch {arch} --json").json["notes"]
    assert any("the step falls" in note for note in notes) == (arch == "pipelined")
    assert reduction_db(pair) > 40


@pytest.mark.parametrize(
    ("old", "new", "cure"),
    [
        ('arch = "direct"', 'arch = "pipelined"', "--step"),
        ('weight = "Q4.28"', 'weight = "Q1.31"', "--weight-format"),
        ("leak = 0.0", "leak = 0.25", "--leak"),
    ],
)
def test_an_edit_by_hand_is_checked_too(adaline, pair, old, new, cure):
    text = Path("design.toml").read_text()
    assert old in text
    Path("design.toml").write_text(text.replace(old, new))
    assert cure in adaline("generate design.toml", status=2).err


def test_a_design_with_no_record_is_kept_stable(adaline, pair):
    text = re.sub(r"\[record\][^[]*", "", Path("design.toml").read_text())
    Path("design.toml").write_text(text)
    adaline("generate design.toml --arch pipelined")
    assert reduction_db(pair) > 40


def test_formats_must_hold_what_training_met(adaline):
    adaline("train wine")
    assert (
        "--input-format Q4.15" in adaline("generate design.toml --input-format Q1.15", status=2).err
    )


def test_starting_weights_are_never_clipped(adaline):
    assert "--weight-format Q3.30" in adaline("generate --taps 2 --init 3,0", status=2).err
    assert "--weight-format" in adaline("train hum --init 3 --weight-format Q1.15", status=2).err


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_design_passes_as_it_was_trained(name):
    short = "Q2.2" if "feedback_taps" in EXAMPLES[name].options else "Q1.3"  # symbols pass 1
    for options in {}, {"input_format": short, "weight_format": "Q2.4", "rounding": "truncate"}:
        design = compare(example_plan(name, **options)).fixed.design
        assert revised(design, Options()) == (design, [])
