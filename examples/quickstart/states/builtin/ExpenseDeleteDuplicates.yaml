# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "1029616a3bfa"
states:
  - name: The app is open
    checks:
      - activity: com.arduia.expense
  - name: "{name} is picked"
    checks:
      - tap: {id: tv_name, text: "{name}"}
  - name: CONFIRM is tapped
    checks:
      - tap: {id: button1, text: CONFIRM}
  - name: "{name} is still listed"
    checks:
      - present: {id: tv_name, text: "{name}"}
  - name: Undoing it
    then_never:
      - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
