"""The ``content`` command, which reaches the apps' providers."""

from .call import Call, Command, Failure, lines


def content(call: Call) -> str:
    options, verbs = call.options("", "uri=", "projection=")
    if verbs != ["query"] or "uri" not in options:
        raise call.unsupported()
    answers = (app.query(options["uri"].rstrip("/")) for app in call.phone.apps.values())
    if (rows := next((rows for rows in answers if rows is not None), None)) is None:
        raise Failure(f"Error while accessing provider: no provider for {options['uri']}", 0)
    columns = options["projection"].split(":") if "projection" in options else None
    if unknown := [name for row in rows for name in columns or () if name not in row]:
        raise Failure(f"java.lang.IllegalArgumentException: Invalid column {unknown[0]}", 0)
    cells = (", ".join(f"{name}={row[name]}" for name in columns or row) for row in rows)
    return lines(f"Row: {i} {text}" for i, text in enumerate(cells)) or "No result found.\n"


COMMANDS: dict[str, Command] = {"content": content}
