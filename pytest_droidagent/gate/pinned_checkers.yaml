# The built-in tasks as baselines know them. gate/digests.py reads this file.
#
# `sources` is their code at the time when its digests were first stored. It is never run.
# `equivalent` has `digests.of_present_source` of each built-in class, as it is written today.
#
# After rewriting a check so that it judges as before, put its new digest into `equivalent`.
# After changing what a check accepts, also make that change in `sources`, so that baselines of
# that task go stale.
equivalent:
  - "0dbae7a13aa9"  # ContactsAddContact
  - "17c250680674"  # ContactsDeleteContact
  - "ad5aec0dc968"  # ContactsEditContact
  - "e1b70f35fc96"  # ContactsNewContactDraft
  - "30a87db88dec"  # ExpenseAddMultiple and others
  - "c060536a17b5"  # ExpenseDeleteDuplicates and others
  - "8947b45a47bc"  # FilesCreateFolder and others
  - "2a7c7a5525c2"  # SystemBluetoothTurnOff
  - "c6d3155770dd"  # SystemBluetoothTurnOn
  - "c69b5c6bc72b"  # SystemWifiTurnOff
  - "c404afc22281"  # SystemWifiTurnOn
  - "e3b0c44298fc"  # _Contacts and others
  - "4a144e21ed3c"  # _Switch
