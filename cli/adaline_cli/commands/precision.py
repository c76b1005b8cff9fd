"""compare and optimize."""

from adaline_cli.flags import Data, DataFlags, DesignFlags, TrainingFlags
from adaline_cli.terminal import Session


def compare(
    session: Session,
    *,
    data: Data,
    reading: DataFlags,
    design: DesignFlags,
    training: TrainingFlags,
) -> None:
    """Measure what fixed point costs against float."""
    from adaline.options import Options

    options = Options(**design, **training)

    from adaline_cli import summary
    from adaline_cli.jobs import comparing
    from adaline_cli.jobs.source import Source
    from adaline_cli.jobs.training import planned

    outcome = comparing.compared(planned(Source(data, **reading), options, session), None, session)
    summary.show_outcome(session, outcome)
    session.answer(outcome.as_dict())
