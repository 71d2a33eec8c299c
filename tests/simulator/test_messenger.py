"""Simple SMS Messenger as an agent meets it, off the paths that the solutions take."""

import pytest

PACKAGE = "com.simplemobiletools.smsmessenger"
SEND_TO = "am start -a android.intent.action.SENDTO -d sms:+15550100123 --es sms_body"


def receive(sh, number, text):
    sh(f"content insert --uri content://sms/inbox --bind address:s:{number} --bind body:s:{text}")


def sent(sh):
    return sh("content query --uri content://sms/sent --projection address:body").splitlines()


def texts(sh, id):
    return [e.text for e in sh.screen.elements if e.resource_id.endswith(f"/{id}")]


def tap_id(sh, id):
    sh("input tap {} {}".format(*sh.screen.find(resource_id=id).bounds.center))


@pytest.fixture
def inbox(sh):
    receive(sh, "+15550100123", "First")
    receive(sh, "+15550100999", "Second")
    receive(sh, "555-010-0123", "Third")
    sh(f"monkey -p {PACKAGE} 1")
    return sh


def test_a_message_arrives_through_the_console(device):
    device.link.emu("sms send +15550100123 Hello, it's me")
    rows = device.shell("content query --uri content://sms/inbox --projection address:body:read")
    assert rows == "Row: 0 address=+15550100123, body=Hello, it's me, read=0\n"


def test_a_number_has_one_conversation_however_it_is_spelled(inbox):
    assert texts(inbox, "conversation_body_short") == ["Third", "Second"]
    inbox.tap("Third")
    assert texts(inbox, "thread_message_body") == ["First", "Third"]


def test_search_finds_older_messages(inbox):
    inbox.tap("Search")
    inbox("input text firs")
    assert texts(inbox, "search_result_snippet") == ["First"]


def test_a_contact_is_picked_from_the_list_and_not_by_typing_its_name(sh):
    sh("am start -a android.intent.action.INSERT -t a/contact -e name Ana -e phone 555-0100")
    sh.tap("Save")
    sh(f"monkey -p {PACKAGE} 1")
    tap_id(sh, "conversations_fab")
    sh("input text ana")
    tap_id(sh, "new_conversation_confirm")
    sh.tap("Ana", "Type a message…", "SMS")
    assert sent(sh) == ["No result found."]
    sh("input text Hi; input keyevent ENTER")
    sh.tap("SMS")
    assert sent(sh) == ["Row: 0 address=5550100, body=Hi"]
    assert "Ana" in sh.labels


def test_nothing_is_sent_in_airplane_mode_until_it_is_retried(sh):
    sh(f"settings put global airplane_mode_on 1; {SEND_TO} Hi")
    sh.tap("SMS")
    assert sent(sh) == ["No result found."]
    sh("settings put global airplane_mode_on 0")
    sh.tap("Not sent. Touch to retry.")
    assert sent(sh) == ["Row: 0 address=+15550100123, body=Hi"]
    assert texts(sh, "thread_message_body") == ["Hi"]


def test_a_message_is_copied_or_deleted_and_so_is_its_conversation(inbox):
    inbox.tap("Third")
    inbox.hold("First")
    inbox.tap("Copy to clipboard")
    assert inbox.phone.clipboard == "First"
    inbox.hold("Third")
    inbox.tap("Delete", "Yes")
    assert texts(inbox, "thread_message_body") == ["First"]
    inbox.tap("Delete", "Yes")
    assert texts(inbox, "conversation_body_short") == ["Second"]


def test_a_long_thread_opens_at_its_end(sh):
    for number in range(20):
        receive(sh, "+15550100123", f"m{number}")
    sh(f"{SEND_TO} Hi")
    shown = texts(sh, "thread_message_body")
    assert shown[-1] == "m19"
    assert "m0" not in shown
