"""The default forecast: a volume and its shares, each learned from the data's own past."""

import numpy as np

from entempo_engine.analyses.predict.habits import Habits
from entempo_engine.analyses.predict.question import Forecast, Outlook
from entempo_engine.models.volume.rule import Volume
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Notice

_VOLUMES = (np.arange(9) + 0.5) / 9  # the quantiles over which a pair's probability is averaged
_NO_PAST = Notice(
    "no_past",
    "None of these nodes had an event before the forecast starts, so nothing is expected of them "
    "and no interval can be given. Predict after the end of the data.",
)


def learned_forecast(question: Outlook, progress: Progress) -> Forecast:
    past, wanted, level = question.past, question.wanted, question.level
    progress.step("Forecasting from earlier origins")
    volume = Volume(past, question.start, question.end, progress)
    total = volume.count.expected
    habits = Habits.learn(past, total, progress.part(0.2, 0.8))
    progress.step("Ranking pairs", 0.8)
    pairs = habits.likely_pairs(wanted, question.top, total, volume.count.quantiles(_VOLUMES))
    if wanted.all():
        count, backtest = volume.count, volume.backtest(level)
    else:
        shares = habits.shares_of(wanted, volume.series.until(volume.origins.starts))
        part = past.time[question.involves(past.source, past.target)]
        count, backtest = volume.of_part(part, shares, level)
    strangers = not past.strength[wanted].any()
    lower, upper = (None, None) if strangers else count.interval(level)
    return Forecast(
        count.expected * volume.course(question.edges),
        lower,
        upper,
        total * habits.now.of_nodes(past, habits.weights),
        pairs,
        backtest,
        notices=(_NO_PAST,) * strangers,
    )
