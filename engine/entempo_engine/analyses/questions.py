"""The questions of a study, in their order. Each analysis declares the one that it answers."""

from typing import Literal

Question = Literal["what_happened", "why", "what_next", "what_if", "who_is_tied"]

QUESTIONS: dict[Question, str] = {
    "what_happened": "What happened?",
    "why": "Why?",
    "what_next": "What comes next?",
    "what_if": "What if?",
    "who_is_tied": "Who is tied?",
}
