"""Commands for relational event models and for next partners."""

from pathlib import Path
from typing import Annotated

import typer

from entempo_service.cli.analyses import Data, Seed, Submission, dataset_id, with_submission
from entempo_service.cli.remote import Remote, with_reading, with_remote
from entempo_service.client import Json, given

_History = Annotated[
    str | None, typer.Option(help="all, or subset to forget the events before its start.")
]


@with_reading
@with_remote
@with_submission
def effects(
    data: Data,
    submission: Submission,
    remote: Remote,
    reading: Json,
    effect: Annotated[
        list[str] | None,
        typer.Option("--effect", "-e", help="Such as inertia or same:class. Repeat it for each."),
    ] = None,
    attributes: Annotated[Path | None, typer.Option(help="Attach these node attributes.")] = None,
    pair_attributes: Annotated[
        Path | None, typer.Option(help="Attach these pair attributes.")
    ] = None,
    timing: Annotated[str | None, typer.Option(help="order or exact.")] = None,
    choice: Annotated[str | None, typer.Option(help="pair or receiver.")] = None,
    half_life: Annotated[
        str | None, typer.Option(help="How fast counts fade, such as 7d, or estimate.")
    ] = None,
    controls: Annotated[
        str | None, typer.Option(help="Non-events to draw for each event, or all.")
    ] = None,
    silent_nodes: Annotated[
        bool, typer.Option("--silent-nodes", help="Nodes with attributes but no event count too.")
    ] = False,
    history: _History = None,
    errors: Annotated[str | None, typer.Option(help="clustered (by node) or model.")] = None,
    replicates: Annotated[
        int | None, typer.Option(help="Shuffled copies to compare with; 0 skips them.")
    ] = None,
    seed: Seed = None,
) -> None:
    """Estimate what makes a pair likelier to interact next: a relational event model."""
    with remote.client() as client:
        dataset = dataset_id(client, data, reading)
        if attributes:
            client.attach(dataset, attributes)
        if pair_attributes:
            client.attach_pairs(dataset, pair_attributes)
    model = given(effects=effect or None, timing=timing, choice=choice, half_life=half_life)
    drawn = int(controls) if controls and controls.isdecimal() else controls
    more = given(controls=drawn, silent_nodes=silent_nodes or None, seed=seed)
    more |= given(history=history, errors=errors, replicates=replicates)
    submission.run(remote, "effects", model | more, dataset)


@with_reading
@with_remote
@with_submission
def recommend(
    data: Data,
    submission: Submission,
    remote: Remote,
    reading: Json,
    node: Annotated[list[str] | None, typer.Option(help="Default: every node.")] = None,
    top: Annotated[int | None, typer.Option(help="How many partners for each node.")] = None,
    history: _History = None,
    seed: Seed = None,
) -> None:
    """List the likeliest next partners of some nodes, or of all."""
    params = given(nodes=node or None, top=top, history=history, seed=seed)
    submission.run(remote, "recommend", params, data, **reading)
