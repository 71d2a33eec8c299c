# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "ed7f1b3d3c51"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.contacts
  - name: "{first} {last} is shown"
    where:
      - present: {id: large_title, text: "{first} {last}"}
    checks:
      - present: {id: header, text: "{number:digits}"}
    at_end: true
  - name: Undoing it
    then_never:
      - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
