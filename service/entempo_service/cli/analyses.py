"""Commands that run a job on the server and show its result."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from entempo_service.cli.output import Output
from entempo_service.cli.remote import (
    Remote,
    looks_like_file,
    option_group,
    with_reading,
    with_remote,
)
from entempo_service.cli.show import show_dataset, show_json
from entempo_service.client import Client, EntempoError, Json, given

Data = Annotated[str, typer.Argument(help="A file to upload, or a dataset's id.")]
FitId = Annotated[str, typer.Argument(help="The id of a fit job.")]
Seed = Annotated[int | None, typer.Option(help="Makes the job repeatable.")]
Replicates = Annotated[int | None, typer.Option(help="How many replicates to draw.")]
Horizon = Annotated[str | None, typer.Option(help="How far ahead: a number, or such as 7d.")]
ShuffleWindow = Annotated[
    str | None, typer.Option(help="Shuffle within windows of this length, such as 1d.")
]
_SHUFFLES = (
    "time_shuffle, local_time_shuffle, sender_shuffle, burst_shuffle, timeline_shift, pair_shuffle"
)
Model = Annotated[
    str | None,
    typer.Option(metavar="TIME,MARKS,EXCITATION", help="Default: the fit's featured model."),
]


@dataclass(frozen=True)
class Submission(Output):
    param: Annotated[
        list[str] | None,
        typer.Option(
            "--param",
            "-p",
            metavar="NAME=VALUE",
            help="Any parameter of the job, as in subset.top_nodes=50. Values are JSON or text.",
        ),
    ] = None
    name: Annotated[str | None, typer.Option(help="What lists and dashboards call the job.")] = None
    follow: Annotated[
        bool, typer.Option("--follow", help="Run again whenever the dataset grows.")
    ] = False
    dataset_version: Annotated[
        int | None, typer.Option(help="Run on this version of the dataset. Default: the newest.")
    ] = None
    wait: Annotated[bool, typer.Option(help="With --no-wait, print the job's id and end.")] = True

    def run(self, remote: Remote, kind: str, params: Json, data: str = "", **reading: Any) -> None:
        for setting in self.param or []:
            _assign(params, setting)
        with remote.client() as client:
            dataset = dataset_id(client, data, reading) if data else None
            beside: Json = {"name": self.name, "follow": self.follow}
            beside["dataset_version"] = self.dataset_version
            job = client.submit(kind, dataset, **beside | params)
            if not self.wait:
                return show_json(job.state) if remote.as_json else typer.echo(job.id)
            try:
                job.wait()
            except KeyboardInterrupt:
                job.cancel()
                typer.echo(f"Job {job.id} is cancelled.", err=True)
                raise
            self.deliver(job, remote.as_json)


with_submission = option_group("submission", Submission)


@with_reading
@with_remote
@with_submission
def fit(
    data: Data, submission: Submission, remote: Remote, reading: Json, seed: Seed = None
) -> None:
    """Fit every model to a file or dataset, and show the comparison."""
    submission.run(remote, "fit", given(seed=seed), data, **reading)


@with_reading
@with_remote
@with_submission
def reconstruct(
    data: Data,
    submission: Submission,
    remote: Remote,
    reading: Json,
    prior: Annotated[str | None, typer.Option(help="neighbourhood, gilbert or block.")] = None,
    process: Annotated[
        str | None, typer.Option(help="poisson, negative_binomial or hawkes.")
    ] = None,
    calibration: Annotated[str | None, typer.Option(help="halves, survey or none.")] = None,
    survey: Annotated[
        Path | None, typer.Option(help="A file of known ties to learn from, and extend to all.")
    ] = None,
    known_ties: Annotated[
        Path | None, typer.Option(help="A file of known ties to score the result on.")
    ] = None,
    known_non_ties: Annotated[
        Path | None, typer.Option(help="Default: all other pairs of the known ties' nodes.")
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(help="A file of pairs, for the table asked.")
    ] = None,
    seed: Seed = None,
) -> None:
    """Recover the hidden ties behind a file or dataset."""
    if survey and known_ties:
        raise typer.BadParameter("give it or --known-ties, not both.", param_hint="--survey")
    params = given(
        prior=prior,
        process=process,
        calibration=calibration or (survey and "survey"),
        known_ties=survey or known_ties,
        known_non_ties=known_non_ties,
        pairs=pairs,
        seed=seed,
    )
    submission.run(remote, "reconstruct", params, data, **reading)


@with_reading
@with_remote
@with_submission
def motifs(
    data: Annotated[str, typer.Argument(help="A file to upload, a dataset's id, or a fit's id.")],
    submission: Submission,
    remote: Remote,
    reading: Json,
    null: Annotated[str | None, typer.Option(help=f"auto, {_SHUFFLES}, or poisson.")] = None,
    window: ShuffleWindow = None,
    delta: Annotated[
        str | None, typer.Option(help="How soon a follow-up must come, such as 1h.")
    ] = None,
    model: Model = None,
    replicates: Replicates = None,
    seed: Seed = None,
) -> None:
    """Test temporal motifs against a shuffle and, given a fit, against its model."""
    params = given(null=null, window=window, delta=delta, replicates=replicates, seed=seed)
    params |= given(model=_model(model))
    if reading or looks_like_file(data) or not _is_job(remote, data):
        return submission.run(remote, "motifs", params, data, **reading)
    submission.run(remote, "motifs", params | {"fit": data})


@with_reading
@with_remote
@with_submission
def shuffle(
    data: Data,
    submission: Submission,
    remote: Remote,
    reading: Json,
    method: Annotated[str | None, typer.Option(help=f"{_SHUFFLES}.")] = None,
    window: ShuffleWindow = None,
    delta: Annotated[
        str | None, typer.Option(help="For burst_shuffle: the longest gap within a burst.")
    ] = None,
    replicates: Replicates = None,
    seed: Seed = None,
) -> None:
    """Rearrange the events of a file or dataset at random, keeping chosen features."""
    params = given(method=method, window=window, delta=delta, replicates=replicates, seed=seed)
    submission.run(remote, "shuffle", params, data, **reading)


@with_remote
@with_submission
def simulate(
    fit: FitId,
    submission: Submission,
    remote: Remote,
    model: Model = None,
    window: Annotated[str | None, typer.Option(help="train or forecast.")] = None,
    horizon: Horizon = None,
    times: Annotated[str | None, typer.Option(help="model, observed or observed_senders.")] = None,
    replicates: Replicates = None,
    seed: Seed = None,
) -> None:
    """Draw events from a fitted model."""
    choices = given(window=window, horizon=horizon, times=times, replicates=replicates, seed=seed)
    submission.run(remote, "simulate", given(fit=fit, model=_model(model)) | choices)


@with_remote
@with_submission
def predict(
    fit: FitId,
    submission: Submission,
    remote: Remote,
    model: Model = None,
    horizon: Horizon = None,
    node: Annotated[list[str] | None, typer.Option(help="Only events with this node.")] = None,
    after: Annotated[str | None, typer.Option(help="Where to start: end or split.")] = None,
    level: Annotated[float | None, typer.Option(help="Of the interval. Default: 0.8.")] = None,
    top: Annotated[int | None, typer.Option(help="How many pairs to list.")] = None,
) -> None:
    """Forecast how many events will come, and between whom."""
    choices = given(horizon=horizon, nodes=node or None, after=after, level=level, top=top)
    submission.run(remote, "predict", given(fit=fit, model=_model(model)) | choices)


@with_reading
@with_remote
@with_submission
def unusual(
    data: Data,
    submission: Submission,
    remote: Remote,
    reading: Json,
    period: Annotated[str | None, typer.Option(help="A number, or such as 1h or 1d.")] = None,
    seed: Seed = None,
) -> None:
    """Find the periods and nodes of a file or dataset that departed from their past."""
    submission.run(remote, "unusual", given(period=period, seed=seed), data, **reading)


def dataset_id(client: Client, data: str, reading: Json) -> str:
    if looks_like_file(data):
        dataset = client.upload(data, **reading)
    elif reading:
        dataset = client.reread(data, **reading)
    else:
        return data
    show_dataset(dataset, err=True)
    return dataset["id"]


def _is_job(remote: Remote, name: str) -> bool:
    with remote.client() as client:
        try:
            return bool(client.job(name))
        except EntempoError as error:
            if error.code != "not_found":
                raise
            return False


def _model(text: str | None) -> Json | None:
    if text is None:
        return None
    names = [name.strip() for name in text.split(",")]
    if len(names) != 3:
        raise typer.BadParameter("write it as hawkes,block,reply.", param_hint="--model")
    return dict(zip(("time", "marks", "excitation"), names, strict=True))


def _assign(params: Json, setting: str) -> None:
    path, equals, text = setting.partition("=")
    *groups, name = path.split(".", 1)
    for group in groups:
        params = params.setdefault(group, {})
    if not equals or not isinstance(params, dict):
        raise typer.BadParameter(f"{setting!r} is not like split.fraction=0.9.", param_hint="-p")
    try:
        params[name] = json.loads(text)
    except ValueError:
        params[name] = text
