import re
from pathlib import Path
from random import Random

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.states import reading
from pytest_droidagent.states.explaining import read_record
from pytest_droidagent.states.reading import parse, read_states
from pytest_droidagent.states.writing import dump

HEAD = "version: 1\nstates:\n  - name: One\n    checks:\n"


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (HEAD + "      - presnt: A", 5, "unknown key 'presnt' in a check. Did you mean present?"),
        (HEAD + "      - present: {txet: A}", 5, "unknown key 'txet' in a selector"),
        (HEAD + "      - present: A\n    at_ned: true", 6, "Did you mean at_end?"),
        (HEAD + "      - present: A\n    tap: B", 6, "A check goes in the list under checks"),
        (HEAD + "      - present: A\n    one_of: []", 6, "one_of does not go with checks"),
        (HEAD + "      - present: A\nextra: 1", 6, "unknown key 'extra'"),
        (HEAD + "      - present: {text: A, text: B}", 5, "text is given twice"),
        (HEAD + "      - present: {text: {name}}", 5, "A placeholder needs quotes"),
        (HEAD + "      - present: {checked: maybe}", 5, "expected true or false"),
        (HEAD + "      - present: {pattern: '('}", 5, "unterminated subpattern"),
        (HEAD + "      - present: {xpath: '//['}", 5, "cannot evaluate the XPath"),
        (HEAD + "      - present: {xpath: 'count(//*)'}", 5, "must select elements"),
        (HEAD + "      - present: {fuzzy: A, threshold: 80}", 5, "up to 1"),
        (HEAD + "      - present: {threshold: 0.5}", 5, "threshold goes with fuzzy or image"),
        (HEAD + "      - present: {image: none.png}", 5, "No such file"),
        (HEAD + "      - present:", 5, "a value is missing"),
        (HEAD + "      - present: !!python/name:os.system x", 5, "in quotes"),
        (HEAD + "      - installed: Some App", 5, "no package is known"),
        (HEAD + "      - tap: A\n    at_end: true", 6, "no action follows the end"),
        (HEAD + "\t- present: A", 5, "not valid YAML"),
        ("states: []", 1, "expected a list of states"),
        ("", 1, "the file is empty"),
        ("version: 2\nnovelty: 1", 1, "Upgrade pytest-droidagent"),
    ],
)
def test_a_mistake_is_reported_with_its_line(source, line, message):
    with pytest.raises(UsageError, match=f"^s.yaml, line {line}: .*{re.escape(message)}"):
        parse(source, Path("s.yaml"))


def test_limits(tmp_path):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25))
    for source, message in (
        (bomb, "over the limit of 50,000 values"),
        ("states: &loop [in_order: *loop]", "nested over 32 levels"),
        ("[" * 2000, "nested over 32 levels"),
        ("#" * (reading.MAX_BYTES + 1), "over the limit of 256 KiB"),
    ):
        (path := tmp_path / "s.yaml").write_text(source)
        with pytest.raises(UsageError, match=message):
            read_states(path)


def test_version_1_opens_and_is_written_back_alike(fixtures, tmp_path):
    states = read_states(fixtures / "formats" / "states-v1.yaml")
    again = parse(dump(states.entries), tmp_path / "s.yaml")
    assert again.entries == states.entries
    assert (states.pristine, again.pristine) == (False, True)
    assert read_record(fixtures / "formats" / "states-match-v1")["missed"]["screen"] == 3


def test_any_edit_is_noticed_but_not_a_checkout_on_windows(fixtures, tmp_path):
    source = dump(read_states(fixtures / "formats" / "states-v1.yaml").entries)
    (path := tmp_path / "s.yaml").write_text(source, encoding="utf-8-sig", newline="\r\n")
    assert read_states(path).pristine
    assert not parse(source + "# why\n", path).pristine
    assert not parse(source.replace("Save", "Store"), path).pristine


def test_a_damaged_file_is_read_or_refused(fixtures):
    rng, source = Random(0), (fixtures / "formats" / "states-v1.yaml").read_text()
    refusals = []
    for _ in range(150):
        at = rng.randrange(len(source))
        damaged = source[:at] + rng.choice("{}[]:-*&!\"'\n\0 ?") + source[at + rng.randrange(9) :]
        try:
            parse(damaged, Path("s.yaml"))
        except UsageError as error:
            refusals.append(str(error))
    assert refusals
    assert all(re.match(r"s.yaml, line \d+: ", refusal) for refusal in refusals)


def test_the_manuals_examples_are_state_files(fixtures):
    pages = [fixtures.parent / "docs" / name for name in ("states.md", "reference/state-files.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert all(parse(example, Path("states.md")).entries for example in examples)
    assert len(examples) >= 2
