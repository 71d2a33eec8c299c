"""Tasks whose goal spells out a route through Settings. Two of them need a scroll."""

from pytest_droidagent import Task


class _Route(Task):
    max_steps = 6
    pages = ()

    def make_params(self, rng):
        return {"page": rng.choice(self.pages)}

    def setup(self, device):
        device.shell("am force-stop com.android.settings")

    def check(self, device):
        return any(node.description == self.params["page"] for node in device.observe().nodes)


class Near(_Route):
    goal = "Route: Settings > {page}."
    pages = ("Apps", "Battery", "Storage")


class Far(_Route):
    goal = "Route: Settings > {page}."
    pages = ("Security", "System")


class Farthest(_Route):
    goal = "Route: Settings > {page}."
    pages = ("About emulated device",)


class Searched(_Route):
    goal = "Route: Settings > Search settings > type {letters} > {page}."
    pages = ("Battery", "Storage")

    def make_params(self, rng):
        page = rng.choice(self.pages)
        return {"page": page, "letters": page[:4].lower()}
