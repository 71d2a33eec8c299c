"""Solutions to android_world's tasks. Each module has a table of them, by the task's name."""

from . import basics, calendar, calendar_questions, recipes, sms
from .solver import Solver

SOLUTIONS: dict[str, Solver] = {
    **basics.SOLUTIONS,
    **calendar.SOLUTIONS,
    **calendar_questions.SOLUTIONS,
    **recipes.SOLUTIONS,
    **sms.SOLUTIONS,
}
