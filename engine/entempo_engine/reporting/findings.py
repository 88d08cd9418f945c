"""A result's answer in plain sentences. Each analysis words its own, in its `findings.py`."""


class Finding(dict[str, str]):
    """A `code` for programs and a `text` to quote, as attributes or as keys.

    >>> found = Finding("bursts", "Events come in bursts.", "", "They last minutes.")
    >>> found.code, found["text"]
    ('bursts', 'Events come in bursts. They last minutes.')
    """

    def __init__(self, code: str, *sentences: str) -> None:
        super().__init__(code=code, text=" ".join(filter(None, sentences)))

    @property
    def code(self) -> str:
        return self["code"]

    @property
    def text(self) -> str:
        return self["text"]

    def __str__(self) -> str:
        return self.text
