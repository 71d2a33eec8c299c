"""A small agent that switches Wi-Fi, and the same agent after a careless change."""

DONE = {"action_type": "status", "goal_status": "complete"}
GIVE_UP = {"action_type": "status", "goal_status": "infeasible"}


class Agent:
    def __init__(self):
        self.opened = False
        self.route = ["Network & internet", "Internet"]

    def wants_on(self, goal):
        return goal.rstrip(".").endswith("on")

    def step(self, goal, screen):
        if "Wi-Fi" not in goal:
            return GIVE_UP  # a weakness that the baseline knows of
        if not self.opened:
            self.opened = True
            return {"action_type": "open_app", "app_name": "Settings"}
        if self.route:
            return {"action_type": "click", "index": screen.find(text=self.route.pop(0)).index}
        switch = next(element for element in screen.elements if element.checkable)
        if switch.checked == self.wants_on(goal):
            return DONE
        return {"action_type": "click", "index": switch.index}


class Refactored(Agent):
    def wants_on(self, goal):
        return goal.endswith("on")  # the planted bug: goals end in a full stop
