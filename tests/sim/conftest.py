import re

import pytest

from adaline import files
from adaline_sim.package import core_files


@pytest.fixture
def exported(tmp_path):
    """Write a design's core to a folder, with each (pattern, replacement) edit made once."""

    def export(design, *edits, language="verilog"):
        texts = core_files(design, language)
        core = next(iter(texts))
        for pattern, replacement in edits:
            texts[core], count = re.subn(pattern, replacement, texts[core], count=1)
            assert count, f"the core no longer holds {pattern}"
        folder = tmp_path / "é core"
        files.write_folder(folder, texts)
        return folder

    return export
