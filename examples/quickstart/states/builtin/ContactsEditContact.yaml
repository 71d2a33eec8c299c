# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "ae91eacc8a8f"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.contacts
  - name: "{first} {last} is shown"
    where:
      - present: {id: large_title, text: "{first} {last}"}
    checks:
      - present: {id: header, text: "{new_number:digits}"}
    at_end: true
  - name: Undoing it
    then_never:
      - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