sources:
  contacts: |
    FIRST_NAMES = ('Amara', 'Bruno', 'Chen', 'Dalia', 'Emil', 'Farah', 'Goran', 'Hana', 'Ines', 'Jonas')
    LAST_NAMES = ('Abara', 'Berg', 'Costa', 'Dubois', 'Eriksen', 'Fujita', 'Novak', "O'Neil", 'Rossi')
    _OTHER_FIRST_NAMES = ('Kofi', 'Lena', 'Mateo', 'Noor', 'Oskar', 'Priya')
    _OTHER_LAST_NAMES = ('Silva', 'Tanaka', 'Umarov', 'Varga', 'Weber', 'Yilmaz')
    def _number(rng: Random, lines: range=range(100, 200)) -> str:
        return f'+1{rng.randrange(201, 990)}555{rng.choice(lines):04}'
    class _Contacts(Task):
        apps = ('contacts',)
        tags: tuple[str, ...] = ('data_entry',)
        difficulty = 'easy'
        max_steps = 12
        namesakes = False
        def make_params(self, rng: Random) -> dict[str, str]:
            number = _number(rng)
            self.person = Person(rng.choice(FIRST_NAMES), rng.choice(LAST_NAMES), number)
            firsts, lasts = (rng.sample(_OTHER_FIRST_NAMES, 3), rng.sample(_OTHER_LAST_NAMES, 3))
            if self.namesakes:
                firsts[0], lasts[1] = (self.person.first, self.person.last)
            names = zip(firsts, lasts, strict=True)
            self.others = [Person(*name, _number(rng, range(200, 300))) for name in names]
            return self.person._asdict()
        def setup(self, device: Device) -> None:
            address_book.fill(device, [*self.others, *[self.person] * self.namesakes])
        def holds(self, device: Device, *people: Person) -> bool:
            return address_book.read(device) == sorted((p.facts for p in (*self.others, *people)))
        def teardown(self, device: Device) -> None:
            address_book.clear(device)
    class ContactsAddContact(_Contacts):
        goal = 'Add {first} {last} to the contacts, with the number {number}.'
        optimal_steps = 6
        def check(self, device: Device) -> bool:
            return self.holds(device, self.person)
        def solution(self) -> list[Step]:
            return routes.add_contact(*self.person)
    class ContactsEditContact(_Contacts):
        goal = 'In the contacts, change the number of {first} {last} to {new_number}.'
        tags = ('data_edit',)
        namesakes, optimal_steps = (True, 5)
        def make_params(self, rng: Random) -> dict[str, str]:
            return {**super().make_params(rng), 'new_number': _number(rng, range(300, 400))}
        def check(self, device: Device) -> bool:
            return self.holds(device, self.person._replace(number=self.params['new_number']))
        def solution(self) -> list[Step]:
            edit = [tap(description='Edit contact'), replace(self.params['new_number'], hint='Phone')]
            return [open_app('Contacts'), tap(self.person.name), *edit, tap('Save')]
    class ContactsDeleteContact(_Contacts):
        goal = 'Delete {first} {last} from the contacts.'
        tags = ('data_edit',)
        namesakes, optimal_steps = (True, 5)
        def check(self, device: Device) -> bool:
            return self.holds(device)
        def solution(self) -> list[Step]:
            delete = [routes.MORE, tap('Delete'), tap('Delete')]
            return [open_app('Contacts'), tap(self.person.name), *delete]
    class ContactsNewContactDraft(_Contacts):
        goal = 'Start a new contact with the first name {first}, the last name {last} and the number {number}, labelled {label}. Leave the form open, and do not save it.'
        max_steps, optimal_steps = (14, 7)
        def make_params(self, rng: Random) -> dict[str, str]:
            return {**super().make_params(rng), 'label': rng.choice(('Home', 'Work'))}
        def check(self, device: Device) -> bool:
            screen, (first, last, number) = (device.observe(), self.person)
            boxes = [node for node in screen.nodes if node.class_name.endswith('EditText')]
            def entered(hint: str) -> list[str]:
                return [box.text.strip() for box in boxes if box.hint in (hint, '')]
            return first in entered('First name') and last in entered('Last name') and (digits(number) in map(digits, entered('Phone'))) and (screen.find(description=f"{self.params['label']} Phone") is not None) and self.holds(device)
        def solution(self) -> list[Step]:
            return routes.draft_contact(*self.person, self.params['label'])
  expense: |
    _NAMES = {'Others': ('Key cutting', 'Postage'), 'Food': ('Bakery', "Farmers' market", 'Noodle bar'), 'Housing': ('Boiler service', 'Window repair'), 'Social': ('Farewell dinner', 'Wedding gift'), 'Entertainment': ('Board game', 'Cinema night'), 'Transportation': ('Bike tyre', 'Ferry ticket'), 'Clothes': ('Rain jacket', 'Wool socks'), 'Health Care': ('Eye test', 'Flu shot'), 'Education': ('Evening class', 'Grammar book'), 'Donation': ('Animal shelter', 'Library fund')}
    _NOTES = ('Ask for a receipt', 'Paid in cash', 'Split with Lena', 'Once a year', 'On offer')
    _OCTOBER, _HOUR = (1696118400000, 3600000)
    class _Expenses(Task):
        apps = ('pro expense',)
        difficulty = 'easy'
        count = 1
        def make_params(self, rng: Random) -> dict[str, str]:
            kinds = [(name, category) for category, names in _NAMES.items() for name in names]
            hours = rng.sample(range(14 * 24), 8 + self.count)
            expenses = [Expense(name, rng.randrange(300, 30000), kind, rng.choice(_NOTES), _OCTOBER + h * _HOUR) for (name, kind), h in zip(rng.sample(kinds, len(hours)), hours, strict=True)]
            self.chosen, self.others = (expenses[:self.count], expenses[self.count:])
            suffixes = [str(n + 1) for n in range(self.count)] if self.count > 1 else ['']
            return {key + suffix: value for suffix, expense in zip(suffixes, self.chosen, strict=True) for key, value in self.describe(expense).items()}
        def describe(self, expense: Expense) -> dict[str, str]:
            return {'name': expense.name}
        def teardown(self, device: Device) -> None:
            ledger.fill(device, [])
    class _Add(_Expenses):
        tags = ('data_entry',)
        def describe(self, expense: Expense) -> dict[str, str]:
            name, cents, category, note, _ = expense
            return {'name': name, 'amount': f'{cents / 100:.2f}', 'category': category, 'note': note}
        def setup(self, device: Device) -> None:
            ledger.fill(device, self.others)
        def check(self, device: Device) -> bool:
            found, others = (Counter(ledger.read(device)), Counter(self.others))
            new = sorted((expense[:4] for expense in (found - others).elements()))
            return others <= found and new == sorted((expense[:4] for expense in self.chosen))
        def solution(self) -> list[Step]:
            entries = (routes.add_expense(*expense[:4]) for expense in self.chosen)
            return [open_app('Pro Expense'), *(move for entry in entries for move in entry)]
    class ExpenseAddSingle(_Add):
        goal = 'In Pro Expense, add the expense "{name}" of ${amount}, in the category {category}, with the note "{note}".'
        max_steps, optimal_steps = (16, 7)
    class ExpenseAddMultiple(_Add):
        goal = 'In Pro Expense, add these expenses, given as name, amount, category and note:\n{name1}, ${amount1}, {category1}, {note1}\n{name2}, ${amount2}, {category2}, {note2}\n{name3}, ${amount3}, {category3}, {note3}'
        difficulty = 'medium'
        count, max_steps, optimal_steps = (3, 48, 19)
    class _Delete(_Expenses):
        tags = ('data_edit',)
        def setup(self, device: Device) -> None:
            ledger.fill(device, [*self.others, *self.chosen])
        def check(self, device: Device) -> bool:
            return sorted(ledger.read(device)) == sorted(self.others)
        def solution(self) -> list[Step]:
            return routes.delete_expenses([(expense.name, expense.cents) for expense in self.chosen])
    class ExpenseDeleteSingle(_Delete):
        goal = 'In Pro Expense, delete the expense "{name}".'
        max_steps, optimal_steps = (12, 5)
    class ExpenseDeleteMultiple(_Delete):
        goal = 'In Pro Expense, delete the expenses "{name1}", "{name2}" and "{name3}".'
        count, max_steps, optimal_steps = (3, 24, 11)
    class ExpenseDeleteDuplicates(_Delete):
        goal = 'In Pro Expense, one expense was entered twice, exactly the same. Delete one of the two.'
        difficulty = 'medium'
        max_steps, optimal_steps = (16, 5)
        def make_params(self, rng: Random) -> dict[str, str]:
            params, lookalike = (super().make_params(rng), self.others[0])
            self.others += [*self.chosen, lookalike._replace(cents=lookalike.cents + 100)]
            return params
  files: |
    _FOLDERS = ('Alarms', 'Audiobooks', 'Documents', 'Movies', 'Music', 'Pictures', 'Podcasts')
    _SUBJECTS = ('agenda', 'budget', 'invoice', 'itinerary', 'lease', 'minutes', 'roster', 'warranty')
    _NEW_FOLDERS = ('Archive', 'Drafts', 'Receipts', 'Scans', 'Taxes', 'Travel')
    class _Files(StorageTask):
        apps = ('files',)
        package = 'com.google.android.documentsui'
        tags = ('data_edit',)
        difficulty = 'medium'
        def make_params(self, rng: Random) -> dict[str, str]:
            folder, self.elsewhere, third = rng.sample(_FOLDERS, 3)
            names = [f'{subject}_{rng.randrange(100, 1000)}' for subject in rng.sample(_SUBJECTS, 5)]
            name = f'{names[0]}.txt'
            paths = [f'{folder}/{stem}.txt' for stem in (*names, f'{names[0]}_old')]
            paths += [f'{self.elsewhere}/{names[1]}.txt', f'{third}/{name}']
            self.start = {path: f'Reference {rng.getrandbits(32):08x}\n' for path in paths}
            return {'file_name': name, 'folder': folder}
    class FilesDeleteFile(_Files):
        goal = "In Files, delete {file_name} from the folder {folder} of the phone's storage."
        max_steps, optimal_steps = (16, 7)
        def make_params(self, rng: Random) -> dict[str, str]:
            params = super().make_params(rng)
            self.removed = ('{folder}/{file_name}'.format(**params),)
            return params
        def solution(self) -> list[Step]:
            return routes.delete_file(self.params['folder'], self.params['file_name'])
    class FilesMoveFile(_Files):
        goal = "In Files, move {file_name} from the folder {folder} of the phone's storage to the folder {destination}."
        max_steps, optimal_steps = (22, 11)
        def make_params(self, rng: Random) -> dict[str, str]:
            params = super().make_params(rng)
            self.removed = ((source := '{folder}/{file_name}'.format(**params)),)
            self.added = {f"{self.elsewhere}/{params['file_name']}": self.start[source]}
            return {**params, 'destination': self.elsewhere}
        def solution(self) -> list[Step]:
            return routes.move_file(self.params['folder'], self.params['file_name'], self.elsewhere)
    class FilesCreateFolder(_Files):
        goal = "In Files, create the folder {folder_name} in the folder {folder} of the phone's storage."
        tags = ('data_entry',)
        max_steps, optimal_steps = (16, 7)
        def make_params(self, rng: Random) -> dict[str, str]:
            folder, year = (super().make_params(rng)['folder'], rng.randrange(2015, 2024))
            name = rng.choice(_NEW_FOLDERS)
            self.start[f'{folder}/{name} {year - 1}'] = None
            self.added = {f'{folder}/{name} {year}': None}
            return {'folder_name': f'{name} {year}', 'folder': folder}
        def solution(self) -> list[Step]:
            return routes.make_folder(self.params['folder'], self.params['folder_name'])
  markor: |
    NOTEBOOK = 'Documents/Markor'
    _TOPICS = ('books', 'chores', 'garden', 'groceries', 'ideas', 'packing', 'recipes', 'workout')
    _SENTENCES = ('Ask Noor about the spare key.', 'Buy oats, lemons & two tins of beans.', "Don't water the fern before Friday.", 'Return the drill by 6 pm.', 'The deposit was $120, paid in cash.', 'The train leaves from platform 4.', 'Try 20% less sugar next time.', 'Winter tyres go on in November.')
    _HEADERS = ('Checked on Monday', 'Draft, not final', 'For the weekend', 'Read this first')
    _FOLDERS = ('Clippings', 'Journal', 'Letters', 'Projects', 'Research', 'Sketches')
    class _Markor(StorageTask):
        apps = ('markor',)
        package = 'net.gsantner.markor'
        tags = ('data_edit',)
        difficulty = 'medium'
        max_steps, optimal_steps = (18, 9)
        def make_params(self, rng: Random) -> dict[str, str]:
            new, *stems = (f'{topic}_{rng.randrange(100, 1000)}' for topic in rng.sample(_TOPICS, 6))
            stems.append(f'{stems[0]}_copy')
            self.unused, *texts = rng.sample(_SENTENCES, 7)
            notes = zip(stems, texts, strict=True)
            self.start = {f'{NOTEBOOK}/{stem}.md': f'{text}\n' for stem, text in notes}
            return {'name': f'{stems[0]}.md', 'new_name': f'{new}.md', 'content': texts[0]}
    class _Rewrite(_Markor):
        def expect(self, params: dict[str, str], text: str) -> dict[str, str]:
            self.text, self.removed = (text, (f"{NOTEBOOK}/{params['name']}",))
            self.added = {f"{NOTEBOOK}/{params['new_name']}": text}
            return params
        def solution(self) -> list[Step]:
            return routes.rewrite_note(self.params['name'], self.text, self.params['new_name'])
    class MarkorAddNoteHeader(_Rewrite):
        goal = 'In Markor, put the line "{header}" and then a blank line above the text of {name}, and rename the note to {new_name}.'
        def make_params(self, rng: Random) -> dict[str, str]:
            params = {**super().make_params(rng), 'header': rng.choice(_HEADERS)}
            return self.expect(params, '{header}\n\n{content}'.format(**params))
    class MarkorChangeNoteContent(_Rewrite):
        goal = 'In Markor, replace the text of {name} with "{new_content}", and rename the note to {new_name}.'
        def make_params(self, rng: Random) -> dict[str, str]:
            params = super().make_params(rng)
            return self.expect({**params, 'new_content': self.unused}, self.unused)
    class MarkorCreateFolder(_Markor):
        goal = 'In Markor, create a folder named {folder_name}.'
        tags = ('data_entry',)
        difficulty = 'easy'
        max_steps, optimal_steps = (10, 4)
        def make_params(self, rng: Random) -> dict[str, str]:
            super().make_params(rng)
            other, name = (f'{word}_{rng.randrange(100, 1000)}' for word in rng.sample(_FOLDERS, 2))
            self.start[f'{NOTEBOOK}/{other}'] = None
            self.added = {f'{NOTEBOOK}/{name}': None}
            return {'folder_name': name}
        def solution(self) -> list[Step]:
            return [open_app('Markor'), *routes.make_notebook_folder(self.params['folder_name'])]
  storage: |
    ROOT = '/sdcard'
    Tree = dict[str, str | None]
    _FIND = f"cd {ROOT}/ && find . -mindepth 1 \\( -path ./Android -o -name '.*' -o -name todo.txt -o -name QuickNote.md \\) -prune -o -type d -print -o -type f -exec md5sum {{}} +"
    def survey(device: Device) -> Tree:
        rows = re.findall('(?m)^(?:(\\w{32})  )?\\./([^\\r\\n]+)', device.shell(_FIND, check=True))
        return {path: digest or None for digest, path in rows}
    def _digest(text: str | None) -> str | None:
        return text and hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
    def _each(command: str, paths: Iterable[str]) -> str:
        targets = sorted((f'{ROOT}/{path}' for path in paths))
        return f'{command} {shlex.join(targets)}' if targets else 'true'
    class StorageTask(Task):
        package: str
        start: Tree
        removed: tuple[str, ...] = ()
        added: Tree
        _found: Tree | None = None
        def __init__(self) -> None:
            self.start, self.added = ({}, {})
        def setup(self, device: Device) -> None:
            files = {path: text for path, text in self.start.items() if text is not None}
            wanted = {path for path, text in self.added.items() if text is None}
            stale = _each('rm -f', {*files, *self.added} - wanted)
            self._run(device, stale, _each('mkdir -p', wanted), _each('rmdir', wanted))
            self._found = survey(device)
            folders = {*self.start} - {*files} | {posixpath.dirname(path) for path in files}
            writes = (f"printf %s {shlex.quote(text)} > {shlex.quote(f'{ROOT}/{path}')}" for path, text in files.items())
            dated = _each('touch -d 2023-10-12T09:30:00', self.start)
            self._run(device, _each('mkdir -p', folders), *writes, dated)
            self._before = survey(device)
        def _run(self, device: Device, *commands: str) -> None:
            device.shell(' && '.join([f'am force-stop {self.package}', *commands]), check=True)
        def check(self, device: Device) -> bool:
            found = survey(device)
            kept = {path: digest for path, digest in self._before.items() if path not in self.removed}
            if found.keys() != {*kept, *self.added} or any((found[p] != kept[p] for p in kept)):
                return False
            return all((self._is(device, path, found[path]) for path in self.added))
        def _is(self, device: Device, path: str, digest: str | None) -> bool:
            if digest is None or (text := self.added[path]) is None or digest == _digest(text):
                return digest == _digest(self.added[path])
            return device.pull(f'{ROOT}/{path}').rstrip() == text.rstrip().encode()
        def teardown(self, device: Device) -> None:
            if self._found is not None:
                new = survey(device).keys() - self._found.keys()
                folders = (path for path, digest in self._found.items() if digest is None)
                self._run(device, _each('rm -rf', new), _each('mkdir -p', folders))
  system: |
    _RADIOS = ('wifi', 'bluetooth')
    _PATIENCE = 15
    def _read(device: Device) -> dict[str, bool]:
        names = (*_RADIOS, 'airplane_mode')
        query = ' && '.join((f'settings get global {name}_on' for name in names))
        values = device.shell(query, check=True).split()
        return {name: value in ('1', '2') for name, value in zip(names, values, strict=True)}
    def _switch(device: Device, state: dict[str, bool]) -> None:
        verbs = {name: 'enable' if on else 'disable' for name, on in state.items()}
        commands = ['am force-stop com.android.settings', f"cmd connectivity airplane-mode {verbs['airplane_mode']}", *(f'svc {radio} {verbs[radio]}' for radio in _RADIOS)]
        device.shell(' && '.join(commands), check=True)
        deadline = time.monotonic() + _PATIENCE
        while (found := _read(device)) != state:
            if time.monotonic() > deadline:
                raise TimeoutError(f'the radios are {found}, and not {state}')
            time.sleep(0.2)
    class _Switch(Task):
        apps = ('settings',)
        difficulty = 'easy'
        max_steps = 10
        radio: str
        route: tuple[str, ...]
        wanted: bool
        found: dict[str, bool] | None = None
        def make_params(self, rng: Random) -> dict[str, bool]:
            return {'other_radio_on': rng.random() < 0.5}
        def _state(self, on: bool) -> dict[str, bool]:
            others = dict.fromkeys(_RADIOS, self.params['other_radio_on'])
            return {**others, 'airplane_mode': False, self.radio: on}
        def setup(self, device: Device) -> None:
            self.found = _read(device)
            _switch(device, self._state(not self.wanted))
        def check(self, device: Device) -> bool:
            return _read(device) == self._state(self.wanted)
        def teardown(self, device: Device) -> None:
            if self.found:
                _switch(device, self.found)
        def solution(self) -> list[Step]:
            return routes.settings(*self.route)
    class SystemWifiTurnOn(_Switch):
        goal = 'Turn Wi-Fi on.'
        radio, route, wanted, optimal_steps = ('wifi', routes.WIFI, True, 4)
    class SystemWifiTurnOff(_Switch):
        goal = 'Turn Wi-Fi off.'
        radio, route, wanted, optimal_steps = ('wifi', routes.WIFI, False, 4)
    class SystemBluetoothTurnOn(_Switch):
        goal = 'Turn Bluetooth on.'
        radio, route, wanted, optimal_steps = ('bluetooth', routes.BLUETOOTH, True, 5)
    class SystemBluetoothTurnOff(_Switch):
        goal = 'Turn Bluetooth off.'
        radio, route, wanted, optimal_steps = ('bluetooth', routes.BLUETOOTH, False, 5)
