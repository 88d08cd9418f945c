"""A model's own forecast: what happens in many simulated futures."""

import numpy as np

from entempo_engine.analyses.predict.question import Forecast, LikelyPairs, Outlook
from entempo_engine.events.window import Window
from entempo_engine.mark_layers.ranking import largest
from entempo_engine.models import Fit, Model
from entempo_engine.models.volume.origins import Origins
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.grouping import Pairs
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Notice
from entempo_engine.surrogates.simulation.backtest import interval, model_backtest
from entempo_engine.surrogates.simulation.notices import stability_notices
from entempo_engine.surrogates.simulation.simulator import Simulator

MOST_REPLICATES = 1000
ENOUGH_EVENTS = 10**6
MOST_PAST_VISITS = 10**8  # every replicate looks at the past again

_FEW_REPLICATES = 50


def simulated_forecast(
    fit: Fit, model: Model, question: Outlook, seed: int, progress: Progress
) -> Forecast:
    past, start = question.past, question.start
    simulator = Simulator.forecast(model, Window(past, start, start), question.end - start)
    most = min(MOST_REPLICATES, 1 + MOST_PAST_VISITS // len(past))
    futures: list[tuple[Floats, Ids, Ids]] = []
    n_events = 0
    while len(futures) < most and n_events < ENOUGH_EVENTS:
        done = max(len(futures) / most, n_events / ENOUGH_EVENTS)
        progress.step("Simulating futures", 0.4 * done)
        sample = simulator.draw(seed, len(futures), progress)
        kept = question.involves(sample.source, sample.target)
        futures.append((sample.time[kept], sample.source[kept], sample.target[kept]))
        n_events += len(sample)
    replicates, sizes = len(futures), [len(future[0]) for future in futures]
    time, source, target = (np.concatenate(column) for column in zip(*futures, strict=True))

    pairs = Pairs.of(source, target, past.n_nodes)
    replicate = np.repeat(np.arange(replicates), sizes)[pairs.order]
    opens = np.diff(replicate, prepend=-1) != 0
    opens[pairs.starts[:-1]] = True
    met = np.bincount(pairs.of_event[pairs.order][opens], minlength=len(pairs))
    best = largest(pairs.count.astype(float), question.top)
    likely = pairs.count[best] / replicates, met[best] / replicates

    origins = Origins.before(past, start, question.end)
    backtest = model_backtest(
        fit, model, origins, question.wanted, question.level, progress.part(0.4, 1.0)
    )
    notices = stability_notices(model)
    if replicates < _FEW_REPLICATES:
        message = (
            f"Only {replicates} futures were simulated, so the interval, the probabilities and "
            "small counts are rough. A shorter horizon allows more."
        )
        notices.append(Notice("few_replicates", message))
    return Forecast(
        np.histogram(time, question.edges)[0] / replicates,
        *interval(sizes, question.level),
        np.bincount(np.append(source, target), minlength=past.n_nodes) / replicates,
        LikelyPairs(pairs.source[best], pairs.target[best], *likely),
        backtest,
        replicates,
        tuple(notices),
    )
